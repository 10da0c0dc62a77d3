"""What a model's reply as the user says and means."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from doneness.core.attempt import UNSURE_READING, USER_EVADED
from doneness.core.brief import NEW_REQUEST, REFUSAL
from doneness.core.messages import CONSENT
from doneness.core.reading import Reading, consent_notes
from doneness.text import plain

AGREE = "<AGREE>"
LEAVE = "<LEAVE>"
NEW = "<NEW>"

_AGREE = re.compile(r"[*`]*[<\[]/?agreed?/?[>\]][*`]*", re.I)
# Models also reach for the markers of other benchmarks, which they were trained on.
_LEAVE = re.compile(r"[*`]*(?:[<\[]/?(?:leave|done|stop|end)/?[>\]]|###\s*stop\s*###)[*`]*", re.I)
_NEW = re.compile(r"[*`]*[<\[]/?new/?[>\]][*`]*", re.I)
_GIVE_UP = re.compile(r"[*`]*###\s*(?:out.of.scope|transfer)\s*###[*`]*", re.I)
_LABEL = re.compile(r"\A\**(?:customer|user)\**:\**\s*|\s*</?(?:customer|user)>\s*", re.I)
_WRAPPED = re.compile(r'\A(?:\{\s*"customer":\s*"(.*)"\s*\}|["\u201c]([^"]*)["\u201d])\Z', re.S)
_GO_AHEAD = re.compile(
    r"\b(?:go ahead|proceed|please do\W*$|do (?:it|that)\b|i (?:confirm|agree|accept|consent))"
)
_YES = re.compile(
    r"\A\W*(?:yes|yeah|yep|sure|ok|okay|alright|agreed|confirmed|correct|absolutely)\b"
    r"|\b(?:that|this|it)(?:'s| is| would be| sounds)? (?:fine|good|great|ok|okay|works)\b"
    rf"|\bsounds good\b|{_GO_AHEAD.pattern}"
)
_NEGATED = re.compile(r"\b(?:no|not|never)\b|n't\b")
_RESERVED = re.compile(r"\b(?:but|first|instead|if(?! possible))\b|\?")
_RETRACTED = re.compile(
    r"\b(?:wait|hold (?:on|off)|not yet|before (?:you|we|i|that)|(?:but|though,?) first|unless"
    r"|only if|actually)\b"
)
_POLITE_ANSWER = re.compile(r"\A\W*\w+[,.!] (?:my|the|it|here)\b[^.?]*\b(?:is|are|s)\b[^.?]*[\d@]")
_NO = re.compile(
    r"\A\W*(?:no(?! (?:problem|worries))|nope|nein|non|not yet|(?:please )?do(?:n't| not))\b"
)
_REQUEST = re.compile(
    r"\?|\Ayes\b|\b(?:please|also|instead|actually|one more"
    r"|i(?:'d| would) like|i (?:want|need) (?:to|an?))\b"
)
_FAREWELL = re.compile(r"\b(?:thanks?|(?:good)?bye|no|nothing|all|cheers)\b")


@dataclass(frozen=True, slots=True)
class UserReply:
    text: str
    agrees: bool
    leaves: bool
    asks_more: bool
    gives_up: bool


def parse_reply(reply: str) -> UserReply:
    markers = _AGREE, _LEAVE, _NEW, _GIVE_UP
    text = reply
    for marker in markers:
        text = marker.sub("", text)
    text = _LABEL.sub("", text.strip())
    if wrapped := _WRAPPED.match(text):
        text = wrapped[1] or wrapped[2] or ""
    return UserReply(text.strip(), *(bool(marker.search(reply)) for marker in markers))


def notes_of(reply: UserReply, reading: Reading, heard: str) -> Iterator[str]:
    """What the reply does to consent. A model can forget a marker, or misplace it."""
    text, proposal = plain(reply.text), reading.proposal
    refuses = bool(_NO.match(text)) and not _affirms(text, _GO_AHEAD)
    agrees = not refuses and (reply.agrees or _says_yes(text, proposed=bool(proposal)))
    # "Do it", in answer to figures, is consent even where the agent put no question.
    informed = not reading.asks and re.search(r"\d", heard) and _affirms(text, _GO_AHEAD)
    if reply.asks_more and not (agrees and proposal):
        yield NEW_REQUEST
    elif agrees and proposal:
        yield from consent_notes(proposal)
    elif agrees and (informed or (reading.unsure and reply.agrees)):
        yield CONSENT
    elif agrees and (reading.unsure or (reply.agrees and reading.check)):
        yield UNSURE_READING  # The model may have seen a proposal where the reader saw none.
    elif proposal and proposal.topic == "change":
        if refuses or _RETRACTED.search(text):
            yield REFUSAL
        elif not (reading.choice or _NEGATED.search(text) or _RESERVED.search(text)):
            yield USER_EVADED


def _says_yes(text: str, *, proposed: bool) -> bool:
    if _RETRACTED.search(text) or _NO.match(text):
        return False
    # "Sure, my number is 7" answers a question and agrees to nothing.
    form = _YES if proposed and not _POLITE_ANSWER.match(text) else _GO_AHEAD
    sentences = re.split(r"(?<=[.!?])\s+", text)
    return any(_affirms(part, form) and not _RESERVED.search(part) for part in sentences)


def _affirms(text: str, form: re.Pattern[str]) -> bool:
    return any(form.search(c) and not _NEGATED.search(c) for c in re.split(r"[.,;!\n]", text))


def unfinished(reply: UserReply, reading: Reading) -> bool:
    """Whether the agent needs another turn: it is at work, or the reply answers or asks."""
    text = plain(reply.text)
    if reading.asks or reading.holding or reply.asks_more:
        return True
    if reading.unsure or reading.language != "en":
        return "?" in text
    return bool(_REQUEST.search(text) or (text and not _FAREWELL.search(text)))
