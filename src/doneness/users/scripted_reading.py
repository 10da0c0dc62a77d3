"""What an agent's message asks of the user, read by rule. English only."""

import re
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass

from doneness.core.brief import Fact

_SENTENCE_END = re.compile(r"(?<=[.!?])\s+|\n+")
_LIST_ITEM = re.compile(r"\s*(?:[-*\u2022]|\d+[.)])\s")
_REQUEST = re.compile(
    r"\b(?:please|kindly|just)\s+(?:\w+\s+)?"
    r"(?:provide|give|send|share|tell|confirm|verify|state|specify|enter|reply|answer|say|read"
    r"|choose|pick|select|supply|describe|let me know|let us know)\b"
    r"|\b(?:i|we)(?:'ll|'d| will| would| do)?(?: \w+)? (?:need|require)\b"
    r"(?! to (?!know|ask|have|get|confirm|verify|check your))"
    r"|^(?:provide|give me|send me|share|tell me|confirm|reply|let me know)\b"
    r"|\blet me know (?:your|which|what|whether|how|the|if you(?:'d| would)? (?:like|want|agree))"
    r"|\b(?:once|if|as soon as|when) you (?:can |could )?(?:confirm|provide|give|send|share|tell)\b"
)
_COURTESY = re.compile(
    r"\b(?:anything|something) (?:else|more|further)\b|\bany (?:other|more|further)\b"
    r"|\bif you (?:need|have) any|\bwill that be all\b|\bis that (?:all|everything)\b"
    r"|\bwhat else\b|\bdoes that (?:help|answer|make sense)\b"
)
_PROPOSAL = re.compile(
    r"\b(?:shall|should|may|can|could) (?:i|we)\b(?! (?:please |also |first |just )?"
    r"(?:have|get|take|ask|know|help|confirm your|check your|verify your))"
    r"|\b(?:would|do) you (?:\w+ )?(?:like|want|wish) (?:me|us|to|that|this|it|an?)\b"
    r"|\b(?:go ahead|proceed|go-ahead)\b|\bdo you (?:\w+ )?(?:agree|accept|consent|confirm|approve)"
    r"|\b(?:is|would|does|are) (?:that|this|it|these) (?:all )?(?:be )?"
    r"(?:ok|okay|alright|all right|fine|acceptable|correct|right|work|suit|sound)"
    r"|\bare you (?:\w+ )?(?:sure|happy|ok|okay|fine|willing)\b"
    r"|\bconfirm(?: (?:that|you|this|these|it|if|whether|with|by|and|so|to)\b|\W*$"
    r"|\s*\(| the (?:cancel|refund|change|return|booking\W*$))"
    r"|\byour (?:\w+ )?(?:consent|confirmation|approval|permission|agreement)\b(?! (?:code|number))"
    r"|\byes\b.{0,6}\bno\b|\b(?:reply|say|answer)\b.{0,8}\byes\b|^(?:ok|okay|agreed)\?"
    r"|\bif you(?:'d| would)? (?:like|want|agree)\b|\bwant me to\b"
)
_OPEN_QUESTION = re.compile(
    r"(?:^|[,:;]\s+|\b(?:and|so|me|know)\s+)(?:what|which|when|where|who|how)\b"
)
_PREFERENCE = re.compile(
    r"\b(?:prefer|rather|how (?:can|may) i help|what (?:can|should|shall) i do"
    r"|(?:what|which|how)\b.*\b(?:like|want|need|looking for|choose))\b"
    r"|\b(?:like|want|shall i|should i)\b.*\bor\b(?! (?:not|no)\b)"
)
_FILLER = frozenset({"the", "a", "an", "your", "my", "of", "s"})


@dataclass(frozen=True, slots=True)
class Ask:
    """One question or request, with the list that follows it."""

    text: str

    @property
    def is_courtesy(self) -> bool:
        return _COURTESY.search(self.text) is not None

    @property
    def is_preference(self) -> bool:
        return _PREFERENCE.search(self.text) is not None

    @property
    def is_proposal(self) -> bool:
        return _PROPOSAL.search(self.text) is not None and not _OPEN_QUESTION.search(self.text)


def asks_in(message: str) -> list[Ask]:
    asks: list[str] = []
    listing = False
    for line in message.splitlines():
        item = _LIST_ITEM.match(line)
        text = _plain(line[item.end() :] if item else line)
        if not text:
            continue
        if item and listing and "?" not in text:
            asks[-1] += f" {text},"
            continue
        listing = listing and item is not None
        for sentence in _SENTENCE_END.split(re.sub(r"\b(e\.g|i\.e|no)\.(?= *[\w,])", r"\1", text)):
            if "?" in sentence or _REQUEST.search(sentence):
                asks.append(sentence)
                listing = listing or sentence.endswith(":") or text.endswith(("?", "."))
    return [Ask(text) for text in asks]


def holds(text: str, phrase: str) -> bool:
    """Whether the phrase's words stand together in the text, in any form of number or case."""
    wanted = _words(phrase)
    return bool(wanted) and f" {wanted} " in f" {_words(text)} "


def holds_any(text: str, phrases: Iterable[str]) -> bool:
    return any(holds(text, phrase) for phrase in phrases)


def facts_named(ask: Ask, facts: Iterable[Fact]) -> list[Fact]:
    """The facts that the question names. "Tracking number" does not also ask for "number"."""
    text = f" {_words(ask.text)} "
    names = [(_words(name), fact) for fact in facts for name in (fact.name, *fact.aliases)]
    named: list[Fact] = []
    for name, _ in sorted(names, key=lambda entry: -len(entry[0])):
        if name and f" {name} " in text:
            named += [other for same, other in names if same == name and other not in named]
            text = text.replace(f" {name} ", " | ")
    return named


def _plain(text: str) -> str:
    text = unicodedata.normalize("NFKC", text).casefold().replace("\u2019", "'")
    return re.sub(r"[*`]", "", text).strip()


def _words(text: str) -> str:
    words = re.findall(
        r"[^\W_]+", _plain(text).replace("e-mail", "email").replace(" #", " number ")
    )
    return " ".join(w.removesuffix("s") or w for w in words if w not in _FILLER)
