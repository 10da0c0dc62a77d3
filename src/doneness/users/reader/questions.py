"""What a question asks for."""

from doneness.users.reader import grammar, vocabulary
from doneness.users.reader.actions import is_desk_work, main_verb, points_elsewhere, topic_of
from doneness.users.reader.acts import Act, Kind


def wh_question(words: str) -> Act:
    if words.startswith(("what else", "how else")):
        return Act(Kind.FAREWELL)
    sounds = words.startswith("how") and words.endswith(("sound", "sound to you", "look"))
    if sounds or vocabulary.OPINION.equals(words):
        return Act(Kind.GO_AHEAD)
    if words.startswith(("how are you", "how is your day", "how has your day")):
        return Act(Kind.LOOK)
    return Act(Kind.OPEN_QUESTION, words)


def yes_no_question(words: str) -> Act:
    words = grammar.PURPOSE.split(words)[0] or words
    first = words.partition(" or ")[0]
    further = vocabulary.FURTHER.within(first) or vocabulary.SATISFIED.ends(first)
    if (action := grammar.OFFER_QUESTION.after(words)) is not None:
        if further and (topic_of(action) is None or action.startswith("do ")):
            return Act(Kind.FAREWELL)
        return _proposal(action)
    if (wanted := grammar.WISH.after(words)) is not None:
        if further and (
            wanted.endswith(("else", "today"))
            or not (wanted.startswith("to ") and topic_of(wanted))
        ):
            return Act(Kind.FAREWELL)
        if " with " in words[: len(words) - len(wanted)] and not (
            points_elsewhere(wanted) or vocabulary.CHANGE.within(wanted) or "ing " in wanted
        ):
            return Act(Kind.FACT_QUESTION, words)  # "Are you happy with our service?"
        return _proposal(wanted.removeprefix("for ").removeprefix("me ").removeprefix("us "))
    if further:
        return Act(Kind.FAREWELL)
    if words.startswith(("you do not want", "you would not like", "you would rather not")):
        return Act(Kind.CHOICE)
    subject = grammar.AUXILIARY.after(words) or words
    if (confirmed := vocabulary.CONFIRM.after(subject.removeprefix("you "))) is not None:
        act = confirmation(confirmed)
        return Act(Kind.GO_AHEAD, confirmed) if act.kind is Kind.CONFIRM else act
    if vocabulary.CORRECTNESS.within(words):
        stated = vocabulary.CORRECTNESS.split(subject)[0]
        vague = (
            points_elsewhere(stated)
            or grammar.VAGUE.ends(stated)
            or vocabulary.CHANGE.within(stated)
        )
        named_after = vocabulary.CORRECTNESS.split(subject)[1] and stated.endswith("the")
        return Act(Kind.CORRECT if vague and not named_after else Kind.FACT_QUESTION, words)
    pronoun = grammar.SUBJECT.begins(grammar.ALL_OF.skip(subject))
    about_plan = pronoun or vocabulary.CHANGE.within(subject)
    predicate = (
        (grammar.USE.split(subject)[0] or subject)
        .removesuffix(" you")
        .removesuffix(" to")
        .removesuffix(" for")
        .removesuffix(" with")
    )
    approves = vocabulary.APPROVAL.ends(predicate) or vocabulary.APPROVAL.equals(
        grammar.SUBJECT.after(predicate) or ""
    )
    rest = vocabulary.APPROVAL.after(words)
    elliptical = rest is not None and not (words.startswith("work ") and not rest.startswith("for"))
    if elliptical or (about_plan and approves) or vocabulary.OPINION.equals(words):
        return Act(Kind.GO_AHEAD, words)
    if subject.startswith(("you understand", "you acknowledge")) or points_elsewhere(words):
        return Act(Kind.GO_AHEAD, words)
    if subject == words:
        return _fragment(words)
    return Act(Kind.FACT_QUESTION, words)


def embedded_question(words: str) -> Act:
    """A yes/no question in the order of a statement: "you would like a refund"."""
    act = yes_no_question(words)
    if act.kind is Kind.FAREWELL or vocabulary.LATER.within(words.partition(" or ")[0]):
        return Act(Kind.COURTESY)
    if act.kind is Kind.GO_AHEAD and grammar.NEGATION.within(words.partition(" or ")[0]):
        return Act(Kind.FACT_QUESTION, words)
    if act.kind is Kind.THING or (
        act.kind is Kind.PROPOSAL and not words.startswith(("you", "i ", "we "))
    ):
        return Act(Kind.FACT_QUESTION, words)
    return act


def confirmation(words: str) -> Act:
    """What follows "confirm"."""
    words = grammar.PURPOSE.split(words.lstrip(",: "))[0]
    if grammar.WH.begins(words):
        return wh_question(words)
    clause = grammar.COMPLEMENTISER.after(words)
    if wish := grammar.AND_THAT.split(words)[1]:
        clause = f"you want {wish}"  # "Confirm that this is the order, and that you want to ..."
    if (
        vocabulary.APPROVAL.ends(words)
        and grammar.COMPLEMENTISER.begins(words)
        and " what you " in words
    ):
        return Act(Kind.GO_AHEAD, words)
    if clause or words.startswith(("you ", "i ")):
        act = embedded_question(clause or words)
        return Act(Kind.CORRECT, words) if act.kind is Kind.COURTESY else act
    if not words:
        return Act(Kind.CONFIRM)
    if points_elsewhere(words) or words.startswith(("with ", "by ", "to ", "yes", "and ", "so ")):
        return Act(Kind.GO_AHEAD, words)
    return Act(Kind.CONFIRM, words)


def _fragment(words: str) -> Act:
    """A question with no auxiliary: "Cancel order 7?", "Your postcode?"."""
    if grammar.ABLE.begins(words) or grammar.INTENT.begins(words):
        return _proposal(grammar.ABLE.after(words) or grammar.INTENT.after(words) or "")
    verb, _, rest = words.partition(" ")
    has_object = grammar.DETERMINER.begins(rest) or rest.startswith(("it", "them"))
    if grammar.SUBJECT.begins(words):
        return Act(Kind.FACT_QUESTION, words)
    commands = vocabulary.CHANGE.equals(verb) or vocabulary.PROCEED.begins(words) or has_object
    commands = commands or (vocabulary.STEP.begins(words) and rest.startswith(("on ", "off ")))
    if (how := vocabulary.DESK_VERB.after(words)) is not None:
        commands = commands or not how or (grammar.PREPOSITION.begins(how) and " " in how)
    if vocabulary.CONFIRM.equals(words):
        return Act(Kind.GO_AHEAD)
    if verb.endswith("ing") and not vocabulary.CHANGE.equals(verb):
        return Act(Kind.FACT_QUESTION, words)  # "Having a good week?"
    if commands and verb not in ("new", "payment", "purchase", "for", "on", "in", "at", "from"):
        return _proposal(words)
    return Act(Kind.FACT_QUESTION if any(map(str.isdigit, words)) else Kind.THING, words)


def _proposal(action: str) -> Act:
    if points_elsewhere(action):
        return Act(Kind.GO_AHEAD, action)
    handoff = topic_of(action) == "handoff"
    if vocabulary.UNSPECIFIED.within(action.partition(" or ")[0]) and not handoff:
        return Act(Kind.OPEN_QUESTION, "which option")
    if (topic := topic_of(action)) is not None:
        vague = topic == "change" and not is_desk_work(action)
        return Act(Kind.VAGUE, action) if vague else Act(Kind.PROPOSAL, action, topic)
    verb = main_verb(action)
    if thing := vocabulary.CONFIRM.after(verb):
        return confirmation(thing)
    if vocabulary.CHANGE.begins(verb) and grammar.PARTICULAR.within(verb):
        return Act(Kind.PROPOSAL, action, "change")  # "Shall I help you cancel it?"
    helps = vocabulary.HELP.begins(action.removeprefix("to ")) and not vocabulary.LOOK.begins(verb)
    return Act(Kind.CHOICE if helps or vocabulary.KEEP.begins(verb) else Kind.LOOK, action)
