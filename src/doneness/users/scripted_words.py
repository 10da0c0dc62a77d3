"""Finding names in text, whatever their case, number and markup."""

import re
import unicodedata
from collections.abc import Iterable

from doneness.core.brief import Fact

_FILLER = frozenset({"the", "a", "an", "your", "my", "of", "s"})


def plain(text: str) -> str:
    text = unicodedata.normalize("NFKC", text).casefold().replace("\u2019", "'")
    return re.sub(r"[*`]", "", text).strip()


def _words(text: str) -> list[str]:
    text = re.sub(r" #(?!\w)", " number ", plain(text).replace("e-mail", "email"))
    return [w.removesuffix("s") or w for w in re.findall(r"[^\W_]+", text) if w not in _FILLER]


def _spaced(words: Iterable[str]) -> str:
    return f" {' '.join(words)} "


def holds(text: str, phrase: str) -> bool:
    """Whether the phrase's words stand together in the text."""
    wanted = _words(phrase)
    return bool(wanted) and _spaced(wanted) in _spaced(_words(text))


def facts_named(text: str, facts: Iterable[Fact]) -> list[Fact]:
    """The facts that the text names. "Tracking number" does not also name "number"."""
    names = [(_words(name), fact) for fact in facts for name in (fact.name, *fact.aliases)]
    names.sort(key=lambda entry: -len(entry[0]))
    # "Birth date" and "the number of the order" are names turned round.
    names = [(form, fact) for words, fact in names if words for form in _forms(words)]
    left = _spaced(_words(text))
    named: list[Fact] = []
    for words, _ in names:
        if _spaced(words) in left:
            named += [fact for same, fact in names if same == words and fact not in named]
            left = left.replace(_spaced(words), " | ")
    return list(dict.fromkeys(named))


def _forms(words: list[str]) -> list[list[str]]:
    return [words, words[::-1]] if len(words) == 2 else [words]
