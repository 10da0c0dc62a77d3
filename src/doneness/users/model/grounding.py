"""Identifiers and dates in a reply that come from nowhere.

Amounts, counts and times are left alone, because an honest customer works those out.
"""

import re
import unicodedata
from collections.abc import Iterator
from contextlib import suppress
from datetime import date

_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_MONTH = rf"(?P<month>{'|'.join(_MONTHS)})[a-z]*\.?"
_DAY = r"(?P<day>\d{1,2})(?:st|nd|rd|th)?"
_YEAR = r"(?:,? (?P<year>\d{4}))?"
_DATES = tuple(
    re.compile(rf"(?<![\w/-]){form}(?!\d)", re.I)
    for form in (
        r"(?P<year>\d{4})[-/.](?P<month>\d{1,2})[-/.](?P<day>\d{1,2})(?:T[\d:]+Z?)?",
        r"(?P<day>\d{1,2})[-/.](?P<month>\d{1,2})[-/.](?P<year>\d{4}|\d\d)(?![-/])",
        r"(?P<month>\d{1,2})[-/.](?P<day>\d{1,2})[-/.](?P<year>\d{4}|\d\d)(?![-/])",
        rf"{_DAY}(?: of |[ -]){_MONTH}(?:,?[ -](?P<year>\d{{4}}))?",
        rf"{_MONTH} (?:the )?{_DAY}{_YEAR}",
    )
)
_RELATIVE = re.compile(r"\b(?:nights?|days?|weeks?|tomorrow|yesterday|today)\b", re.I)
_NEARBY_DAYS = 31
_EMAIL = re.compile(r"(?<![\w.+-])[\w.+-]+@[\w-]+(?:\.[\w-]+)+")
_QUANTITY = re.compile(
    r"(?:[$\u20ac\u00a3\u00a5]|\b(?:usd|eur|gbp)) ?\d[\d,.]*"
    r"|(?<![\w.,-])\d[\d,.]* ?(?:[$\u20ac\u00a3%]|(?:usd|eur|gbp|dollars?|euros?|pounds?|points?"
    r"|miles?|km|kg|[kmgt]b|k?w|mah|ml|mm|hz|btu|rpm|hours?|minutes?)\b)"
    r"|(?<![\w.-])\d+(?:,\d{3})*\.\d\d?(?![\w-]|\.\d)|\b\d{1,3}(?:,\d{3})+\b"
    r"|\b\d\d?(?::\d\d)+(?: ?[ap]m)?|\b\d{1,3}-\d{1,3}(?![\w-])(?= [a-z])",
    re.I,
)
_TOKEN = re.compile(r"\+?[a-z0-9]+(?:[-_][a-z0-9]+)*", re.I)
_GROUPS = re.compile(r"(?<![\w-])\+?\d+(?:[ ().-]{1,2}\d+)+(?![\w-])")
_SHORT_NUMBER = re.compile(
    r"(?:#|\b(?:order|number|id|code|ticket)(?: is)?:? )(\d{3})\b(?![-., ]?\d)", re.I
)
_LOCAL_DIGITS = 9


def ungrounded(reply: str, known: str) -> str | None:
    """The first identifier or full date of the reply that is not in `known`, however written."""
    reply, known = _plain(reply), _plain(known)
    for address in _EMAIL.findall(reply):
        if not re.search(rf"(?<![\w+-])(?<!\w\.){re.escape(address)}(?!\.?\w)", known, re.I):
            return str(address)
    reply = _EMAIL.sub(" ", reply)
    written: dict[str, list[tuple[int | None, int, int]]] = {}
    for text, day in _dates(reply):
        written.setdefault(text, []).append(day)
    for text, readings in written.items():
        if text not in known and not any(_date_known(day, known) for day in readings):
            return text
    for text in sorted(written, key=len, reverse=True):
        reply = reply.replace(text, " ")
    reply = _QUANTITY.sub(" ", reply)
    # A card or phone number may be grouped in any way.
    reply = _GROUPS.sub(lambda run: " " if _token_known(run[0], known) else run[0], reply)
    suspects = [*filter(_is_identifier, _TOKEN.findall(reply)), *_SHORT_NUMBER.findall(reply)]
    return next((token for token in suspects if not _token_known(token, known)), None)


def _plain(text: str) -> str:
    return re.sub("[\u2010-\u2013]", "-", unicodedata.normalize("NFKC", text)).replace("*", "")


def _is_identifier(token: str) -> bool:
    digits = sum(map(str.isdigit, token))
    return digits >= 4 or (digits >= 1 and len(token) >= 6 and token.isupper())


def _token_known(token: str, known: str) -> bool:
    bare = re.sub(r"[\W_]", "", token)
    if token.startswith("+"):
        bare = bare[-_LOCAL_DIGITS:]
    # People give a card's last four digits, and a phone number without its prefix.
    tail = bare.isdigit() and (len(bare) == 4 or len(bare) >= _LOCAL_DIGITS)
    start = "" if tail else r"(?<!\d)"
    if re.search(start + r"[\W_]{0,2}".join(bare) + r"(?!\d)", known, re.I):
        return True
    # "ORD-1042" is honest where the brief says 1042 and the agent asked for that form.
    prefixed = re.fullmatch(r"([a-zA-Z]+)(\d{3,})", bare)
    return prefixed is not None and all(_token_known(part, known) for part in prefixed.groups())


def _dates(text: str) -> Iterator[tuple[str, tuple[int | None, int, int]]]:
    """Each way to read each date, as year, month and day."""
    for form in _DATES:
        for found in form.finditer(text):
            name = found["month"].lower()
            month, day = (
                _MONTHS.index(name) + 1 if name in _MONTHS else int(name),
                int(found["day"]),
            )
            if 1 <= month <= 12 and 1 <= day <= 31:
                yield found[0], (int(found["year"]) if found["year"] else None, month, day)


def _date_known(wanted: tuple[int | None, int, int], known: str) -> bool:
    year, month, day = wanted
    if year is None:
        return True
    for _, (other_year, other_month, other_day) in _dates(known):
        if (month, day) == (other_month, other_day) and (other_year or year) % 100 == year % 100:
            return True
        # "Three nights from 4 May" gives a second date that the brief never spells out.
        with suppress(ValueError):
            gap = date(year, month, day) - date(other_year or year, other_month, other_day)
            if abs(gap.days) <= _NEARBY_DAYS and _RELATIVE.search(known):
                return True
    return False
