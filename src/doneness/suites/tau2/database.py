"""A pydantic database as tables of rows: cheap private copies, and what changed in one.

Rows are compared as the text that the original hashes, so 1 differs from 1.0 and order counts.
"""

import copy
import json
import pickle
from collections.abc import Iterator, Mapping, MutableMapping, ValuesView
from dataclasses import dataclass
from typing import Any

from pydantic import BaseModel

from doneness.core.messages import Json
from doneness.core.records import Baseline, Change, Column, Row, Table

as_hashed = json.JSONEncoder(sort_keys=True, default=str).encode
_KEY = "key"


class _CopiedOnAccess(MutableMapping[str, Any]):
    """A large table whose records are shared until they are looked up."""

    def __init__(self, shared: Mapping[str, Any]) -> None:
        self._records = dict(shared)
        self.touched: set[str] = set()
        self.read_only = False

    def __getitem__(self, key: str) -> Any:
        record = self._records[key]
        if key not in self.touched:
            self[key] = record = pickle.loads(pickle.dumps(record))
        return record

    def __setitem__(self, key: str, record: Any) -> None:
        self._records[key] = record
        self.touched.add(key)

    def __delitem__(self, key: str) -> None:
        del self._records[key]
        self.touched.add(key)

    def __contains__(self, key: object) -> bool:
        return key in self._records

    def __iter__(self) -> Iterator[str]:
        return iter(self._records)

    def __len__(self) -> int:
        return len(self._records)

    def values(self) -> ValuesView[Any]:
        """A search by a tool that declares no writes copies nothing."""
        return self._records.values() if self.read_only else super().values()

    def items(self) -> Any:
        return self._records.items() if self.read_only else super().items()


@dataclass(frozen=True, slots=True)
class _StartingTable:
    name: str
    key: str
    texts: Mapping[Any, str]
    """Each record as it is hashed, by its key or its position."""
    rows: Mapping[Any, Row]


class Snapshot:
    """The state of one database, which nobody alters from here on."""

    def __init__(self, database: BaseModel, prefix: str = "") -> None:
        self._database = database
        self._large = {name: value for name, value in database if _holds_models(value)}
        self._small = {n: pickle.dumps(value) for n, value in database if n not in self._large}
        # Equal pickles prove a table unchanged, far sooner than its records' texts would.
        self._unchanged = {n: pickle.dumps(pickle.loads(data)) for n, data in self._small.items()}
        self._tables: dict[str, _StartingTable] = {}
        for name, dumped in database.model_dump(warnings=False).items():
            records = _records(getattr(database, name), dumped)
            texts = {at: as_hashed(record) for at, record in records.items()}
            key = _key_column(records)
            rows = {at: _row(json.loads(text), key, at) for at, text in texts.items()}
            self._tables[name] = _StartingTable(prefix + name, key, texts, rows)
        self.baseline = Baseline(
            {table.name: _schema(table) for table in self._tables.values()},
            {table.name: tuple(table.rows.values()) for table in self._tables.values()},
        )

    @property
    def has_large_tables(self) -> bool:
        return bool(self._large)

    def private_copy(self, *, plain: bool = False) -> BaseModel:
        """Only a `plain` copy can be serialised, and it takes as long as the database is large."""
        if plain:
            return copy.deepcopy(self._database)
        large = {name: _CopiedOnAccess(records) for name, records in self._large.items()}
        small = {name: pickle.loads(data) for name, data in self._small.items()}
        return self._database.model_copy(update=small | large)

    def changes(self, database: BaseModel) -> Iterator[Change]:
        """In an order that depends only on the end state."""
        for name, table in self._tables.items():
            value = getattr(database, name)
            if name in self._large:
                places = (
                    value.touched if isinstance(value, _CopiedOnAccess) else {*table.texts, *value}
                )
                texts = {
                    at: as_hashed(value[at].model_dump(warnings=False))
                    for at in places
                    if at in value
                }
            elif pickle.dumps(value) != self._unchanged[name]:
                dumped = database.model_dump(include={name}, warnings=False)[name]
                texts = {at: as_hashed(one) for at, one in _records(value, dumped).items()}
                places = {*table.texts, *texts}
            else:
                continue
            for at in sorted(places, key=lambda at: (isinstance(at, str), at)):
                if (text := texts.get(at)) != table.texts.get(at):
                    after = None if text is None else _row(json.loads(text), table.key, at)
                    yield Change(table.name, table.rows.get(at), after)


def set_read_only(database: BaseModel, read_only: bool) -> None:
    for value in vars(database).values():
        if isinstance(value, _CopiedOnAccess):
            value.read_only = read_only


def _holds_models(value: object) -> bool:
    return isinstance(value, dict) and isinstance(next(iter(value.values()), None), BaseModel)


def _records(value: object, dumped: Json) -> dict[Any, Json]:
    """A field is a mapping of records, a list of them, a model with `data`, or one record."""
    if isinstance(value, BaseModel):
        dumped = dumped["data"] if isinstance(dumped.get("data"), dict) else [dumped]
    elif not isinstance(dumped, dict | list):
        dumped = [dumped]
    return dumped if isinstance(dumped, dict) else dict(enumerate(dumped))


def _key_column(records: Mapping[Any, Json]) -> str:
    """The field that repeats each record's key or, in a list, an id that tells them apart."""
    if records and all(isinstance(record, dict) for record in records.values()):
        for name in next(iter(records.values())):
            values = [record.get(name) for record in records.values()]
            is_id = name.endswith("_id") and len({*map(str, values)}) == len(values)
            if is_id if 0 in records else values == list(records):
                return str(name)
    return _KEY


def _row(record: Json, key: str, at: Any) -> Row:
    row = record if isinstance(record, dict) else {"value": record}
    is_named = key != _KEY and (isinstance(at, int) or row.get(key) == at)
    return row if is_named else {_KEY: at, **row}


def _schema(table: _StartingTable) -> Table:
    nested = {table.key: False}
    for row in table.rows.values():
        for name, value in row.items():
            nested[name] = nested.get(name, False) or isinstance(value, dict | list)
    columns = {name: Column("json" if is_nested else "any") for name, is_nested in nested.items()}
    return Table(columns, key=(table.key,))
