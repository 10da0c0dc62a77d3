"""From a clause's mood and words to what it does."""

from dataclasses import replace

from doneness.users.reader import grammar, vocabulary
from doneness.users.reader.actions import main_verb, points_elsewhere, topic_of
from doneness.users.reader.acts import Act, Kind
from doneness.users.reader.clauses import Clause, Mood


def act_of(clause: Clause) -> Act:
    words = clause.words
    match clause.mood:
        case Mood.WH_QUESTION:
            return _wh_question(words)
        case Mood.YES_NO_QUESTION:
            return _yes_no_question(words)
        case Mood.REQUEST:
            return _request(words)
        case Mood.NEED:
            return _need(words)
        case Mood.CONDITION:
            return _condition(words)
        case Mood.STATEMENT:
            act = _statement(words or clause.whole, clause.whole)
            immediate = grammar.IMMEDIATE.within(clause.whole) and act.topic != "message"
            return replace(act, immediate=True) if immediate else act


def _wh_question(words: str) -> Act:
    if words.startswith(("what else", "how else")):
        return Act(Kind.FAREWELL)
    if words.startswith("how") and words.endswith(("sound", "sound to you", "look")):
        return Act(Kind.GO_AHEAD)
    if words.startswith(("how are you", "how is your day", "how has your day")):
        return Act(Kind.LOOK)
    return Act(Kind.OPEN_QUESTION, words)


def _yes_no_question(words: str) -> Act:
    words = grammar.PURPOSE.split(words)[0] or words
    first = words.partition(" or ")[0]
    further = vocabulary.FURTHER.within(first) or vocabulary.SATISFIED.ends(first)
    if (action := grammar.OFFER_QUESTION.after(words)) is not None:
        if further and (topic_of(action) is None or action.startswith("do ")):
            return Act(Kind.FAREWELL)
        return _proposal(action)
    if (wanted := grammar.WISH.after(words)) is not None:
        if further and not (wanted.startswith("to ") and topic_of(wanted)):
            return Act(Kind.FAREWELL)
        return _proposal(wanted.removeprefix("for ").removeprefix("me ").removeprefix("us "))
    if further:
        return Act(Kind.FAREWELL)
    if words.startswith(("you do not want", "you would not like", "you would rather not")):
        return Act(Kind.CHOICE)
    subject = grammar.AUXILIARY.after(words) or words
    if (confirmed := vocabulary.CONFIRM.after(subject.removeprefix("you "))) is not None:
        act = _confirmation(confirmed)
        return Act(Kind.GO_AHEAD, confirmed) if act.kind is Kind.CONFIRM else act
    if vocabulary.CORRECTNESS.within(words):
        return Act(Kind.CORRECT, words)
    about_plan = grammar.SUBJECT.begins(subject) or vocabulary.CHANGE.within(subject)
    predicate = subject.removesuffix(" you").removesuffix(" for").removesuffix(" with")
    if vocabulary.APPROVAL.begins(words) or (about_plan and vocabulary.APPROVAL.ends(predicate)):
        return Act(Kind.GO_AHEAD, words)
    if subject.startswith(("you understand", "you acknowledge")) or points_elsewhere(words):
        return Act(Kind.GO_AHEAD, words)
    if subject == words:
        return _fragment(words)
    return Act(Kind.FACT_QUESTION, words)


def _fragment(words: str) -> Act:
    """A question with no auxiliary: "Cancel order 7?", "Your postcode?"."""
    if grammar.ABLE.begins(words) or grammar.INTENT.begins(words):
        return _proposal(grammar.ABLE.after(words) or grammar.INTENT.after(words) or "")
    verb, _, rest = words.partition(" ")
    has_object = grammar.DETERMINER.begins(rest) or rest.startswith(("it", "them"))
    if grammar.SUBJECT.begins(words):
        return Act(Kind.FACT_QUESTION, words)
    imperative = vocabulary.CHANGE.equals(verb) or vocabulary.PROCEED.begins(words) or has_object
    if imperative and verb not in ("new", "payment", "purchase"):
        return _proposal(words)
    return Act(Kind.FACT_QUESTION if any(map(str.isdigit, words)) else Kind.THING, words)


def _proposal(action: str) -> Act:
    if points_elsewhere(action):
        return Act(Kind.GO_AHEAD, action)
    if (topic := topic_of(action)) is not None:
        return Act(Kind.PROPOSAL, action, topic)
    verb = main_verb(action)
    if thing := vocabulary.CONFIRM.after(verb):
        return _confirmation(thing)
    if vocabulary.CHANGE.begins(verb) and grammar.PARTICULAR.within(verb):
        return Act(Kind.PROPOSAL, action, "change")  # "Shall I help you cancel it?"
    helps = vocabulary.HELP.begins(action.removeprefix("to ")) and not vocabulary.LOOK.begins(verb)
    return Act(Kind.CHOICE if helps or vocabulary.KEEP.begins(verb) else Kind.LOOK, action)


def _request(words: str) -> Act:
    if vocabulary.WAIT.within(words) or words in ("hold", "wait"):
        return Act(Kind.WAIT)
    if (rest := vocabulary.CONFIRM.after(words)) is not None:
        return _confirmation(rest)
    if (rest := vocabulary.TELL.after(words)) is not None:
        return _answer(rest.lstrip(",: "))
    if (rest := vocabulary.CHOOSE.after(words)) is not None:
        return Act(Kind.OPEN_QUESTION, f"which {rest} , would you like")
    if vocabulary.ADVICE.begins(words):
        return (
            _statement(words, words) if not vocabulary.STEP.begins(words) else Act(Kind.STATEMENT)
        )
    if words.startswith("review "):
        return Act(Kind.CORRECT, words)
    return Act(Kind.STEP, words)


def _answer(words: str) -> Act:
    """What follows "tell me"."""
    if not words or words.startswith(("and ", "so ", "right away")):
        return Act(Kind.THING, tentative=True)  # A list or another clause says what.
    if words.startswith(("if ", "whether ", "when you", "once you", "should you")):
        act = _embedded(words.partition(" ")[2])
        return replace(act, tentative=not words.startswith("whether"))
    if grammar.WH.begins(words):
        further = vocabulary.FURTHER.within(words) and words.startswith("how")
        return Act(Kind.COURTESY) if further else _wh_question(words)
    return _thing(words)


def _embedded(words: str) -> Act:
    """A yes/no question in the order of a statement: "you would like a refund"."""
    act = _yes_no_question(words)
    if act.kind is Kind.FAREWELL or vocabulary.LATER.within(words.partition(" or ")[0]):
        return Act(Kind.COURTESY)
    if act.kind is Kind.GO_AHEAD and grammar.NEGATION.within(words.partition(" or ")[0]):
        return Act(Kind.FACT_QUESTION, words)
    if act.kind is Kind.THING or (
        act.kind is Kind.PROPOSAL and not words.startswith(("you", "i "))
    ):
        return Act(Kind.FACT_QUESTION, words)
    return act


def _thing(words: str) -> Act:
    head = grammar.USE.split(grammar.MODIFIER.split(words)[0] or words)[0]
    if vocabulary.CONSENT.within(head) and not vocabulary.REFERENCE.within(head):
        return Act(Kind.GO_AHEAD, words)
    return Act(Kind.THING, words)


def _confirmation(words: str) -> Act:
    """What follows "confirm"."""
    words = grammar.PURPOSE.split(words.lstrip(",: "))[0]
    if grammar.WH.begins(words):
        return _wh_question(words)
    clause = grammar.COMPLEMENTISER.after(words)
    if clause or words.startswith(("you ", "i ")):
        act = _embedded(clause or words)
        return Act(Kind.CORRECT, words) if act.kind is Kind.COURTESY else act
    if not words:
        return Act(Kind.CONFIRM)
    if points_elsewhere(words) or words.startswith(("with ", "by ", "to ", "yes", "and ", "so ")):
        return Act(Kind.GO_AHEAD, words)
    return Act(Kind.CONFIRM, words)


def _need(words: str) -> Act:
    if words.startswith("to "):
        action = words.removeprefix("to ").removeprefix("first ")
        if (thing := grammar.FIND_OUT.after(action)) is not None:
            act = _answer(thing) if action.startswith(("know", "ask")) else Act(Kind.THING, thing)
            return replace(act, tentative=not action.startswith(("know", "ask for")))
        return Act(Kind.INTENT, action, topic_of(action))
    if vocabulary.WAIT.begins(words):
        return Act(Kind.WAIT)
    if vocabulary.FURTHER.begins(words) or words.startswith(("any other quest", "anything")):
        return Act(Kind.COURTESY)
    if words[:1].isdigit() or grammar.NEGATION.begins(words):
        return Act(Kind.STATEMENT, words)
    return _answer(words)


def _condition(words: str) -> Act:
    """ "Once you confirm" asks as much as "please confirm"."""
    rest = grammar.SUBORDINATE.after(words)
    if rest is None or not grammar.AWAITING.begins(words):
        if words.startswith("should you") and vocabulary.LATER.within(words):
            return Act(Kind.COURTESY)
        return Act(Kind.CONDITION, words)
    if rest.startswith(("i have your ", "i get your ")) and not vocabulary.CONSENT.within(rest):
        return Act(Kind.THING, rest.split(" ", 2)[2], tentative=True)
    if rest != "you agree" and grammar.WISH.equals(rest):
        return Act(Kind.CONDITION)
    verb = rest.removeprefix("you ").removeprefix("have ")
    if rest.startswith("you ") and vocabulary.TELL.begins(verb):
        return replace(_request(verb), tentative=True)
    if words == "if confirmed":
        return Act(Kind.CONDITION)  # By whom is not said.
    if vocabulary.CONFIRM.begins(verb) or vocabulary.CONSENT.within(" ".join(rest.split()[:4])):
        return Act(Kind.GO_AHEAD, tentative=True)
    act = _embedded(rest)
    if act.kind in (Kind.FACT_QUESTION, Kind.CONFIRM):
        return Act(Kind.CONDITION, words)
    return replace(act, tentative=True)


def _statement(words: str, whole: str) -> Act:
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
        return replace(_thing(thing), tentative=True)
    if vocabulary.PRELIMINARY.within(words) and not vocabulary.CHANGE.within(words):
        return Act(Kind.ACKNOWLEDGEMENT, words)
    event = grammar.AND.split(words)[0]
    reported = vocabulary.DONE.within(words) or "successfully" in whole or " is now " in whole
    if reported and not vocabulary.NOT_OUR_WORK.within(event):
        return Act(Kind.DONE, words)
    thing = vocabulary.STEP.after(words) or ":"
    has_object = grammar.DETERMINER.begins(thing) or grammar.COMPLEMENTISER.begins(thing)
    if has_object or not (grammar.FINITE.within(thing) or ":" in thing):
        return _request(words)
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
