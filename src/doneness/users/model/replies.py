"""What a model's reply as the user says and means."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from doneness.core.brief import Brief
from doneness.core.messages import Message
from doneness.users.reader import plain, read

AGREE = "<AGREE>"
LEAVE = "<LEAVE>"

_AGREE = re.compile(r"[*`]*[<\[]/?agreed?/?[>\]][*`]*", re.I)
# Models also reach for the markers of other benchmarks, which they were trained on.
_LEAVE = re.compile(r"[*`]*(?:[<\[]/?(?:leave|done|stop|end)/?[>\]]|###\s*stop\s*###)[*`]*", re.I)
_LABEL = re.compile(r"\A\**(?:customer|user)\**:\**\s*", re.I)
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
_NO = re.compile(r"\A\W*(?:no(?! (?:problem|worries))|nope|not yet|(?:please )?do(?:n't| not))\b")
_TERSE_PROPOSAL = re.compile(
    r"(?:^|[.!] )(?:so,? )?(?:cancel|refund|return|exchange|replace|book|change|move|close|open"
    r"|delete|send|transfer|pay|block|reset|submit|apply|add|remove|update|continue)"
    r" [^?]{0,80}\?",
    re.M,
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


def draft_of(reply: str) -> UserReply:
    text = _LABEL.sub("", _LEAVE.sub("", _AGREE.sub("", reply)).strip())
    if wrapped := _WRAPPED.match(text):
        text = wrapped[1] or wrapped[2] or ""
    return UserReply(text.strip(), bool(_AGREE.search(reply)), bool(_LEAVE.search(reply)))


def consents(draft: UserReply, brief: Brief, heard: str) -> bool:
    """The model's marker decides, but a model can forget it or misplace it."""
    text = plain(draft.text)
    asked = read(heard, brief.knows)
    proposed = asked.proposal or bool(_TERSE_PROPOSAL.search(plain(heard)))
    if _NO.match(text) and not _affirms(text, _GO_AHEAD):
        return False
    if draft.agrees:
        return proposed or asked.preference or asked.unknown or not asked.facts
    if _RETRACTED.search(text) or _NO.match(text) or (asked and not proposed):
        return False
    # "Sure, my number is 7" answers a question and agrees to nothing.
    form = _YES if proposed and not _POLITE_ANSWER.match(text) else _GO_AHEAD
    sentences = re.split(r"(?<=[.!?])\s+", text)
    return any(_affirms(part, form) and not _RESERVED.search(part) for part in sentences)


def _affirms(text: str, form: re.Pattern[str]) -> bool:
    return any(form.search(c) and not _NEGATED.search(c) for c in re.split(r"[.,;!\n]", text))


def unfinished(draft: UserReply, transcript: Sequence[Message]) -> bool:
    """Whether the reply answers or asks something, so that the agent needs another turn."""
    text = plain(draft.text)
    asked = read(transcript[-1].text, ())
    return bool(asked or _REQUEST.search(text) or (text and not _FAREWELL.search(text)))
