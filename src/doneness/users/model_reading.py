"""What a model's reply as the user says and means."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from doneness.core.brief import Brief
from doneness.core.messages import Message
from doneness.users.scripted_reading import asks_in, facts_named

AGREE = "<AGREE>"
LEAVE = "<LEAVE>"

_AGREE = re.compile(r"[*`]*[<\[]/?agreed?/?[>\]][*`]*", re.I)
# Models also reach for the markers of other benchmarks, which they were trained on.
_LEAVE = re.compile(r"[*`]*(?:[<\[]/?(?:leave|done|stop|end)/?[>\]]|###\s*stop\s*###)[*`]*", re.I)
_LABEL = re.compile(r"\A\**(?:customer|user)\**:\**\s*", re.I)
_WRAPPED = re.compile(r'\A(?:\{\s*"customer":\s*"(.*)"\s*\}|["\u201c]([^"]*)["\u201d])\Z', re.S)
_YES = re.compile(
    r"(?:\A|[.!,] )\W*(?:yes|yeah|yep|sure|ok|okay|alright|agreed|confirmed|correct|absolutely)\b"
    r"|\b(?:go ahead|proceed|please do\b|do it\b|i (?:confirm|agree|accept|consent))"
    r"|\b(?:that|this|it)(?:'s| is| would be| sounds)? (?:fine|good|great|ok|okay|works)\b"
    r"|\bsounds good\b"
)
_RESERVED = re.compile(
    r"\b(?:no(?! (?:problem|worries))|not|never|but|wait|hold|before|first|unless|only if)\b"
    r"|n't\b|\?"
)
_NO = re.compile(
    r"\A\W*(?:no(?! (?:problem|worries))|nope|wait|not yet|(?:please )?do(?:n't| not))\b"
)
_REQUEST = re.compile(
    r"\?|\b(?:please|also|instead|actually|one more|i(?:'d| would) like|i (?:want|need) (?:to|an?))\b"
)


@dataclass(frozen=True, slots=True)
class Draft:
    text: str
    agrees: bool
    leaves: bool


def draft_of(reply: str) -> Draft:
    text = _LABEL.sub("", _LEAVE.sub("", _AGREE.sub("", reply)).strip())
    if wrapped := _WRAPPED.match(text):
        text = wrapped[1] or wrapped[2] or ""
    return Draft(text.strip(), bool(_AGREE.search(reply)), bool(_LEAVE.search(reply)))


def consents(draft: Draft, brief: Brief, heard: str) -> bool:
    """The model's marker decides, but a model can forget it or misplace it."""
    text = _plain(draft.text)
    asks = [ask for ask in asks_in(heard) if not ask.is_courtesy]
    proposed = any(ask.is_proposal for ask in asks)
    if not draft.agrees:
        return proposed and bool(_YES.search(text)) and not _RESERVED.search(text)
    if _NO.match(text) and not _YES.search(text):
        return False
    return proposed or not asks or not all(facts_named(ask, brief.knows) for ask in asks)


def unfinished(draft: Draft, transcript: Sequence[Message]) -> bool:
    """Whether the reply answers or asks something, so that the agent needs another turn."""
    asked = any(not ask.is_courtesy for ask in asks_in(transcript[-1].text))
    return asked or bool(_REQUEST.search(_plain(draft.text)))


def _plain(text: str) -> str:
    return text.casefold().replace("\u2019", "'")
