"""Cutting a Markdown message into sentences."""

import re
from dataclasses import dataclass, field

_UNSPOKEN = re.compile(r"https?://\S*[^\s.?!,)]|</?[A-Za-z_]{1,20}>")
_ITEM = re.compile(
    r"\s*(?:[-*+]\s|[\u2022\u25e6\u00b7|]|\**\(?(?:\d{1,2}|[a-dA-D])[.)]\**\s|\d\ufe0f)"
)
_ABBREVIATION = re.compile(
    r"\b(e\.g|i\.e|mrs?|ms|dr|approx|vs|ref|z\.b|nr)\.|\b(no)\.(?= *[#\d,?)]| and)", re.I
)
_END = re.compile(r"(?<=[.!?])[*_\"'\u201d]{0,3}\s+(?![^()]{0,120}\))|(?<=[\u3002\uff01\uff1f])")
_QUESTION_MARK = re.compile(r"[?\uff1f\u061f]")
_LEADS_IN = re.compile(r":[*_\s]{0,9}$")


@dataclass(slots=True)
class Sentence:
    text: str
    items: list[str] = field(default_factory=list)
    """The entries of the list that follows it."""
    listed: bool = False
    """It stands in a list itself."""

    @property
    def question(self) -> bool:
        return _QUESTION_MARK.search(self.text) is not None


def sentences(message: str) -> list[Sentence]:
    found: list[Sentence] = []
    lead: Sentence | None = None
    for line in _UNSPOKEN.sub(" ", message).splitlines():
        item = _ITEM.match(line)
        line = _ABBREVIATION.sub(r"\1\2", line[item.end() :] if item else line).strip()
        parts = [part for part in _END.split(line) if any(map(str.isalnum, part))]
        if not parts:
            continue
        # Lines under a colon are a list even with no bullets, as long as they are no sentences.
        bare = lead and _LEADS_IN.search(lead.text) and not re.search(r"[.?!]\W{0,4}$|\w\. ", line)
        listed = bool(item or (bare and not _LEADS_IN.search(line)))
        if listed and lead and not _QUESTION_MARK.search(parts[0]):
            lead.items.append(parts[0])
        found += (Sentence(part, listed=listed) for part in parts)
        if not listed:
            lead = found[-1]
    return found
