"""Adds to a failure the rules that give the expected values."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from doneness.core.attempt import Reason
from doneness.core.target import Citation


def with_rules(reasons: Sequence[Reason], citations: Sequence[Citation]) -> Iterator[Reason]:
    """Each rule is quoted once, on a line of the first reason that it bears on.

    The citations that share the most values with a reason bear on it. A reason that shares none,
    such as an extra row, gets all the rules of its table.
    """
    quoted: set[str] = set()
    for reason in reasons:
        near = [citation for citation in citations if citation.table == reason.table]
        hits = [sum(value in (reason.expected or "") for value in c.values) for c in near]
        least = max([*hits, 0 if reason.table else 1])
        fitting = (c for c, count in zip(near, hits, strict=True) if count == least)
        rules = dict.fromkeys(rule for c in fitting for rule in c.rules if rule not in quoted)
        quoted.update(rules)
        yield replace(reason, message="\nRule: ".join([reason.message, *rules]))
