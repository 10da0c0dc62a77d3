"""Adds to a failure the rules that give the expected values."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from doneness.core.attempt import Reason
from doneness.core.target import Citation


def with_rules(reasons: Sequence[Reason], citations: Sequence[Citation]) -> Iterator[Reason]:
    """Each rule is quoted once, on a line of the first reason that it bears on.

    A reason that names no cited value, such as an extra row, gets all the rules of its table.
    """
    quoted: set[str] = set()
    for reason in reasons:
        near = [citation for citation in citations if citation.table == reason.table]
        exact = [c for c in near if any(value in (reason.expected or "") for value in c.values)]
        fitting = exact or (near if reason.table else [])
        rules = dict.fromkeys(rule for c in fitting for rule in c.rules if rule not in quoted)
        quoted.update(rules)
        yield replace(reason, message="\nRule: ".join([reason.message, *rules]))
