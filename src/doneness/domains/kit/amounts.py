"""Order rules that require an amount to be told before the user agrees to it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from decimal import Decimal
from itertools import combinations

from doneness.core.target import CallTo, Consent, Order, Phrase
from doneness.domains.kit.values import cents


@dataclass(frozen=True, slots=True)
class Quote:
    """An amount that the user must hear before agreeing to a call."""

    call: CallTo
    amount: Decimal
    """What the user gets is negative."""
    kind: str
    """Amounts of one kind may be told as their total or net."""
    also: tuple[Decimal, ...] = ()
    """Other figures that state it fairly."""


def consent_rules(request: Sequence[Quote]) -> Iterator[Order]:
    """One rule for each amount of a request, which accepts any sum that includes the amount."""
    for quote in request:
        others = [q.amount for q in request if q is not quote and q.kind == quote.kind]
        sums = (
            abs(sum(some, quote.amount))
            for size in range(len(others) + 1)
            for some in combinations(others, size)
        )
        spellings = dict.fromkeys(str(cents(figure)) for figure in (*sums, *quote.also) if figure)
        yield Order(Consent(told=(Phrase(tuple(spellings)),)), quote.call)
