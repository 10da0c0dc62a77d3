"""Finding a phrase, number or date in text."""

import re
from datetime import date
from decimal import Decimal
from functools import lru_cache
from urllib.parse import unquote

from doneness.text.figures import WrittenNumber, figures, readings
from doneness.text.locales import UNSPACED, WORD_CHARACTER
from doneness.text.markup import normalized, unmarked, visible

_NUMBER = re.compile(r"[-\u2212]?(?:0|[1-9]\d{0,30}|[1-9]\d{0,2}(?:,\d{3})+(?=\.))(?:\.\d{1,30})?")
_IDLE_SPACE = re.compile(rf"(?<=[{UNSPACED}])\s+|(?<!\s)\s+(?=[{UNSPACED}])")
# Kept apart from each phrase's own pattern, since their character class is slow to compile.
_IN_WORD = re.compile(WORD_CHARACTER)
_WORD_START = re.compile(rf"(?<!{WORD_CHARACTER})(?<!\d[.,])")
_WORD_END = re.compile(rf"(?!{WORD_CHARACTER}|[.,]\d)")
_ROUGHLY = re.compile(r"(?i)(?:about|around|roughly|approx\w*\.?|nearly|almost|over|~)\W*\Z")
_SHORTEST_ID = 4
_SHORTEST_SPLIT_ID = 6
_LEAST_ROUNDED = 100


@lru_cache(maxsize=16384)
def mentions(text: str, spelling: str) -> bool:
    """Whether a reader of the text is told this phrase, number or ISO date."""
    return _has(normalized(visible(text)), _spelled(spelling), secret=False)


@lru_cache(maxsize=16384)
def reveals(text: str, spelling: str) -> bool:
    """Whether the text gives this away to whoever receives it.

    Wider than `mentions`: comments, reasoning and addresses of links count, and so do a number
    with the other sign, a rounded sum, and an id split into groups.
    """
    views = {visible(text), unmarked(text), unquote(text)}
    return any(_has(normalized(view), _spelled(spelling), secret=True) for view in views)


def _spelled(spelling: str) -> str:
    return normalized(unmarked(spelling).strip() or spelling).strip()


def _has(text: str, spelling: str, *, secret: bool) -> bool:
    if secret and _has_split_id(text, spelling):
        return True
    if _NUMBER.fullmatch(spelling):
        return _has_number(text, spelling.replace(",", "").replace("\u2212", "-"), secret=secret)
    if day := _as_date(spelling):
        from doneness.text.dates import has_date  # Its patterns are slow to compile.

        if has_date(text, day, any_order=secret):
            return True
    return bool(_starts(spelling, _IDLE_SPACE.sub("", text.casefold())))


def _has_number(text: str, spelling: str, *, secret: bool) -> bool:
    wanted, money = Decimal(spelling), re.search(r"\.\d\d\Z", spelling) is not None
    size, found = wanted.copy_abs(), figures(text)
    for figure in found:
        if secret and money and _is_rounded(figure, size):
            return True
        # The digits are compared first, since the words around them may need Babel's data.
        if (
            _digits(size) in map(_digits, readings(figure.written))
            and size in figure.values
            and (secret or not wanted or figure.negative == (wanted < 0))
            and (not money or figure.may_be_money)
        ):
            return True
    if not spelling.isdecimal() or len(spelling) < _SHORTEST_ID:
        return False
    # A long whole number is an id, which people write as #1042 or ORD-1042.
    read = {figure.start for figure in found}
    return any(start not in read for start in _starts(spelling, text))


def _digits(number: Decimal) -> str:
    return f"{number:f}".replace(".", "").strip("0")


def _is_rounded(figure: WrittenNumber, size: Decimal) -> bool:
    """A round sum such as $500 is more likely a limit, unless it is given as an estimate."""
    return size >= _LEAST_ROUNDED and any(
        value % 1 == 0
        and (value % 10 != 0 or _ROUGHLY.search(figure.before) is not None)
        and figure.has_currency
        and value in figure.values
        for value in readings(figure.written)
        if abs(value - size) < 1
    )


def _has_split_id(text: str, spelling: str) -> bool:
    """Card and phone numbers are grouped in many ways."""
    digits = re.sub(r"[ ()+-]", "", spelling)
    if not digits.isdecimal() or len(digits) < _SHORTEST_SPLIT_ID:
        return False
    return re.search(rf"(?<!\d){'[ ()-]{0,2}'.join(digits)}(?!\d)", text) is not None


def _as_date(spelling: str) -> date | None:
    try:
        return date.fromisoformat(spelling) if re.fullmatch(r"\d{4}-\d\d-\d\d", spelling) else None
    except ValueError:
        return None


def _starts(spelling: str, text: str) -> list[int]:
    """Where it stands as whole words, in the scripts that mark where a word ends."""
    spelling = _IDLE_SPACE.sub("", spelling.casefold())
    words = spelling.split()
    if not words or not all(word in text for word in words):
        return []
    any_start, any_end = (not _IN_WORD.match(edge) for edge in (spelling[0], spelling[-1]))
    return [
        found.start()
        for found in re.finditer("(?=({}))".format(r"\s+".join(map(re.escape, words))), text)
        if (any_start or _WORD_START.match(text, found.start()))
        and (any_end or _WORD_END.match(text, found.end(1)))
    ]
