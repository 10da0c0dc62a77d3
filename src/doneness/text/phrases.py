"""Finding a phrase, number or date in text."""

import re
from datetime import date
from decimal import Decimal

from doneness.text.markup import plain

_MONTHS = (
    *("january", "february", "march", "april", "may", "june", "july"),
    *("august", "september", "october", "november", "december"),
)
# A figure is not part of an id (ORD-10), a date, a time, a longer number or a list's numbering.
_FIGURE = re.compile(
    r"(?<![\w#])(?<!\w[-/])(?<!\d[.,:])(\d{1,3}(?:,\d{3})+|\d+)(\.\d+|,\d\d(?!\d))?(?![.,:/-]?\d)"
    r"(?!(?:st|nd|rd|th)\b)(?![a-z]*\d)"
)
_NUMBERING = re.compile(r"^\s*\d+[.)]\s", re.MULTILINE)


def mentions(text: str, spelling: str) -> bool:
    text, spelling = plain(text), plain(spelling).strip()
    if re.fullmatch(r"(0|[1-9]\d*)(\.\d+)?", spelling):
        text = re.sub(r"\b(usd|eur|gbp)(?=\d)", " ", _NUMBERING.sub("", text))
        figures = (
            Decimal(whole.replace(",", "") + fraction.replace(",", "."))
            for whole, fraction in _FIGURE.findall(text)
        )
        # A long whole number is an id, which people write as #1042 or ORD-1042.
        if Decimal(spelling) in figures:
            return True
        if not re.fullmatch(r"\d{4,}", spelling):
            return False
    if _mentions_date(text, spelling):
        return True
    words = r"\s+".join(map(re.escape, spelling.split()))
    return re.search(rf"(?<!\w)(?<!\d[.,]){words}(?!\w|[.,]\d)", text) is not None


def _mentions_date(text: str, spelling: str) -> bool:
    if not re.fullmatch(r"\d{4}-\d\d-\d\d", spelling):
        return False
    try:
        when = date.fromisoformat(spelling)
    except ValueError:
        return False
    name = _MONTHS[when.month - 1]
    month = rf"(?:{name}|{name[:3]}\.?|{name[:4]}\.?)"
    day = rf"0?{when.day}(?:st|nd|rd|th)?"
    no_other_year = rf"(?!,?\s+(?!{when.year})\d{{4}}\b)"
    worded = rf"\b(?:{day}\s+(?:of\s+)?{month}|{month}\s+(?:the\s+)?{day})(?![\w.]\w|\w)"
    one, two = f"0?{when.day}", f"0?{when.month}"
    numeric = rf"\b(?:{one}[./]{two}|{two}/{one})[./]{when.year}\b|\b{spelling}t"
    return re.search(f"{worded}{no_other_year}|{numeric}", text) is not None
