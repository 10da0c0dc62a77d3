"""Serialise values to stored JSON and back.

The standard library does this rather than pydantic, because models and backends emit lone
surrogates and non-finite numbers, and those must come back as they went in.
"""

import json
import zlib
from collections.abc import Mapping
from dataclasses import fields, is_dataclass
from functools import cache
from typing import Any

from doneness.core.attempt import Attempt, Reason, Verdict
from doneness.core.messages import Json, Message, ToolCall
from doneness.core.records import Change, Column, Schema, Table
from doneness.core.usage import Usage
from doneness.store.provenance import Party, Provenance
from doneness.store.values import StoredResult


@cache
def _stored_fields(kind: type) -> tuple[str, ...]:
    return tuple(field.name for field in fields(kind) if field.compare)


def _plain(value: Any) -> Json:
    if is_dataclass(value):
        kind: type = type(value)
        return {name: getattr(value, name) for name in _stored_fields(kind)}
    if isinstance(value, Mapping):
        return dict(value)
    raise TypeError(f"a {type(value).__name__} cannot be stored as JSON")


dump = json.JSONEncoder(default=_plain, separators=(",", ":")).encode


def compress(text: str) -> bytes:
    return zlib.compress(text.encode(), 3)


def load_compressed(data: bytes) -> Json:
    return json.loads(zlib.decompress(data))


def dump_body(attempt: Attempt) -> bytes:
    """Serialise the parts of an attempt that its `StoredResult` lacks."""
    names = ("transcript", "changes", "ending_detail", "readings", "undone", "conversation_id")
    return compress(dump({name: getattr(attempt, name) for name in names}))


def load_attempt(result: StoredResult, body: bytes) -> Attempt:
    data = load_compressed(body)
    return Attempt(
        task=result.task,
        index=result.index,
        verdict=result.verdict,
        transcript=tuple(_message(message) for message in data["transcript"]),
        changes=_changes(data["changes"]),
        undone=_changes(data.get("undone", ())),
        ending=result.ending,
        ending_detail=data["ending_detail"],
        readings=data["readings"],
        conversation_id=data.get("conversation_id"),
        usage=result.usage,
        seconds=result.seconds,
    )


def load_verdict(text: str) -> Verdict:
    data = _with_tuples(
        {"rubrics_met": ()} | json.loads(text), "flags", "false_claims", "rubrics_met"
    )
    data["reasons"] = tuple(Reason(**_with_tuples(reason, "calls")) for reason in data["reasons"])
    return Verdict(**data)


def load_usage(text: str) -> dict[str, Usage]:
    return {role: Usage(**usage) for role, usage in json.loads(text).items()}


def load_schema(data: Json) -> Schema:
    schema = {}
    for name, table in data.items():
        table["columns"] = {key: Column(**column) for key, column in table["columns"].items()}
        schema[name] = Table(**_with_tuples(table, "key"))
    return schema


def load_provenance(text: str) -> Provenance:
    data = json.loads(text)
    for role in ("agent", "user", "judge"):
        data[role] = data[role] and Party(**data[role])
    return Provenance(**data)


def _changes(data: Json) -> tuple[Change, ...]:
    return tuple(Change(**_with_tuples(change, "calls")) for change in data)


def _message(data: Json) -> Message:
    data["calls"] = tuple(ToolCall(**call) for call in data["calls"])
    data["actions"] = tuple(map(_message, data.get("actions", ())))
    return Message(**_with_tuples(data, "notes"))


def _with_tuples(data: dict[str, Json], *names: str) -> dict[str, Json]:
    for name in names:
        if data[name] is not None:
            data[name] = tuple(data[name])
    return data
