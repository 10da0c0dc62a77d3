"""What a statement reports, offers or announces."""

from dataclasses import replace

from doneness.users.reader import grammar, vocabulary
from doneness.users.reader.actions import points_elsewhere, topic_of
from doneness.users.reader.acts import Act, Kind
from doneness.users.reader.imperatives import imperative, wanted_thing


def statement(words: str, whole: str) -> Act:
    if vocabulary.FAREWELL.within(words):
        return Act(Kind.FAREWELL)
    if vocabulary.AVAILABLE.begins(words):
        return Act(Kind.COURTESY)
    if vocabulary.WAIT.begins(grammar.REPORTING.skip(words)) or vocabulary.BRIEFLY.within(words):
        return Act(Kind.WAIT)
    if vocabulary.ACKNOWLEDGEMENT.begins(words) and not grammar.FINITE.within(
        words.removeprefix("i am")
    ):
        more = vocabulary.ACKNOWLEDGEMENT.skip(words)
        if not (_action(more) or vocabulary.DONE.within(more) or vocabulary.WAIT.begins(more)):
            return Act(Kind.ACKNOWLEDGEMENT, words)
    words = grammar.REPORTING.skip(words) or words
    if act := _action(words):
        return act
    if vocabulary.REFUSAL.within(words) and not vocabulary.FINAL.within(words):
        return Act(Kind.REFUSAL, words)
    thing, rest = vocabulary.REQUIRED.split(words)
    if (
        rest is not None
        and not grammar.NEGATION.within(words)
        and not thing.endswith((" i", " we"))
    ):
        return replace(wanted_thing(thing), tentative=True)
    if vocabulary.PRELIMINARY.within(words) and not vocabulary.CHANGE.within(words):
        return Act(Kind.ACKNOWLEDGEMENT, words)
    event = grammar.AND.split(words)[0]
    reported = vocabulary.DONE.within(words) or "successfully" in whole or " is now " in whole
    if reported and not vocabulary.NOT_OUR_WORK.within(event):
        return Act(Kind.DONE, words)
    thing = vocabulary.STEP.after(words) or ":"
    has_object = grammar.DETERMINER.begins(thing) or grammar.COMPLEMENTISER.begins(thing)
    if has_object or not (grammar.FINITE.within(thing) or ":" in thing):
        return imperative(words)
    return Act(Kind.STATEMENT, words)


def _action(words: str) -> Act | None:
    """A statement of what the user wants, or of what the agent can do, will do or is doing."""
    frames = {Kind.WISH: grammar.WISH, Kind.OFFER: grammar.ABLE, Kind.INTENT: grammar.INTENT}
    for kind, frame in frames.items():
        action = frame.after(words)
        if action is None or (kind is Kind.WISH and not words.startswith("you ")):
            continue
        if grammar.NEGATION.begins(action) or action.startswith(("be unable", "do nothing")):
            return Act(Kind.REFUSAL, words)
        topic = topic_of(action)
        means = grammar.MEANS.split(action)[1]
        if kind is Kind.OFFER and topic is None and means and means.startswith("your "):
            return Act(Kind.THING, means, tentative=True)  # "I can find it by your postcode."
        if (
            kind is Kind.OFFER
            and points_elsewhere(action.partition(" if you")[0])
            and " if you" in action
        ):
            return Act(Kind.GO_AHEAD, tentative=True)
        return Act(kind, action, topic)
    action = grammar.AT_WORK.after(words) or words
    verb, _, rest = action.partition(" ")
    terse = len(rest.split()) < 7 and not grammar.FINITE.within(rest) and ":" not in rest
    if verb.endswith("ing") and not verb.endswith("thing") and (action != words or terse):
        return Act(Kind.INTENT, action, topic_of(action))
    return None
