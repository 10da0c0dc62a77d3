"""What an unquoted word in a YAML file means.

YAML 1.1 reads `no` as false, `02139` as octal, `12:30` as 750 and `59.90` as 59.9. Here a word is
text unless JSON would read it as something else, and a number remembers how it was written.
"""

import math
import re
from typing import Any, Self

_WORDS: dict[str, bool | None] = {
    **dict.fromkeys(("", "~", "null", "Null", "NULL")),
    **dict.fromkeys(("true", "True", "TRUE"), True),
    **dict.fromkeys(("false", "False", "FALSE"), False),
}
_WHOLE = re.compile(r"0|-?[1-9][0-9]{0,99}")
_FRACTION = re.compile(r"-?(0|[1-9][0-9]*)(\.[0-9]+([eE][-+]?[0-9]+)?|[eE][-+]?[0-9]+)")


class Figure(float):
    """A number that prints as it was written, so that `59.90` can still be the text "59.90"."""

    __slots__ = ("_text",)
    _text: str

    def __new__(cls, text: str) -> Self:
        figure = super().__new__(cls, text)
        figure._text = text
        return figure

    def __repr__(self) -> str:
        return self._text

    def __reduce__(self) -> tuple[type[Self], tuple[str]]:
        return type(self), (self._text,)


def resolved(word: str) -> Any:
    if word in _WORDS:
        return _WORDS[word]
    if _WHOLE.fullmatch(word):
        return int(word)
    if _FRACTION.fullmatch(word) and math.isfinite(float(word)):
        return Figure(word)
    return word


def spelled(value: Any) -> Any:
    """A number or truth value as text, where only text makes sense. Anything else is kept."""
    if isinstance(value, bool):
        return str(value).lower()
    return str(value) if isinstance(value, int | float) else value
