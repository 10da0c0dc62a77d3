"""What a statement reports, offers or announces."""

from dataclasses import replace

from doneness.users.reader import grammar, vocabulary
from doneness.users.reader.actions import points_elsewhere, topic_of
from doneness.users.reader.acts import Act, Kind
from doneness.users.reader.imperatives import imperative, wanted_thing

_DECLINING = ("be unable", "do nothing", "decline", "refuse", "say no")


def statement(words: str, whole: str) -> Act:
    if vocabulary.FAREWELL.within(words) and "take care of" not in words:
        return Act(Kind.FAREWELL)
    if vocabulary.AVAILABLE.begins(words):
        return Act(Kind.COURTESY)
    waits = vocabulary.WAIT.begins(grammar.REPORTING.skip(words)) and " on to " not in words
    waits = waits and not (words.startswith("a second ") and grammar.FINITE.within(words))
    if waits or vocabulary.BRIEFLY.within(words) or vocabulary.UNDER_WAY.within(whole):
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
    if (rest := grammar.SETTING.after(words)) and (act := _action(f"i {rest}")):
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
    prepares = vocabulary.PRELIMINARY.within(words) and "checked bag" not in words
    if prepares and not vocabulary.CHANGE.within(words):
        return Act(Kind.ACKNOWLEDGEMENT, words)
    event = grammar.AND.split(words)[0]
    reported = vocabulary.DONE.within(words) or "successfully" in whole or " is now " in whole
    if reported and not (vocabulary.NOT_OUR_WORK.within(event) or words.startswith("what ")):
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
        if grammar.NEGATION.begins(action) or action.startswith(_DECLINING):
            return Act(Kind.REFUSAL, words)
        if vocabulary.NO_ACTION.begins(action):
            return Act(Kind.STATEMENT)
        if vocabulary.FAREWELL_ACTION.begins(action):
            return Act(Kind.FAREWELL)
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
    if vocabulary.FAREWELL_ACTION.begins(action):
        return Act(Kind.FAREWELL)
    reports = grammar.FINITE.within(rest) or ":" in rest or rest.partition(" ")[0].endswith("ed")
    terse = not reports and (len(rest.split()) < 7 or vocabulary.LOOK.begins(action))
    if verb.endswith("ing") and not verb.endswith("thing") and (action != words or terse):
        return Act(Kind.INTENT, action, topic_of(action))
    return None
