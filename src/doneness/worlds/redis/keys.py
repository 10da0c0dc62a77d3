"""Redis keys as rows, and rows as the commands that make their keys."""

import re
from collections.abc import Iterable, Iterator, Sequence
from decimal import Decimal
from fnmatch import fnmatchcase
from typing import Any

from doneness.core.messages import Json
from doneness.core.names import unknown
from doneness.core.records import Column, Row, Table
from doneness.state import as_document
from doneness.worlds.seeds import as_json

KEYS = Table(
    {
        "key": Column("text"),
        "type": Column("text", default="string"),
        "value": Column("json"),
        "expires": Column("boolean", default=False),
        "expiry_moved": Column("text"),
        "db": Column("number", default=0),
    },
    key=("key", "db"),
)
_TYPES = ("string", "hash", "list", "set", "zset", "stream")
# A script, so that all keys are read at one moment.
READ_KEYS = """
local reads = {
    string = {'GET'}, hash = {'HGETALL'}, list = {'LRANGE', 0, -1}, set = {'SMEMBERS'},
    zset = {'ZRANGE', 0, -1, 'WITHSCORES'}, stream = {'XRANGE', '-', '+'},
}
local found = {}
for db = 0, 15 do
    redis.call('SELECT', db)
    for _, key in ipairs(redis.call('KEYS', '*')) do
        local kind = redis.call('TYPE', key).ok
        local read = reads[kind] or {'DUMP'}
        local value = redis.call(read[1], key, unpack(read, 2))
        found[#found + 1] = {db, key, kind, redis.call('PEXPIRETIME', key), value}
    end
end
return found
"""
_NUMBER = re.compile(r"(?:0|-?[1-9]\d{0,99})|-?(?:0|[1-9]\d*)\.\d+", re.ASCII)


def rows_in(reply: Iterable[Any], exclude: Sequence[str]) -> Iterator[tuple[Row, int]]:
    """Each key that `READ_KEYS` found, with the Unix millisecond at which it expires, or -1."""
    for db, key, kind, deadline, value in reply:
        name, kind = _text(key), kind.decode()
        if not any(fnmatchcase(name, glob) for glob in exclude):
            row = {"key": name, "type": kind, "value": _value(kind, value)}
            yield row | {"expires": deadline >= 0, "expiry_moved": None, "db": db}, deadline


def _value(kind: str, reply: Any) -> Json:
    match kind:
        case "string":
            return _scalar(reply)
        case "hash" | "zset":
            pairs = sorted(zip(reply[::2], reply[1::2], strict=True))
            return {_text(name): _scalar(item) for name, item in pairs}
        case "list" | "set":
            return [_scalar(item) for item in (sorted(reply) if kind == "set" else reply)]
        case "stream":  # An entry's id is the time.
            return [_value("hash", fields) for _, fields in reply]
    return reply and reply.hex()


def _text(data: bytes) -> str:
    return data.decode(errors="backslashreplace")


def _scalar(data: bytes) -> Json:
    """Redis has only strings. One that spells a number or a JSON document is read as that."""
    text = _text(data)
    if not _NUMBER.fullmatch(text):
        return as_document(text)
    if "." not in text:
        return int(text)
    return float(text) if Decimal(repr(float(text))) == Decimal(text) else text


def commands_for(row: Row) -> list[tuple[Any, ...]]:
    """The commands that replace the row's key. Raises `ValueError`."""
    for name in row.keys() - {"key", "type", "value", "expires", "db"}:
        raise ValueError(
            f"a key is given whole, as key, type, value, expires and db, without {name!r}"
        )
    if row.get("key") is None or row.get("value") is None:
        raise ValueError("a row needs a key and a value")
    key, value, kind = str(row["key"]), row["value"], row.get("type", "string")
    made: list[tuple[Any, ...]]
    match kind, as_document(value):
        case "string", _:
            made = [("SET", key, _stored(value))]
        case "hash", dict(fields):
            made = [("HSET", key, name, _stored(item)) for name, item in fields.items()]
        case "zset", dict(scores):
            made = [("ZADD", key, _stored(score), name) for name, score in scores.items()]
        case "list" | "set", list(items):
            made = [("RPUSH" if kind == "list" else "SADD", key, _stored(item)) for item in items]
        case "stream", list(entries) if all(isinstance(entry, dict) for entry in entries):
            flat = ((_stored(part) for pair in e.items() for part in pair) for e in entries)
            made = [("XADD", key, "*", *each) for each in flat]
        case _ if kind in _TYPES:
            shape = "a mapping" if kind in ("hash", "zset") else "a list"
            raise ValueError(f"the value of a {kind} is {shape}")
        case _:
            raise ValueError(unknown("type", str(kind), _TYPES))
    expiry = [("EXPIRE", key, 24 * 3600)] if row.get("expires") else []
    return [("SELECT", row.get("db", 0)), ("DEL", key), *made, *expiry]


def _stored(value: Json) -> str:
    return value if isinstance(value, str) else as_json(value)
