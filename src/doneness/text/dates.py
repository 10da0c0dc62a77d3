"""Dates in text, as English, German, French, Spanish and Chinese write them."""

import re
from collections.abc import Iterator
from datetime import date
from functools import lru_cache
from typing import TypeAlias

from doneness.text import locales
from doneness.text.locales import LETTER, WORD_CHARACTER

_Written: TypeAlias = tuple[str | None, int, int]
"""The year as written, if any, the month and the day."""

_START = rf"(?<!{WORD_CHARACTER})(?<!\d[.,:/-])"
_END = r"(?!\d|[.,:/]\d)"
_DAY = r"(?P<day>\d\d?)(?:st|nd|rd|th|er|o)?"
_MONTH = rf"(?P<month>{LETTER}{{3,10}})(?!{LETTER})"
_YEAR = rf"(?:(?:\.?,?\s+(?:of |del? )?|[-/.]?)(?P<year>(?:19|20)\d\d){_END}|{{short}})?"
# Each is a lookahead, so that a word which turns out to be no month hides no date after it.
_FORMS = tuple(
    re.compile(f"(?={form})", re.I)
    for form in (
        rf"{_START}{_DAY}(?:\.?\s*|[-/]|\s+(?:of|de)\s+){_MONTH}"
        + _YEAR.replace("{short}", rf"(?:[-/]?| ')(?P<short>\d\d){_END}"),
        rf"(?<!{LETTER}){_MONTH}(?:\.?\s+(?:the\s+)?|[-/]){_DAY}(?!{WORD_CHARACTER}){_END}"
        + _YEAR.replace("{short}", rf",? '(?P<short>\d\d){_END}"),
        rf"{_START}(?P<year>\d{{4}})([-/.])(?P<month>\d\d?|{LETTER}{{3}})\2(?P<day>\d\d?)(?!\d)",
        rf"{_START}(?P<year>\d{{4}})(?P<month>\d\d)(?P<day>\d\d)(?!{WORD_CHARACTER})",
        r"(?<![\d年])(?<!年 )(?:(?P<year>\d{4}|\d\d) ?年 ?)?"
        r"(?P<month>\d\d?) ?月 ?(?P<day>\d\d?) ?[日号]",
    )
)
_NUMERIC = re.compile(
    rf"{_START}(\d\d?)([./-]|\. )(\d\d?)(?:\2(\d{{4}}|\d\d)(?!\d|[./-]\d)|(\.?)(?![\d%]|[./-]\d))"
)


def has_date(text: str, wanted: date, *, any_order: bool = False) -> bool:
    """Whether the normalized text gives this day, with its year or with none.

    Day and month may stand in either order around slashes and hyphens. Around dots the day
    comes first, unless `any_order` is set.
    """
    years = (None, str(wanted.year), f"{wanted.year % 100:02}")
    found = _dates(text, any_order)
    return any((year, wanted.month, wanted.day) in found for year in years)


@lru_cache(maxsize=4096)
def _dates(text: str, any_order: bool) -> frozenset[_Written]:
    return frozenset((*_unambiguous(text), *_numeric(text, any_order)))


def _unambiguous(text: str) -> Iterator[_Written]:
    for form in _FORMS:
        for found in form.finditer(text):
            name, year = found["month"], found["year"] or found.groupdict().get("short")
            month = int(name) if name.isdecimal() else locales.months().get(name.casefold())
            if month and (year or name != "may"):
                yield year, month, int(found["day"])


def _numeric(text: str, any_order: bool) -> Iterator[_Written]:
    for first, mark, second, year, last_dot in _NUMERIC.findall(text):
        # With no year, 1/2 is a fraction, 3-5 a range, and "12.05." a sum that ends a sentence.
        padded = mark == "/" and len(first + second) == 4
        if year or padded or (mark == "." and last_dot and f"am {first}.{second}." in text):
            yield year or None, int(second), int(first)
            if any_order or "." not in mark:
                yield year or None, int(first), int(second)
