"""Explains a failed hash comparison: which records differ, or that only generated ids do."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from doneness.core.attempt import EQUIVALENT, Reason
from doneness.core.errors import HarnessError
from doneness.core.messages import Json
from doneness.core.protocols import CheckResult
from doneness.core.records import Baseline, Change, Row
from doneness.state import compare, diff, outcome_of
from doneness.suites.thinkingbox.prepare import GOLDEN_STATE, Part

_EQUIVALENT = (
    "The hash differs from the target's, though the records are the same "
    "apart from generated ids or the order of rows."
)
_LISTED = 5
_LIST_OF_IDS = re.compile(r"[\w-]+(,[\w-]+)+")


def explain(
    part: Part, effects: Mapping[str, Json], baseline: Baseline, changes: Sequence[Change]
) -> CheckResult:
    """For a server whose hash is not the target's. Always gives a reason."""
    if not part.declared:
        return _their_diff(effects)
    golden = diff(part.schema, part.start, effects[GOLDEN_STATE])
    wanted = [_as_hashed(part, replace(c, table=part.prefix + c.table)) for c in golden]
    made = [_as_hashed(part, c) for c in changes if c.table.startswith(part.prefix)]
    try:
        reasons = compare(outcome_of(wanted, baseline), baseline, made)
        if reasons and _same_but_for_lists_of_ids(wanted, made, baseline):
            reasons = []
    except HarnessError:
        return _their_diff(effects)
    if reasons:
        return CheckResult(tuple(reasons))
    if _fractions(wanted, baseline) != _fractions(made, baseline):
        return _their_diff(effects)
    return CheckResult((Reason("check", _EQUIVALENT),), (EQUIVALENT,))


def _same_but_for_lists_of_ids(
    wanted: Sequence[Change], made: Sequence[Change], baseline: Baseline
) -> bool:
    """Ids are listed in rising order, as a list or as `A-7,A-8`, so renaming them reorders them."""
    schema = {}
    for name in {change.table for change in wanted}:
        table = baseline.schema[name]
        lists = {n: replace(c, type="unordered") for n, c in table.columns.items() if c.references}
        if lists:
            schema[name] = replace(table, columns={**table.columns, **lists})
    if not schema:
        return False

    def listed(change: Change) -> Change:
        if change.after is None or change.table not in schema:
            return change
        lists = {
            name: value.split(",")
            for name, column in schema[change.table].columns.items()
            if column.references
            and isinstance(value := change.after.get(name), str)
            and value != (change.before or {}).get(name)
            and _LIST_OF_IDS.fullmatch(value)
        }
        return replace(change, after={**change.after, **lists})

    loose = replace(baseline, schema={**baseline.schema, **schema})
    return not compare(outcome_of([*map(listed, wanted)], loose), loose, [*map(listed, made)])


def _their_diff(effects: Mapping[str, Json]) -> CheckResult:
    reasons = [
        Reason(
            "check",
            f"{item.get('path')}: {item.get('type')}"
            + (f", {item['result']!r} instead of {item['golden']!r}." if "result" in item else "."),
        )
        for item in effects.get("diff") or ()
    ]
    return CheckResult(
        tuple(reasons[:_LISTED]) or (Reason("check", "The hash is not the target's."),)
    )


def _as_hashed(part: Part, change: Change) -> Change:
    name = change.table.removeprefix(part.prefix)
    known = part.schema[name].columns

    def hashed(row: Row | None) -> Row | None:
        if row is None:
            return None
        is_open = name in part.open_tables
        return {key: _sorted(value) for key, value in row.items() if key in known or not is_open}

    return replace(change, before=hashed(change.before), after=hashed(change.after))


def _sorted(value: Json) -> Json:
    if isinstance(value, dict):
        return {key: _sorted(item) for key, item in value.items()}
    if not isinstance(value, list):
        return value
    if all(isinstance(item, str | int | float) for item in value):
        return sorted(value, key=lambda item: (isinstance(item, str), item))
    return [_sorted(item) for item in value]


def _fractions(changes: Sequence[Change], baseline: Baseline) -> dict[str, int]:
    """Our comparison takes 1.0 for 1 and overlooks rounding dust. The hash does neither."""
    count: Counter[str] = Counter()
    for change in changes:
        columns = baseline.schema[change.table].columns
        for row, tally in ((change.after, count.update), (change.before, count.subtract)):
            kept = [v for k, v in (row or {}).items() if not (k in columns and columns[k].ignored)]
            tally(_floats(kept))
    return {number: times for number, times in count.items() if times}


def _floats(value: Json) -> Iterator[str]:
    if isinstance(value, float):
        yield repr(value)
    elif isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _floats(item)
