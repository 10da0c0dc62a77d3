"""Watching the database of a benchmark server, at the least cost to a forked process.

Even reading an object makes a forked process copy its page, so tables that the server never
asked for are left alone.
"""

import json
import sys
from collections import UserDict
from collections.abc import Callable
from types import SimpleNamespace
from typing import Any

from pydantic import TypeAdapter

from doneness.core.messages import Json


class _Store(UserDict[Any, Any]):
    """Takes the place of the database's own mapping from a model to its rows."""

    writes = 0

    def __init__(self, rows: dict[Any, Any], about_to_use: Callable[[Any], None]) -> None:
        self.data = rows
        self._about_to_use = about_to_use

    def __getitem__(self, model: Any) -> Any:
        self._about_to_use(model)
        return self.data[model]

    def __setitem__(self, model: Any, rows: Any) -> None:
        self._about_to_use(model)
        self.writes += 1
        self.data[model] = rows

    def __delitem__(self, model: Any) -> None:
        self[model] = []


def _held_elsewhere(tables: list[list[Any]]) -> bool:
    counts = [[sys.getrefcount(row) for row in rows] for rows in [[object()], *tables]]
    return any(count > counts[0][0] for table in counts for count in table)


class Tables:
    def __init__(self, db: Any, normalise: Callable[..., Json]) -> None:
        """`normalise` is the server's function from a database to the state that it hashes."""
        self._db, self._normalise = db, normalise
        self.names: dict[Any, str] = dict(db._model_cls_to_stem)
        self._rows: dict[Any, Any] = db._store
        self._adapters = {model: TypeAdapter(list[model]) for model in self.names}  # type: ignore[valid-type]
        self._shipped = {model: self._dump(model) for model in self.names}
        self._shipped_stable = json.loads(json.dumps(normalise(db)))
        # A row that the server holds on to could be edited without a look at the store.
        self._watch_all = _held_elsewhere(list(self._rows.values()))
        self._ever_used: set[Any] = set()
        self._start: dict[Any, bytes] = {}
        self._marked = False
        db._store = self._store = _Store(self._rows, self._about_to_use)

    def _dump(self, model: Any, rows: Any = None) -> bytes:
        """Tools can edit a row in place, so only its content tells whether a table has changed."""
        rows = self._rows.get(model, []) if rows is None else rows
        return self._adapters[model].dump_json(rows, warnings=False)

    def _about_to_use(self, model: Any) -> None:
        if self._marked and model not in self._start and model in self.names:
            self._start[model] = self._shipped[model]
        self._ever_used.add(model)

    @property
    def writes(self) -> int:
        return self._store.writes

    def mark(self) -> None:
        """Take the present records as the start."""
        if self._watch_all:
            self._ever_used.update(self.names)
        self._start = {model: self._dump(model) for model in self.names if model in self._ever_used}
        self._marked = True

    def moved(self) -> Json:
        """The rows of each table that is not as it was at the start."""
        return {
            name: [row.model_dump(mode="json") for row in self._rows.get(model, ())]
            for model, name in self.names.items()
            if model in self._start and self._dump(model) != self._start[model]
        }

    def stable_table(self, db: Any, model: Any) -> Json:
        name = self.names[model]
        unused = db is self._db and model not in self._ever_used
        if unused or self._dump(model, db.get_all(model)) == self._shipped[model]:
            return self._shipped_stable[name]
        only = SimpleNamespace(_model_cls_to_stem={model: name}, get_all=db.get_all)
        return self._normalise(only)[name]

    def stable(self, db: Any, exclude_unstable_fields: bool = True) -> Json:
        """What the server's own function gives, which is asked only about tables that changed."""
        if not exclude_unstable_fields or db._model_cls_to_stem != self.names:
            return self._normalise(db, exclude_unstable_fields)
        return {name: self.stable_table(db, model) for model, name in self.names.items()}
