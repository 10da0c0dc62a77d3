"""What a hash cannot say: which records differ, and which writes nothing looked at."""

from collections import Counter
from collections.abc import Iterator, Sequence

from doneness.core.attempt import Reason
from doneness.core.messages import Json
from doneness.core.records import Change, Schema
from doneness.state import key_of, label, show, table_of
from doneness.suites.tau2.database import as_hashed
from doneness.suites.tau2.environment import USER_TABLES

_ABSENT = object()


def same_state(gold: Sequence[Change], made: Sequence[Change]) -> bool:
    """Whether the original's hashes of the two end states are equal."""
    return [as_hashed(_sides(c)) for c in gold] == [as_hashed(_sides(c)) for c in made]


def same_but_for_order(gold: Sequence[Change], made: Sequence[Change]) -> bool:
    return as_hashed(_sorted([*map(_sides, gold)])) == as_hashed(_sorted([*map(_sides, made)]))


def _sides(change: Change) -> Json:
    return {"table": change.table, "before": change.before, "after": change.after}


def _sorted(value: Json) -> Json:
    if isinstance(value, dict):
        return {name: _sorted(item) for name, item in value.items()}
    return sorted(map(_sorted, value), key=as_hashed) if isinstance(value, list) else value


def differences(gold: Sequence[Change], made: Sequence[Change], schema: Schema) -> Iterator[Reason]:
    """One reason for each field of each record that does not end as the gold actions leave it."""
    wanted, found = (
        {(c.table, key_of(table_of(schema, c.table), c.row)): c for c in changes}
        for changes in (gold, made)
    )
    for place, change in (wanted | found).items():
        should = wanted[place].after if place in wanted else change.before
        actual = found[place].after if place in found else change.before
        table, record = change.table, label(schema, change.table, change.row)
        if should is None and actual is None:
            continue
        if should is None or actual is None:
            was = {"created": "created", "changed": "deleted", "deleted": "deleted"}[change.kind]
            if place in found:
                text = f"{record} was {was}, and should not have been."
                yield Reason("extra", text, table, record, calls=change.calls)
            else:
                yield Reason("missing", f"{record} was not {was}.", table, record)
            continue
        for field in dict.fromkeys([*should, *actual]):
            start, left, right = (
                r.get(field, _ABSENT) for r in (change.before or {}, should, actual)
            )
            if first := next(_differing(field, left, right), None):
                path, expected, got = first[0], _shown(first[1]), _shown(first[2])
                yield Reason(
                    "extra" if left == start else "missing" if right == start else "wrong_value",
                    f"{record}: {path} should be {expected}, but is {got}.",
                    table=table,
                    record=record,
                    field=field,
                    expected=expected,
                    actual=got,
                    calls=change.calls,
                )


def _differing(path: str, left: Json, right: Json) -> Iterator[tuple[str, Json, Json]]:
    if isinstance(left, dict) and isinstance(right, dict):
        for name in dict.fromkeys([*left, *right]):
            yield from _differing(
                f"{path}.{name}", left.get(name, _ABSENT), right.get(name, _ABSENT)
            )
    elif isinstance(left, list) and isinstance(right, list):
        for n in range(max(len(left), len(right))):
            one, other = (side[n] if n < len(side) else _ABSENT for side in (left, right))
            yield from _differing(f"{path}[{n}]", one, other)
    elif repr(left) != repr(right):
        yield path, left, right


def _shown(value: Json) -> str:
    if value is _ABSENT:
        return "absent"
    return repr(value) if isinstance(value, float) else show(value)


def has_collateral(solution: Sequence[Change], made: Sequence[Change], schema: Schema) -> bool:
    """Whether the company's records were written where the solution writes nothing."""
    return bool(_writes(made, schema) - _writes(solution, schema))


def _writes(changes: Sequence[Change], schema: Schema) -> Counter[object]:
    """Changed fields, and new or deleted rows by table alone, since a new id may be random."""
    writes: Counter[object] = Counter()
    for change in changes:
        if change.table.startswith(USER_TABLES):
            continue
        if change.before is None or change.after is None:
            writes[change.table, change.kind] += 1
        else:
            key = key_of(table_of(schema, change.table), change.row)
            moved = (
                name for name, value in change.after.items() if change.before.get(name) != value
            )
            writes.update((change.table, key, name) for name in moved)
    return writes
