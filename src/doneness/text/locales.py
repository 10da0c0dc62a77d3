"""Names of months, currencies and large numbers, from Babel's CLDR data. Loaded on first use."""

import re
from collections.abc import Mapping
from functools import cache
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from babel import Locale

_LANGUAGES = ("en", "de", "fr", "es", "zh")
# Names of other currencies are everyday words too often: real, won, mark, sol.
_NAMED_CURRENCIES = ("USD", "EUR", "GBP", "CHF", "CNY", "JPY", "INR", "MXN", "SEK", "DKK", "PLN")
_COLLOQUIAL = ("bucks", "rmb", "元", "块", "円")

UNSPACED = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af"
"""Scripts that put no space between a word and the next, or a number and its unit."""
# Case means nothing to these classes, and folding their 40,000 characters is slow to compile.
WORD_CHARACTER = rf"(?-i:[^\W{UNSPACED}])"
LETTER = rf"(?-i:[^\W\d_{UNSPACED}])"


@cache
def _locales() -> "list[Locale]":
    from babel import Locale

    return [Locale(language) for language in _LANGUAGES]


@cache
def months() -> Mapping[str, int]:
    """The number of each month by its full and short names, in lower case and without a dot."""
    found = {
        name.casefold().rstrip("."): number
        for locale in _locales()
        for context in ("format", "stand-alone")
        for width in ("wide", "abbreviated")
        for number, name in locale.months[context][width].items()
    }
    return {name: number for name, number in found.items() if re.fullmatch(f"{LETTER}+", name)}


@cache
def currency() -> re.Pattern[str]:
    """Matches a currency's ISO code or name at the start of a text."""
    from babel.numbers import get_currency_name

    names = set(_COLLOQUIAL)
    for locale in _locales():
        for code in _NAMED_CURRENCIES:
            for count in (1, 2):
                name = get_currency_name(code, count, locale)
                words = re.split(r"[\s-]", name)
                names |= {name, code, words[0 if locale.language in ("fr", "es") else -1]}
    spelled = "|".join(map(re.escape, sorted(names, key=len, reverse=True)))
    codes = "|".join(_locales()[0].currencies)
    return re.compile(rf"(?:{codes}|(?i:{spelled}))(?:(?<=[{UNSPACED}])|(?!{LETTER}))")


@cache
def magnitudes() -> Mapping[str, int]:
    """What a word such as "million" or "Mio" multiplies by. English wins where they differ."""
    found = {"k": 1000}
    for locale in _locales():
        for patterns in locale.compact_decimal_formats.values():
            for by_size in patterns.values():
                for size, pattern in by_size.items():
                    if word := re.fullmatch(rf"0\s({LETTER}{{2,}})\W*", pattern.pattern):
                        found.setdefault(word[1].casefold(), int(size))
    return found
