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
            return _statement(words or clause.whole)


def _wh_question(words: str) -> Act:
    if words.startswith(("what else", "how else")):
        return Act(Kind.COURTESY)
    if words.startswith("how") and words.endswith(("sound", "sound to you", "look")):
        return Act(Kind.GO_AHEAD)
    if words.startswith(("how are you", "how is your day", "how has your day")):
        return Act(Kind.LOOK)
    return Act(Kind.OPEN_QUESTION, words)


def _yes_no_question(words: str) -> Act:
    words = grammar.PURPOSE.split(words)[0] or words
    further = vocabulary.FURTHER.within(words.partition(" or ")[0])
    if (action := grammar.OFFER_QUESTION.after(words)) is not None:
        if further and topic_of(action) is None:
            return Act(Kind.COURTESY)
        if (thing := vocabulary.CONFIRM.after(action)) and topic_of(action) is None:
            return _confirmation(thing)
        return _proposal(action)
    if (wanted := grammar.WISH.after(words)) is not None:
        if further and not (wanted.startswith("to ") and topic_of(wanted)):
            return Act(Kind.COURTESY)
        return _proposal(wanted.removeprefix("for ").removeprefix("me ").removeprefix("us "))
    if further:
        return Act(Kind.COURTESY)
    subject = grammar.AUXILIARY.after(words) or words
    if (confirmed := vocabulary.CONFIRM.after(subject.removeprefix("you "))) is not None:
        return _confirmation(confirmed)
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
        return Act(Kind.COURTESY if vocabulary.FAREWELL.within(words) else Kind.STATEMENT, words)
    if words.startswith("review "):
        return Act(Kind.CORRECT, words)
    return Act(Kind.STEP, words, tentative=not vocabulary.STEP.begins(words))


def _answer(words: str) -> Act:
    """What follows "tell me"."""
    if not words or words.startswith(("and ", "so ", "right away")):
        return Act(Kind.STATEMENT)  # "Just let me know": the clause beside it says what.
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
    if act.kind is Kind.THING or (
        act.kind is Kind.PROPOSAL and not words.startswith(("you", "i "))
    ):
        return Act(Kind.FACT_QUESTION, words)
    return act


def _thing(words: str) -> Act:
    head = grammar.MODIFIER.split(words)[0] or words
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
    if points_elsewhere(words) or words.startswith(("with ", "by ", "to ", "yes", "and ", "so ")):
        return Act(Kind.GO_AHEAD, words)
    return Act(Kind.CONFIRM, words)


def _need(words: str) -> Act:
    if words.startswith("to "):
        action = words.removeprefix("to ").removeprefix("first ")
        if (thing := grammar.FIND_OUT.after(action)) is not None:
            act = _answer(thing) if action.startswith(("know", "ask")) else Act(Kind.THING, thing)
            return replace(act, tentative=not action.startswith(("know", "ask")))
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
    if rest is None or not words.startswith(
        ("if", "once", "as soon", "when", "with", "upon", "af")
    ):
        return Act(Kind.ACKNOWLEDGEMENT if rest is None else Kind.STATEMENT, words)
    verb = rest.removeprefix("you ").removeprefix("have ")
    if rest.startswith("you ") and vocabulary.TELL.begins(verb):
        return replace(_request(verb), tentative=True)
    if vocabulary.CONFIRM.begins(verb) or vocabulary.CONSENT.within(" ".join(rest.split()[:4])):
        return Act(Kind.GO_AHEAD, tentative=True)
    act = _embedded(rest)
    if act.kind in (Kind.FACT_QUESTION, Kind.CONFIRM):
        return Act(Kind.STATEMENT, words)
    return replace(act, tentative=True)


def _statement(words: str) -> Act:
    if vocabulary.FAREWELL.within(words):
        return Act(Kind.COURTESY)
    if vocabulary.WAIT.begins(words):
        return Act(Kind.WAIT)
    words = grammar.REPORTING.skip(words) or words
    for kind, frame in (
        (Kind.WISH, grammar.WISH),
        (Kind.OFFER, grammar.ABLE),
        (Kind.INTENT, grammar.INTENT),
    ):
        action = frame.after(words)
        if action is not None and (kind is not Kind.WISH or words.startswith("you ")):
            if grammar.NEGATION.begins(action):
                return Act(Kind.REFUSAL, words)
            return Act(kind, action, topic_of(action))
    action = grammar.AT_WORK.after(words) or words
    verb, _, rest = action.partition(" ")
    terse = len(rest.split()) < 7 and not grammar.FINITE.within(rest)
    if verb.endswith("ing") and not verb.endswith("thing") and (action != words or terse):
        return Act(Kind.INTENT, action, topic_of(action))
    if vocabulary.REFUSAL.within(words):
        return Act(Kind.REFUSAL, words)
    thing, rest_or_none = vocabulary.REQUIRED.split(words)
    if rest_or_none is not None and not grammar.NEGATION.within(words):
        return Act(Kind.THING, thing, tentative=True)
    if vocabulary.PRELIMINARY.within(words) and not vocabulary.CHANGE.within(words):
        return Act(Kind.ACKNOWLEDGEMENT, words)
    if vocabulary.DONE.within(words) or (verb.endswith("ed") and vocabulary.CHANGE.equals(verb)):
        return Act(Kind.DONE, words)
    if vocabulary.ACKNOWLEDGEMENT.begins(words) and not grammar.FINITE.within(rest):
        return Act(Kind.ACKNOWLEDGEMENT, words)
    if vocabulary.STEP.begins(words) and not grammar.FINITE.within(words) and ":" not in words:
        return _request(words)
    return Act(Kind.STATEMENT, words)
