"""What kind of action a verb phrase describes."""

import re

from doneness.core.reading import Topic
from doneness.users.reader import grammar, vocabulary

_NEXT_VERB = re.compile(r" (?:, )?(?:and|or) | , ")
_TOPICS: tuple[Topic, ...] = ("change", "handoff", "message", "note")


def main_verb(words: str) -> str:
    """From the verb that matters: "go ahead and cancel it" gives "cancel it"."""
    return grammar.BEFORE_VERB.skip(words)


def points_elsewhere(words: str) -> bool:
    """As "go ahead" and "proceed with that" do."""
    words = words.removeprefix("to ")
    if vocabulary.HELP.begins(words):
        return False
    verb = main_verb(words)
    rest = vocabulary.PROCEED.after(verb)
    rest = verb if rest is None else rest
    return all(word in grammar.EMPTY_WORDS for word in rest.split())


def topic_of(words: str) -> Topic | None:
    """None if the action changes nothing. A verb that is not listed changes something."""
    if vocabulary.HELP.begins(words.removeprefix("to ")):
        return None
    if vocabulary.INFORMATION.begins(words) and not vocabulary.CHANGE.begins(words):
        return None
    first, *others = _NEXT_VERB.split(grammar.PURPOSE.split(main_verb(words) or words)[0])
    topics = [_topic(first)]
    if topics == [None] and grammar.COMPLEMENTISER.within(first):
        others = [other for other in others if grammar.PARTICULAR.begins(other.partition(" ")[2])]
    # After "and" may come a second object, so there only a known verb counts.
    for other in others:
        verb, _, rest = other.partition(" ")
        if (vocabulary.CHANGE.equals(verb) and not verb.endswith("s")) or (
            grammar.DETERMINER.begins(rest) or rest.startswith(("it", "you", "them"))
        ):
            topics.append(_topic(other) if not grammar.SUBJECT.begins(other) else None)
    return strongest(topics)


def is_desk_work(words: str) -> bool:
    """Not "make a suggestion" or "multitask"."""
    verbs = vocabulary.CHANGE, vocabulary.DESK_WORK, vocabulary.STEP, vocabulary.PROCEED
    known = *verbs, grammar.A_RECORD
    return any(phrases.within(words) for phrases in known) or any(map(str.isdigit, words))


def strongest(topics: list[Topic | None]) -> Topic | None:
    return next((topic for topic in _TOPICS if topic in topics), None)


def _topic(words: str) -> Topic | None:
    verb = main_verb(words)
    if vocabulary.HAND_OFF.begins(verb) or vocabulary.HAND_OFF.begins(f"be {verb}"):
        return "handoff"
    if vocabulary.NOTE.begins(verb):
        return "note"
    if vocabulary.LOOK.begins(verb) and not vocabulary.NOT_A_LOOK.begins(verb):
        return None
    if not verb or vocabulary.HELP.begins(words) or vocabulary.KEEP.begins(verb):
        return None
    sent = vocabulary.SEND.after(verb)
    thing = (
        verb
        if grammar.DETERMINER.begins(verb)
        or verb.startswith(("receive ", "take a", "complete ", "fill "))
        else sent
    )
    if thing is not None:
        thing = grammar.MODIFIER.split(thing.removeprefix("you ").removeprefix("for "))[0]
        if vocabulary.TO_READ.within(thing) and not verb.startswith(("the ", "this ", "these ")):
            return "message"
        if sent is not None and verb.startswith(("email", "text")):
            return "change" if "label" in thing else "message"
    return "change"
