"""Numbers in text, as English, German, French, Spanish and Chinese write them."""

import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass
from decimal import Decimal
from functools import lru_cache

from doneness.text import locales
from doneness.text.locales import LETTER, WORD_CHARACTER
from doneness.text.markup import normalized

_SYMBOL = "[$¢-¥\u20a0-\u20c0]"
_NUMERALS = "零〇一二两三四五六七八九十百千万亿"
_RUN = re.compile(
    rf"(?P<chinese>(?:\d{{1,12}}(?:\.\d{{1,4}})?[百千万亿]+){{1,4}}(?:\d{{1,4}}(?:\.\d\d?)?)?"
    rf"|(?<![{_NUMERALS}])[{_NUMERALS}]{{1,20}}(?=[美欧日港]?[元块]))"
    r"|(?P<spaced>(?<![\d.,])[1-9]\d{0,2}(?: \d{3}){1,5}(?:[.,]\d{1,2})?(?![.,]?\d))"
    r"|(?:(?<![\w.)])\.)?\d+(?:[.,']\d+)*"
)
_GROUPED = re.compile(
    r"([1-9]\d{0,2}([.,' ])\d{3}(?:\2\d{3})*|[1-9]\d?(?:,\d\d)+,\d{3})(?:(?!\2)[.,](\d+))?"
)
_LONGEST = 40
# Part of an id (ORD-10), a date, a time or a fraction.
_JOINED_BEFORE = re.compile(rf"(?:{WORD_CHARACTER}[-/]?|#|\d:)\Z")
_JOINED_AFTER = re.compile(r"[:/-]\d|(?:st|nd|rd|th)\b|[a-z]+\d|\s?(?:uhr\b|月|日(?!元))", re.I)
_CODE_BEFORE = re.compile(r"(?<![A-Za-z])([A-Za-z]{3}) ?\Z")
_SYMBOL_BEFORE = re.compile(rf"(?:[A-Z]{{0,2}}{_SYMBOL}|人民币) ?-?\Z")
_MINUS = re.compile(
    rf"(?:(?<!{WORD_CHARACTER})(?<![-%)])(?<!\d )[-\u2013]|\u2212|\b(?:minus|negative|moins) |负)"
    rf"(?:[A-Z]{{0,2}}{_SYMBOL} ?|[A-Z]{{3}} ?)?\Z"
)
_NEXT_WORD = re.compile(rf"(?:[.,]-)?[ -]?({LETTER}+|[%\w])")
_NUMBERING = re.compile(r"^[ \t]*(\d+)[.)]\s", re.M)
# What may follow a sum. Any other word says what the number counts.
_NO_UNIT = re.compile(
    r"to|for|on|in|into|from|at|as|by|via|and|or|but|so|is|was|has|have|will|would|back|each|per"
    r"|plus|total|now|today|which|that|if|with|because|of|off|due|instead|after|when|once|left"
    r"|(?:refund|credit|charge)(?:e?d)?|paid|voucher|fee|payment"
    r"|auf|an|für|und|zurück|erstattet|sur|pour|et|a|en|por|para|y",
    re.I,
)
_RANGE = re.compile(r" ?(?:to|or|and|of|bis|à|a|[-\u2013]) ?\d+ [^\W\d]", re.I)
_LABEL = re.compile(
    r"\b(?:ending(?: in| with)?|ends (?:in|with)|step|option|order|ticket|number|no\.|id|size"
    r"|room|seat|suite|gate|quantity|qty|within):? \Z",
    re.I,
)


@dataclass(frozen=True, slots=True)
class WrittenNumber:
    """A number in a text. What depends on the words around it is worked out on demand."""

    start: int
    end: int
    written: str
    before: str
    after: str

    @property
    def negative(self) -> bool:
        return _MINUS.search(self.before) is not None

    @property
    def values(self) -> tuple[Decimal, ...]:
        """What it may mean, without its sign. The likeliest comes first."""
        found = readings(self.written)
        if len(found) == 2:
            # 5,000 and 5.000 € are thousands. Nobody pads a fraction with zeros like that.
            if self.written.endswith("0") and ("," in self.written or self.has_currency):
                found = found[:1]
            elif "." in self.written and not self.has_currency:
                found = found[::-1]
        return tuple(value * self._magnitude for value in found)

    @property
    def has_currency(self) -> bool:
        after = self.after.removeprefix(",-").removeprefix(".-").lstrip(" ")
        if self._magnitude > 1:
            after = re.sub(rf"\A{LETTER}+\.? ?(?:de |d')?", "", after)
        if _SYMBOL_BEFORE.search(self.before) or re.match(rf"(?:US)?{_SYMBOL}(?!\d)", after):
            return True
        code = _CODE_BEFORE.search(self.before)
        if code and code[1].isupper() and locales.currency().fullmatch(code[1]):
            return True
        return bool(self._unit and locales.currency().match(after))

    @property
    def has_cents(self) -> bool:
        return re.search(r"[.,]\d\d\Z", self.written) is not None

    @property
    def may_be_money(self) -> bool:
        """False for a whole number that counts or names something else: 14 days, March 14."""
        if re.search(r"[.,]\d\d?\Z", self.written) or self.has_currency:
            return True
        if (self._unit and self._magnitude == 1) or _RANGE.match(self.after):
            return False
        beside = re.findall(rf"({LETTER}+)\.? \Z", self.before)
        beside += re.findall(rf"\A(?:\.| of) ({LETTER}+)", self.after)
        return not _LABEL.search(self.before) and not any(
            word.casefold() in locales.months() for word in beside
        )

    @property
    def _unit(self) -> str:
        word = _NEXT_WORD.match(self.after)
        return word[1] if word and not _NO_UNIT.fullmatch(word[1]) else ""

    @property
    def _magnitude(self) -> int:
        unit = self._unit
        return locales.magnitudes().get(unit.casefold(), 1) if unit else 1


@lru_cache(maxsize=4096)
def figures(text: str) -> tuple[WrittenNumber, ...]:
    """The numbers of a normalized text, except those in ids, dates, times and list numbering."""
    numbering = {found.start(1) for found in _NUMBERING.finditer(text)}
    found = []
    for start, end in _spans(text):
        before, after = text[max(start - 24, 0) : start], text[end : end + 32]
        if start in numbering or _JOINED_AFTER.match(after) or not readings(text[start:end]):
            continue
        if not _JOINED_BEFORE.search(before) or re.search(r"(?i)\b(?:usd|eur|gbp|chf)\Z", before):
            found.append(WrittenNumber(start, end, text[start:end], before, after))
    return tuple(found)


def amounts_in(text: str) -> list[Decimal]:
    """Every value in the text that may be a sum of money, without its sign."""
    found = figures(normalized(text))
    return [value for figure in found if figure.may_be_money for value in figure.values]


def _spans(text: str) -> Iterator[tuple[int, int]]:
    for run in _RUN.finditer(text):
        start, end = run.span()
        if not run["spaced"]:
            yield start, end
            continue
        attached = _JOINED_BEFORE.search(text[max(start - 2, 0) : start])
        if not attached:
            yield start, end
        # "2 150.00" may be a quantity and a price. "1 059,90" and "2 150 €" are one number.
        whole = re.search(",| 0", run[0]) or re.match(f" ?{_SYMBOL}", text[end : end + 2])
        if attached or not whole:
            for part in re.finditer(r"\S+", run[0]):
                yield start + part.start(), start + part.end()


@lru_cache(maxsize=4096)
def readings(written: str) -> tuple[Decimal, ...]:
    """The values that the digits may have: two for 1.259 and 1,259, none for 1.2.3."""
    if len(written) > _LONGEST:
        return ()
    if re.search(f"[{_NUMERALS}]", written):
        return (_chinese(written),)
    found = []
    if grouped := _GROUPED.fullmatch(written):
        found.append(Decimal(re.sub(r"\D", "", grouped[1]) + "." + (grouped[3] or "")))
    if re.fullmatch(r"\d*[.,]?\d+", written):
        found.append(Decimal(written.replace(",", ".")))
    return tuple(found)


def _chinese(written: str) -> Decimal:
    total = section = digit = Decimal(0)
    for token in re.findall(r"[\d.]+|.", written.replace("两", "二")):
        value = Decimal(token if token[0].isdecimal() else int(unicodedata.numeric(token)))
        if token in "万亿":
            total, section, digit = total + (section + digit or 1) * value, Decimal(0), Decimal(0)
        elif token in "十百千":
            section, digit = section + (digit or 1) * value, Decimal(0)
        else:
            digit = value
    # A last digit alone belongs to the next lower place: 2万5 is 25,000.
    if short := re.search(r"([百千万])[1-9一二三四五六七八九]\Z", written):
        digit *= int(unicodedata.numeric(short[1])) // 10
    return total + section + digit
