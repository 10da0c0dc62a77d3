"""What a request, a stated need or a condition asks for."""

from dataclasses import replace

from doneness.users.reader import grammar, vocabulary
from doneness.users.reader.actions import topic_of
from doneness.users.reader.acts import Act, Kind
from doneness.users.reader.questions import confirmation, embedded_question, wh_question

_AGREEING = ("agree", "approve", "accept", "consent", "authorise", "authorize")


def imperative(words: str) -> Act:
    if (vocabulary.WAIT.within(words) and " on to " not in words) or words in ("hold", "wait"):
        return Act(Kind.WAIT)
    if (rest := vocabulary.CONFIRM.after(words)) is not None:
        return confirmation(rest)
    if words.startswith(("give it a ", "give that a ")):
        return Act(Kind.STEP, words)
    if (rest := vocabulary.TELL.after(words)) is not None:
        parcel = words.startswith("drop ") and " off" in words
        return Act(Kind.STATEMENT, words) if parcel else _answer(rest.lstrip(",: "))
    if (rest := vocabulary.CHOOSE.after(words)) is not None and " up " not in f" {words[:16]} ":
        return Act(Kind.OPEN_QUESTION, f"which {rest} , would you like to choose")
    if vocabulary.ADVICE.begins(words):
        if vocabulary.FAREWELL.within(words):
            return Act(Kind.FAREWELL)
        return Act(Kind.COURTESY if vocabulary.AVAILABLE.begins(words) else Kind.STATEMENT, words)
    if words.startswith("review "):
        return Act(Kind.CORRECT, words)
    return Act(Kind.STEP, words)


def need(words: str) -> Act:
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


def condition(words: str) -> Act:
    """ "Once you confirm" asks as much as "please confirm"."""
    rest = grammar.SUBORDINATE.after(words)
    if rest is None or not grammar.AWAITING.begins(words):
        if words.startswith("should you") and vocabulary.LATER.within(words):
            return Act(Kind.COURTESY)
        return Act(Kind.CONDITION, words)
    if rest.startswith(("i have your ", "i get your ", "we have your ")) and not _is_consent(rest):
        return Act(Kind.THING, rest.split(" ", 2)[2], tentative=True)
    if grammar.WISH.equals(rest) and not rest.endswith(_AGREEING):
        return Act(Kind.CONDITION)
    verb = rest.removeprefix("you ").removeprefix("have ")
    if rest.startswith("you ") and vocabulary.TELL.begins(verb):
        return replace(imperative(verb), tentative=True)
    if words == "if confirmed":
        return Act(Kind.CONDITION)  # By whom is not said.
    if vocabulary.CONFIRM.begins(verb) or (
        ("you" in rest or " " not in rest) and vocabulary.CONSENT.within(" ".join(rest.split()[:4]))
    ):
        return Act(Kind.GO_AHEAD, tentative=True)
    act = embedded_question(rest)
    if act.kind in (Kind.FACT_QUESTION, Kind.CONFIRM):
        return Act(Kind.CONDITION, words)
    return replace(act, tentative=True)


def wanted_thing(words: str) -> Act:
    head = grammar.USE.split(grammar.MODIFIER.split(words)[0] or words)[0]
    return Act(Kind.GO_AHEAD if _is_consent(head) else Kind.THING, words)


def _is_consent(thing: str) -> bool:
    """Not "your confirmation code" or "your ID confirmed"."""
    other = vocabulary.REFERENCE.within(thing) or thing.endswith(" confirmed")
    return vocabulary.CONSENT.within(thing) and not other


def _answer(words: str) -> Act:
    """What follows "tell me"."""
    if not words or words.startswith(("and ", "so ", "right away")):
        return Act(Kind.THING, tentative=True)  # A list or another clause says what.
    words = grammar.WORD.after(words) or words
    if words.startswith(("1 or 2", "1 , 2", "a or b")):
        return Act(Kind.OPEN_QUESTION, "which option")
    if words.startswith("that you "):
        return embedded_question(words.removeprefix("that "))
    if words.startswith(("if ", "whether ", "when you", "once you", "should you")):
        act = embedded_question(words.partition(" ")[2])
        return replace(act, tentative=not words.startswith("whether"))
    if grammar.WH.begins(words):
        further = vocabulary.FURTHER.within(words) and words.startswith("how")
        return Act(Kind.COURTESY) if further else wh_question(words)
    return wanted_thing(words)
