"""Hash indexes, which find the rows that may fit an expectation without a scan."""

from collections.abc import Hashable, Mapping, Sequence

from doneness.core.messages import Json
from doneness.core.records import Baseline, Row, Table
from doneness.core.target import Expected, Fields, Joined, OneOf, Ref, Unordered
from doneness.state.matching import UNBOUND, Bound, fits
from doneness.state.snapshots import table_of
from doneness.state.values import canonical, column_of

_SCANS_BEFORE_INDEXING = 8


class RowIndex:
    """The rows of one table, by position. Each index is built on first use."""

    def __init__(self, table: Table, rows: Mapping[int, Row]) -> None:
        self._table, self.rows = table, rows
        self._indexes: dict[tuple[str, ...], dict[Hashable, list[int]]] = {}

    def candidates(self, fields: Fields, bound: Bound = UNBOUND) -> Sequence[int]:
        """All rows that fit, in order, and perhaps others."""
        plain = {k: v for k, v in fields.items() if v is None or isinstance(v, str | int | float)}
        found = [self._with(plain)]
        for name, expected in fields.items():
            if isinstance(expected, Ref) and expected in bound:
                found.append(self.pointing_to(name, bound[expected]))
            elif isinstance(expected, Joined):
                parts = [p if isinstance(p, str) else bound.get(p, p) for p in expected.parts]
                if not any(isinstance(part, Ref) for part in parts):
                    found.append(self._with({name: "".join(map(str, parts))}))
        return min(found, key=len)

    def pointing_to(self, column: str, value: Json) -> Sequence[int]:
        """The rows whose column holds this id, as it is or as text."""
        as_is, as_text = self._with({column: value}), self._with({column: str(value)})
        return as_is if as_is is as_text or not as_text else sorted({*as_is, *as_text})

    def _with(self, values: Row) -> Sequence[int]:
        columns = tuple(values)
        if columns not in self._indexes:
            index = self._indexes[columns] = {}
            for number, row in self.rows.items():
                index.setdefault(self._key(columns, row), []).append(number)
        return self._indexes[columns].get(self._key(columns, values), ())

    def _key(self, columns: Sequence[str], row: Row) -> Hashable:
        return tuple(canonical(row.get(c), column_of(self._table, c).type) for c in columns)


class StartingRows:
    """Selects starting rows. A few selections cost less as scans than an index would."""

    def __init__(self, baseline: Baseline) -> None:
        self._baseline = baseline
        self._scans: dict[str, int] = {}
        self._indexes: dict[str, RowIndex] = {}

    def selected(self, table: str, where: Fields) -> list[Row]:
        shape = table_of(self._baseline.schema, table)
        rows = self._baseline.records.get(table, ())
        self._scans[table] = self._scans.get(table, 0) + 1
        if self._scans[table] > _SCANS_BEFORE_INDEXING:
            if table not in self._indexes:
                self._indexes[table] = RowIndex(shape, dict(enumerate(rows)))
            rows = [rows[number] for number in self._indexes[table].candidates(where)]
        for name, value in where.items():
            # Values of one plain type need no conversion to be told apart.
            if (type(value), column_of(shape, name).type) in ((int, "number"), (str, "text")):
                kind = type(value)
                rows = [r for r in rows if (v := r.get(name)) == value or type(v) is not kind]
        return [row for row in rows if fits(where, row, shape)]


def signature(expected: Expected, bound: Bound = UNBOUND) -> Hashable:
    """A key that two expectations share only if the same values fit both."""
    match expected:
        case Ref():
            return (Ref, repr(bound[expected]) if expected in bound else None)
        case OneOf(inner) | Unordered(inner) | Joined(inner) | (list() | tuple() as inner):
            return (type(expected).__name__, tuple(signature(item, bound) for item in inner))
        case Mapping():
            return (dict, tuple((key, signature(item, bound)) for key, item in expected.items()))
    return repr(expected), getattr(expected, "phrase", None)
