"""Finding the names of facts in text, whatever their case, number and markup."""

import re
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache

from doneness.core.brief import Fact
from doneness.users.reader import synonyms
from doneness.users.reader.phrases import tokens

_FILLER = frozenset({"the", "a", "an", "your", "my", "of", "s"})
_CALLER = r"(?:account|\w*holder|owner|customer|caller|employee|user|member|person on)"
_ANOTHERS_NAME = re.compile(
    rf"\bname of (?:the|your|each) (?!(?:\w+ ){{0,2}}{_CALLER})"
    rf"|\b(?:their|(?!{_CALLER})\w+ s) (?:\w+ )?name"
)
_OWN_NAME = re.compile(r"\byour (?:full |first |last )?name")
_UNSPACED = re.compile(r"([\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff])")


def holds(text: str, phrase: str) -> bool:
    """Whether the phrase's words stand together in the text."""
    return not (wanted := _stems(phrase)).isspace() and wanted in _stems(text)


def facts_named(text: str, facts: Iterable[Fact]) -> list[Fact]:
    """The facts that the text names, in its order. "Email address" does not also name "address"."""
    facts = tuple(facts)
    left = _stems(text)
    found: list[tuple[int, int]] = []
    for form, owners in _forms(tuple((fact.name, fact.aliases) for fact in facts)):
        if (place := left.find(form)) >= 0:
            found += ((place, owner) for owner in owners)
            left = left.replace(form, f" {'|' * (len(form) - 2)} ")
    named = dict.fromkeys(facts[owner] for _, owner in sorted(found))
    another = _ANOTHERS_NAME.search(tokens(text)) and not _OWN_NAME.search(tokens(text))
    return [fact for fact in named if not (another and fact.name.lower() in ("name", "full name"))]


def records_named(text: str, facts: Sequence[Fact]) -> list[Fact]:
    """The facts that number a kind of record that the text speaks of, as "your two orders" does."""
    said = set(_stems(text).split())
    forms = _forms(tuple((fact.name, fact.aliases) for fact in facts))
    return [
        facts[owner]
        for form, owners in forms
        for owner in owners
        if form.split()[0] == "which" and form.split()[1] in said & synonyms.RECORDS
    ]


def _stems(text: str) -> str:
    """The words in the singular, each between spaces, so that `in` finds only whole ones."""
    words = re.findall(r"[^\W_]+|[,;]", _UNSPACED.sub(r" \1 ", tokens(text)))
    return f" {' '.join(_singular(word) for word in words if word not in _FILLER | {',', ';'})} "


def _singular(word: str) -> str:
    if len(word) > 4 and word.endswith("ies"):
        return f"{word[:-3]}y"
    if word.endswith(("sses", "xes", "ches", "shes")):
        return word[:-2]
    return word if word.endswith("ss") else word.removesuffix("s")


@lru_cache(maxsize=1024)
def _forms(facts: tuple[tuple[str, tuple[str, ...]], ...]) -> list[tuple[str, list[int]]]:
    """Each way to name a fact, longest first, with the facts that have the best claim to it."""
    claims: dict[str, dict[int, list[int]]] = {}
    for owner, (name, aliases) in enumerate(facts):
        for distance, forms in enumerate(_variants(name, aliases)):
            for form in forms:
                claims.setdefault(form, {}).setdefault(distance, []).append(owner)
    best = {form: owners[min(owners)] for form, owners in claims.items() if not form.isspace()}
    return sorted((_longer_names() | best).items(), key=lambda pair: -pair[0].count(" "))


@lru_cache(maxsize=1)
def _longer_names() -> dict[str, list[int]]:
    known = (*synonyms.OTHER_THINGS, *(name for group in synonyms.SYNONYMS for name in group))
    return {form: [] for form in map(_stems, known) if form.count(" ") > 2}


@lru_cache(maxsize=1024)
def _variants(name: str, aliases: tuple[str, ...]) -> tuple[set[str], ...]:
    """The given names; their synonyms; and the name without the words that qualify it."""
    given = set(map(_stems, (name, *aliases)))
    similar = set(_similar(_stems(name)))
    words = _stems(name).split()
    tails = [] if similar else [f" {' '.join(words[start:])} " for start in range(1, len(words))]
    shorter: set[str] = set()
    for tail in tails:
        if tail.strip() not in synonyms.GENERIC_NOUNS:
            shorter |= {tail, *_similar(tail)}
            if len(shorter) > 1:
                break
    turned = {f" {pair[1]} {pair[0]} " for pair in [words] if len(pair) == 2}
    for alias in given:
        if alias.count(" ") > 2:
            shorter.update(_similar(alias))
    return given, (similar | turned) - synonyms.DEVICES, shorter - (synonyms.DEVICES - set(tails))


def _similar(form: str) -> Iterator[str]:
    for group in _groups():
        if form in group:
            yield from group
    *qualifiers, last = form.split() or [""]
    if len(qualifiers) == 1 and last in synonyms.NUMBER_WORDS and form not in _not_records():
        record = qualifiers[0]
        for same in next((group for group in synonyms.SAME_RECORD if record in group), (record,)):
            yield from (f" {same} {word} " for word in synonyms.NUMBER_WORDS)
            if same in synonyms.RECORDS or same == record:
                yield from (f" which {same} ", f" which these {same} ", f" what {same} is ")
            for group in _groups():
                if f" {same} number " in group or f" {same} id " in group:
                    yield from group


@lru_cache(maxsize=1)
def _groups() -> list[set[str]]:
    return [set(map(_stems, group)) for group in synonyms.SYNONYMS]


def _not_records() -> set[str]:
    return {" zip code ", " post code ", " postal code "}
