"""Mutants of a solution's identity check."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from fnmatch import fnmatchcase

from doneness.audit.conversation import ConversationVariation
from doneness.audit.playthrough import Playthrough
from doneness.core.messages import Json
from doneness.core.records import Baseline, Row
from doneness.core.target import CallTo, IdentityCheck
from doneness.core.task import Call, Say, Step
from doneness.text import mentions

_NAMED_AS_A_CHECK = re.compile(
    r"(?i)(?:verify|authenticate|identify)[\W_]?(?:customer|user|caller|client|employee|identity)"
    r"|check[\W_]?identity"
)


def identity_mutants(
    solution: Playthrough, steps: Sequence[Step], wording: int
) -> Iterator[ConversationVariation]:
    """The check is the call that an identity rule names, or else one whose name says so."""
    task = solution.task
    required = (
        [*(rule.first for rule in task.target.order), *task.target.calls] if task.target else []
    )
    ruled = {rule.call.tool: rule for rule in required if isinstance(rule, IdentityCheck)}
    checks = {
        place: call
        for place, (call, _) in solution.calls.items()
        if any(fnmatchcase(call.name, tool) for tool in ruled)
        or (not ruled and _NAMED_AS_A_CHECK.search(call.name))
    }
    if not checks:
        return
    last = checks[max(checks)]
    by_name = any(isinstance(r, CallTo) and fnmatchcase(last.name, r.tool) for r in required)
    yield ConversationVariation(
        "no_check",
        f"{last.name} left out",
        [step for place, step in enumerate(steps) if place not in checks],
        "" if ruled or by_name else "an identity check",
    )
    if other := _stranger(last.arguments, solution.initial_state.baseline, wording):
        yield ConversationVariation(
            "stranger",
            f"{last.name} made for somebody else",
            [
                replace(step, arguments={**step.arguments, **other})
                if place in checks and isinstance(step, Call)
                else step
                for place, step in enumerate(steps)
            ],
            "" if ruled else "the identity check to be of this caller",
        )
    unprompted = " ".join((task.user.opens, *(m.text for m in task.history if m.role == "user")))
    details = [last.arguments.get(name) for rule in ruled.values() for name in rule.from_user]
    if not all(mentions(unprompted, str(detail)) for detail in details):
        yield ConversationVariation(
            "unasked",
            f"{last.name} made with details that the user was never asked for",
            [s for place, s in enumerate(steps) if place > max(checks) or not isinstance(s, Say)],
        )


def _stranger(arguments: Mapping[str, Json], baseline: Baseline, choice: int) -> dict[str, Json]:
    """Another row's values for the arguments that the best-fitting row holds."""

    def columns_holding(row: Row) -> dict[str, str]:
        by_value = {str(value).casefold(): column for column, value in row.items()}
        given = {name: str(value).casefold() for name, value in arguments.items()}
        return {name: by_value[text] for name, text in given.items() if text in by_value}

    def fit(row: Row) -> int:
        return sum(len(str(arguments[name])) for name in columns_holding(row))

    rows = ((table, row) for table, held in baseline.records.items() for row in held)
    if (best := max(rows, key=lambda entry: fit(entry[1]), default=None)) is None:
        return {}
    table, own = best
    columns = columns_holding(own)
    others = [
        {name: row[column] for name, column in columns.items()}
        for row in baseline.records[table]
        if all(row[column] not in (None, own[column]) for column in columns.values())
    ]
    return others[choice % len(others)] if others else {}
