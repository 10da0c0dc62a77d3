"""Finding names in text, whatever their case, number and markup."""

import re
import unicodedata
from collections.abc import Iterable
from functools import lru_cache

from doneness.core.brief import Fact

_FILLER = frozenset({"the", "a", "an", "your", "my", "of", "s"})


def plain(text: str) -> str:
    text = unicodedata.normalize("NFKC", text).casefold().replace("\u2019", "'")
    return re.sub(r"[*`]", "", text).strip()


@lru_cache(maxsize=4096)
def _spaced(text: str) -> str:
    """The words, each between spaces, so that `in` finds only whole ones."""
    text = re.sub(r" #(?!\w)", " number ", plain(text).replace("e-mail", "email"))
    words = (w.removesuffix("s") or w for w in re.findall(r"[^\W_]+", text) if w not in _FILLER)
    return f" {' '.join(words)} "


def holds(text: str, phrase: str) -> bool:
    """Whether the phrase's words stand together in the text."""
    return not _spaced(phrase).isspace() and _spaced(phrase) in _spaced(text)


def facts_named(text: str, facts: Iterable[Fact]) -> list[Fact]:
    """The facts that the text names. "Tracking number" does not also name "number"."""
    left = _spaced(text)
    found: dict[str, list[Fact]] = {}
    for fact in facts:
        for form in _forms(fact.name, fact.aliases):
            if form in left:
                found.setdefault(form, []).append(fact)
    named: list[Fact] = []
    for form in sorted(found, key=lambda form: -form.count(" ")):
        if form in left:
            named += found[form]
            left = left.replace(form, " | ")
    return list(dict.fromkeys(named))


@lru_cache(maxsize=1024)
def _forms(name: str, aliases: tuple[str, ...]) -> tuple[str, ...]:
    """Also two words turned round, as in "birth date" and "the number of the order"."""
    forms = [form for form in map(_spaced, (name, *aliases)) if not form.isspace()]
    pairs = [words for words in map(str.split, forms) if len(words) == 2]
    return (*forms, *(f" {second} {first} " for first, second in pairs))
