"""Tables and hashes, with the names by which Doneness knows a SandboxToolsSystem server."""

import hashlib
import json
from typing import Annotated

from pydantic import BaseModel


class UnstableField:
    pass


class Record(BaseModel):
    id: str

    def get_id(self):
        return self.id


class Book(Record):
    status: str = "on shelf"
    offer_ends: str = "2024-12-31"


class Loan(Record):
    book_id: str
    fee: int | float = 0
    remark: Annotated[str, UnstableField()] = ""


class Slip(Record):
    loan_ids: str


class Database:
    def __init__(self):
        self._model_cls_to_stem = {Book: "books", Loan: "loans", Slip: "slips"}
        self._store = {Book: [Book(id="B1"), Book(id="B2")], Loan: [], Slip: []}

    def get_all(self, model):
        return list(self._store[model])

    def update(self, row):
        others = [other for other in self._store[type(row)] if other.id != row.id]
        self._store[type(row)] = sorted([*others, row], key=Record.get_id)

    def to_state_dict(self):
        tables = self._model_cls_to_stem.items()
        return {name: [row.model_dump() for row in self.get_all(model)] for model, name in tables}


def get_stable_database_state(db, exclude_unstable_fields=True):
    return {
        name: [row.model_dump(exclude={"remark"}) for row in db.get_all(model)]
        for model, name in db._model_cls_to_stem.items()
    }


def calculate_database_hash(db):
    return hashlib.sha256(json.dumps(get_stable_database_state(db)).encode()).hexdigest()


def calculate_deep_diff(result, golden):
    differing = [name for name in sorted(golden) if repr(result[name]) != repr(golden[name])]
    return [{"path": name, "type": "value mismatch"} for name in differing]
