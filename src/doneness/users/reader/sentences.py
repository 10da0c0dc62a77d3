"""Cutting a Markdown message into sentences."""

import json
import re
from dataclasses import dataclass, field

from doneness.text import visible

_UNSPOKEN = re.compile(r"https?://\S*[^\s.?!,)]|</?[A-Za-z_]{1,20}>")
_TABLE_HEADER = re.compile(r"^\|[^\d\n]*\n(?=\| ?:?---)", re.M)
_ITEM = re.compile(
    r"\s*(?:[-*+]\s|[\u2022\u25e6\u00b7|]|\**\(?(?:\d{1,2}|[a-dA-D])[.)]\**\s|\d\ufe0f)"
)
_INLINE_ITEM = re.compile(r"(?<=[:.,;]) (?:and )?(?:\u2022|\(?\d\)) ")
_ABBREVIATION = re.compile(
    r"\b(e\.g|i\.e|mrs?|ms|dr|approx|vs|ref|z\.b|nr)\.|\b(no)\.(?= *[#\d,?)]| and)", re.I
)
_END = re.compile(
    r"(?<=[.!?])[*_\"'\u201d]{0,3}\s+(?![^()]{0,120}\))|(?<=[\u3002\uff01\uff1f])"
    r"|(?<=[\u2026\u2600-\u27bf\ufe0f\U0001f300-\U0001faff])\s+(?=[A-Z][a-z]|I\b)"
)
_QUESTION_MARK = re.compile(r"[?\uff1f\u061f]")
_BRACKETS = re.compile(r"(?<=.)\([^()]*\)")
_LEADS_IN = re.compile(r":[*_\s]{0,9}$")


@dataclass(slots=True)
class Sentence:
    text: str
    items: list[str] = field(default_factory=list)
    """The entries of the list that follows it."""
    lead: "Sentence | None" = None
    """Of the list that it stands in."""

    @property
    def question(self) -> bool:
        return _QUESTION_MARK.search(_BRACKETS.sub("", self.text)) is not None


def sentences(message: str) -> list[Sentence]:
    found: list[Sentence] = []
    lead = Sentence("")
    text = _UNSPOKEN.sub(" ", visible(_TABLE_HEADER.sub("", _unwrapped(message))))
    for line in _INLINE_ITEM.sub("\n- ", text).splitlines():
        line = line.replace("?", "") if line.count("|") > 2 else line  # A table asks nothing.
        item = _ITEM.match(line)
        line = _ABBREVIATION.sub(r"\1\2", line[item.end() :] if item else line).strip()
        parts = [part for part in _END.split(line) if any(map(str.isalnum, part))]
        if not parts:
            continue
        # Lines under a colon are a list even with no bullets, as long as they are no sentences.
        bare = _LEADS_IN.search(lead.text) and not re.search(r"[.?!]\W{0,4}$|\w\. ", line)
        listed = bool(item or (bare and not _LEADS_IN.search(line)))
        if listed and not _QUESTION_MARK.search(parts[0]):
            lead.items.append(parts[0])
        found += (Sentence(part, lead=lead if listed else None) for part in parts)
        if not listed:
            lead = found[-1]
    return found


def _unwrapped(message: str) -> str:
    """Some models answer with a JSON object. A person reads its strings."""
    try:
        value = json.loads(message, strict=False) if message.lstrip().startswith("{") else None
        return message if value is None else _strings(value)
    except (ValueError, RecursionError):
        return message


def _strings(value: object) -> str:
    if isinstance(value, dict):
        return "\n".join(map(_strings, value.values()))
    if isinstance(value, list):
        return "\n".join(f"- {_strings(item)}" for item in value)
    return str(value)
