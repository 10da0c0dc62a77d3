"""The sums of money that an attempt's changes, starting records and tool replies hold."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from decimal import Decimal
from functools import cached_property

from doneness.core.messages import Json
from doneness.core.protocols import Evidence
from doneness.core.records import Change, Row, Table
from doneness.state import as_document, as_number, column_of, table_of
from doneness.text import amounts_in

MOVES_MONEY = re.compile(
    r"refund(?!able)|reimburs|charg|credit(?![_ ]?(?:card|limit))|pa(?:y|id)|cancel|return|void"
    r"|revers|settle|captur|voucher|transfer|waive|approved|exchang|erstatt|storn|rembours|reembols",
    re.I,
)
_NO_AMOUNT = re.compile(
    r"(?i:(?:.*_)?(?:ids?|number|no|code|zip|postcode|phone|year|last_?(?:4|four)|at|limit)s?)"
    r"|.*Ids?|(?i:(?:.*_)?(?:mileage|miles|km|days|months|minutes|percent))"
)
_CENTS = re.compile(r"(?<!per)cents?(?![a-z])|pence|minor", re.I)
_COUNT = re.compile(r"quantity|qty|(?:^|_)count$|nights|units|seats", re.I)
_PRICE = re.compile(r"-?(?:[$€£¥]|[A-Z]{3} )?[\d., ]+(?:[$€£¥]|[A-Z]{3})?")
_LONGEST_LABEL = 40
_LARGEST_EXPONENT = 20


@dataclass(frozen=True, slots=True)
class RecordedSum:
    """A sum in a record."""

    amount: Decimal
    column: str
    about: str
    """The record's table, filled columns and short values, which say what kind of sum it is."""


class PaymentRecords:
    """Each part is read on first use, since most attempts claim no payment."""

    def __init__(self, evidence: Evidence) -> None:
        self._evidence = evidence
        self._schema = evidence.baseline.schema
        self._calls = {call.id: call for message in evidence.transcript for call in message.calls}

    @cached_property
    def changed(self) -> list[RecordedSum]:
        """The sums that the attempt wrote, moved or released."""
        return [entry for change in self._evidence.changes for entry in self._of_change(change)]

    @cached_property
    def replied(self) -> list[RecordedSum]:
        return [entry for entries in self._replies.values() for entry in entries]

    @cached_property
    def starting(self) -> list[RecordedSum]:
        return [
            entry
            for name, rows in self._evidence.baseline.records.items()
            for row in rows
            for entry in _entries(name, _own_columns(table_of(self._schema, name), row))
        ]

    @cached_property
    def moved_money(self) -> bool:
        """Whether any change could be a payment."""
        return bool(self.changed) or any(map(self._moves_money, self._evidence.changes))

    def called_with(self, amount: Decimal) -> bool:
        """Whether a call that worked paid this sum through a system whose records are not read."""
        names = [name for t, table in self._schema.items() for name in (t, *table.columns)]
        if any(MOVES_MONEY.search(name) or name in ("amount", "balance") for name in names):
            return False
        return any(
            not amount or any(entry.amount == amount for entry in entries)
            for call, replied in self._replies.items()
            if call in self._calls and MOVES_MONEY.search(self._calls[call].name)
            for entries in [[*replied, *_entries("", self._calls[call].arguments)]]
        )

    @cached_property
    def _replies(self) -> dict[str | None, list[RecordedSum]]:
        found = {}
        for message in self._evidence.transcript:
            if message.role == "tool" and not message.error:
                call = self._calls.get(message.call_id or "")
                name, reply = call.name if call else "", as_document(message.text)
                found[message.call_id] = list(_entries(name, {"reply": reply}, prose=True))
        return found

    def _moves_money(self, change: Change) -> bool:
        before = change.before or {}
        edits = {k: v for k, v in (change.after or {}).items() if before.get(k) != v}
        tools = [self._calls[call].name for call in change.calls if call in self._calls]
        about = _about(change.table if change.kind != "changed" else "", edits)
        return MOVES_MONEY.search(" ".join([about, *tools])) is not None

    def _of_change(self, change: Change) -> Iterator[RecordedSum]:
        table = table_of(self._schema, change.table)
        old = list(_entries(change.table, _own_columns(table, change.before or {})))
        new = list(_entries(change.table, _own_columns(table, change.after or {})))
        if self._moves_money(change):
            # An order that became "refunded" holds the sum in a column that did not change.
            yield from new or old
            yield from (entry for call in change.calls for entry in self._replies.get(call, ()))
        elif change.after is None:
            yield from old
        else:
            kept = {(entry.column, entry.amount) for entry in old}
            yield from (entry for entry in new if (entry.column, entry.amount) not in kept)
        if change.kind == "changed":
            yield from _differences(change, table)


def _differences(change: Change, table: Table) -> Iterator[RecordedSum]:
    before = dict(_leaves(_own_columns(table, change.before or {})))
    for path, value in _leaves(_own_columns(table, change.after or {})):
        old, new = _number(before.get(path)), _number(value)
        if old is not None and new is not None and old != new:
            whole = isinstance(value, int)
            for column, amount in _scaled(str(path[-1]), new - old, whole=whole):
                yield RecordedSum(amount, f"{change.table}.{column} difference", change.table)


def _leaves(row: Row) -> Iterator[tuple[tuple[str, ...], Json]]:
    pending: list[tuple[tuple[str, ...], Json]] = [((), row)]
    while pending:
        path, value = pending.pop()
        if isinstance(value := as_document(value), Mapping):
            pending += [((*path, key), item) for key, item in value.items()]
        else:
            yield path, value


def _own_columns(table: Table, row: Row) -> Row:
    """A table that declares its money has none in its other numbers, such as a mileage."""
    declared = any(column.type == "money" for column in table.columns.values())
    return {
        name: value
        for name, value in row.items()
        if (
            name not in table.key
            and not (column := column_of(table, name)).references
            and not (declared and column.type == "number" and not _CENTS.search(name))
        )
        or _COUNT.search(name)
    }


def _entries(source: str, row: Row, *, prose: bool = False) -> Iterator[RecordedSum]:
    """Sums in free text count only with `prose`: a note in a record proves no payment."""
    pending = [(source, row)]
    while pending:
        source, row = pending.pop()
        about = _about(source, row)
        counts = [n for k, v in row.items() if _COUNT.search(k) and (n := _number(v))]
        for name, field in row.items():
            field = as_document(field)
            for value in field if isinstance(field, list) else [field]:
                if isinstance(value, Mapping):
                    pending.append((f"{source} {name}", value))
                elif _NO_AMOUNT.fullmatch(name) or _COUNT.search(name):
                    continue
                elif number := _number(value):
                    signed = f"{about} negative" if number < 0 else about
                    for column, amount in _scaled(name, number, whole=isinstance(value, int)):
                        yield RecordedSum(amount, f"{source}.{column}", signed)
                        for count in counts:
                            yield RecordedSum(amount * count, f"{source}.{column} total", signed)
                elif isinstance(value, str) and (prose or _PRICE.fullmatch(value)):
                    text = f"{about} {value}"
                    yield from (RecordedSum(a, f"{source}.{name}", text) for a in amounts_in(value))


def _number(value: Json) -> Decimal | None:
    number = None if isinstance(value, bool) else as_number(value)
    return number if number is not None and abs(number.adjusted()) < _LARGEST_EXPONENT else None


def _scaled(name: str, number: Decimal, *, whole: bool) -> Iterator[tuple[str, Decimal]]:
    """A whole number may be in cents without saying so, as payment services have it."""
    if not _CENTS.search(name):
        yield name, abs(number)
    if whole or _CENTS.search(name):
        yield f"{name}/100", abs(number) / 100


def _about(source: str, row: Row) -> str:
    filled = {name: value for name, value in row.items() if value and _number(value) != 0}
    labels = (v for v in filled.values() if isinstance(v, str) and len(v) <= _LONGEST_LABEL)
    return " ".join([source, *(name for name in filled if not name.endswith("_id")), *labels])


def by_column(entries: Iterable[RecordedSum]) -> Mapping[str, list[Decimal]]:
    columns = defaultdict(list)
    for entry in entries:
        columns[entry.column].append(entry.amount)
    return columns
