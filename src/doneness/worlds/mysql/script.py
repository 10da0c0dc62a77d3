"""Splits a SQL script as the mysql client would, and points its statements at our database."""

import codecs
import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from pathlib import Path

from doneness.core.errors import InputError
from doneness.system import read_text

_FLAGS = re.DOTALL | re.IGNORECASE
_STRING = r"""'(?:[^'\\]++|\\.)*+'|"(?:[^"\\]++|\\.)*+\""""
# A comment that starts with /*! or /*M! holds SQL, which servers from some version on run.
_COMMENT = r"(?:--(?=\s|\Z)|#)[^\n]*|/\*(?!M?!).*?\*/"
_NAME = r"(?:`(?:[^`]|``)+`|[\w$]+)"
_BLANK = re.compile(rf"(?:\s+|--[^\n]*|{_COMMENT}|/\*M?!999999\\-.*?\*/)*+", _FLAGS)
_DELIMITER = re.compile(r"DELIMITER[ \t]+(\S+)[^\n]*", _FLAGS)
_MARKS = re.compile(rf"{_COMMENT}|/\*M?!\d*|\*/", _FLAGS)
_ACCOUNT = rf"(?:{_STRING}|`[^`]*`|[\w$.%-]+)"
_DEFINER = re.compile(rf"\bDEFINER\s*=\s*{_ACCOUNT}(?:\(\)|@{_ACCOUNT})?", _FLAGS)
_QUALIFIED = re.compile(
    rf"{_STRING}|{_COMMENT}|(?P<first>{_NAME})(?:\.(?P<second>{_NAME})(?:\.{_NAME})?)?", _FLAGS
)
_TABLE = re.compile(rf"\bCREATE\s+TABLE\s+(?:IF\s+NOT\s+EXISTS\s+)?(?:{_NAME}\.)?({_NAME})", _FLAGS)
_DUMPED = re.compile(r"^-- Host: .*Database: (\S+)$", re.MULTILINE)
_ON_DATABASE = re.compile(
    r"(?:(?P<verb>CREATE(?: OR REPLACE)?|DROP|ALTER) (?:DATABASE|SCHEMA)(?: IF(?: NOT)? EXISTS)?"
    rf"|USE) ?(?P<name>{_NAME})(?P<options>.*)",
    _FLAGS,
)
# A copy has no use for the original's accounts or replication, and an event writes unasked.
_SKIPPED = re.compile(
    r"(?:CREATE(?: OR REPLACE)?|ALTER|DROP) (?:USER|ROLE|EVENT)\b|GRANT\b|REVOKE\b|FLUSH\b"
    r"|CHANGE (?:MASTER|REPLICATION)\b|SET (?:@@)?GLOBAL[ .]gtid_"
    r"|SET (?:@@SESSION\.)?SQL_LOG_BIN\b",
    _FLAGS,
)
_STORED = re.compile(
    rf"CREATE(?: OR REPLACE)? (?P<kind>TRIGGER|FUNCTION)(?: IF NOT EXISTS)? "
    rf"(?:(?P<database>{_NAME}) ?\. ?)?{_NAME}",
    _FLAGS,
)
_HEAD = 2000


@dataclass(frozen=True, slots=True)
class MysqlStatement:
    text: str
    line: int
    privileged: bool = False
    """It makes a trigger or a function, which takes an administrator if a binary log is on."""


class ScriptReader:
    """Reads the seeds of the database `ours`, which stands in for the one that they name."""

    def __init__(self, ours: str) -> None:
        self._ours = ours
        self._theirs: str | None = None
        self._tables: set[str] = set()

    def statements(self, path: Path) -> Iterator[MysqlStatement]:
        script = _text_of(path)
        self._tables |= {_unquoted(name) for name in _TABLE.findall(script)}
        dumped = _DUMPED.search(script, 0, _HEAD)
        for text, line in _split(script):
            place, head = f"{path}:{line}", _head(text)
            if _SKIPPED.match(head):
                continue
            if found := _ON_DATABASE.match(head):
                self._name(_unquoted(found["name"]), place)
                if found["verb"] and (options := found["options"].strip()):
                    yield MysqlStatement(f"ALTER DATABASE {self._ours} {options}", line)
                continue
            if head[:6].upper() in ("CREATE", "ALTER "):
                text = with_definer(text, "")
            if theirs := self._theirs or (dumped and dumped[1]):
                text = renamed(text, theirs, self._ours, self._tables)
            stored = _STORED.match(_head(text))
            ours = stored and _unquoted(stored["database"] or self._ours) == self._ours
            yield MysqlStatement(text, line, privileged=bool(ours))

    def _name(self, name: str, place: str) -> None:
        if self._theirs not in (None, name):
            cause = f"the seeds name two databases, {self._theirs} and {name}; a world has one"
            raise InputError(cause, place)
        self._theirs = name


def with_definer(statement: str, account: str) -> str:
    """The statement with its DEFINER clause replaced, or taken out if `account` is empty."""
    head = _DEFINER.sub(lambda _: account and f"DEFINER={account}", statement[:_HEAD], count=1)
    return head + statement[_HEAD:]


def defined_by(statement: str, account: str) -> str:
    """A CREATE TRIGGER or CREATE FUNCTION that has no DEFINER clause, with one."""

    def insert(token: re.Match[str]) -> str:
        nonlocal account
        if not (token["kind"] and account):
            return token[0]
        clause, account = f"DEFINER={account} ", ""
        return clause + token[0]

    return re.sub(rf"{_COMMENT}|(?P<kind>TRIGGER|FUNCTION)\b", insert, statement, flags=_FLAGS)


def renamed(statement: str, old: str, new: str, tables: Collection[str]) -> str:
    """With `old.table` as `new.table`. The columns of a table named `old` are left alone."""

    def rename(token: re.Match[str]) -> str:
        if not token["second"] or _unquoted(token["first"]) != old:
            return token[0]
        is_call = statement.startswith("(", token.end())
        if old in tables and not is_call and _unquoted(token["second"]) not in tables:
            return token[0]
        return f"`{new}`{token[0][len(token['first']) :]}"

    named = f"{old}." in statement or f"{old}`." in statement
    return _QUALIFIED.sub(rename, statement) if named else statement


def _unquoted(name: str) -> str:
    return name[1:-1].replace("``", "`") if name.startswith("`") else name


def _head(statement: str) -> str:
    """Its first words, with single spaces, and without comment marks or a DEFINER clause."""
    return " ".join(_DEFINER.sub("", _MARKS.sub(" ", statement[:_HEAD]), count=1).split())


def _text_of(path: Path) -> str:
    """A dump holds its blobs as raw bytes, which are kept as lone surrogates."""
    try:
        data = path.read_bytes()
    except OSError as error:
        raise InputError(f"cannot read it: {error.strerror}", str(path)) from None
    if b"SET NAMES" not in data[: 2 * _HEAD]:  # Then the server takes it for UTF-8.
        try:
            return read_text(path)
        except InputError as error:
            raise InputError(f"{error}, or if it holds blobs, dump it with --hex-blob") from None
    text = data.removeprefix(codecs.BOM_UTF8).decode(errors="surrogateescape")
    return text.replace("\r\n", "\n").replace("\r", "\n")


def _split(script: str) -> Iterator[tuple[str, int]]:
    """Each statement, with the line on which it starts."""
    position, counted, line, delimiter = 0, 0, 1, ";"
    while (start := _BLANK.match(script, position).end()) < len(script):  # type: ignore[union-attr]
        line, counted = line + script.count("\n", counted, start), start
        if command := _DELIMITER.match(script, start):
            position, delimiter = command.end(), command[1]
            continue
        end = re.escape(delimiter)
        plain = rf"[^'\"`#/\-{re.escape(delimiter[0])}]++"
        body = re.compile(rf"(?:{plain}|(?!{end})(?:{_STRING}|`[^`]*`|{_COMMENT}|.))*+", re.DOTALL)
        stop = body.match(script, start).end()  # type: ignore[union-attr]
        position = stop + len(delimiter)
        if stop > start:
            yield script[start:stop], line
