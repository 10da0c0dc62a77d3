"""Splits a SQL script as psql would, so that the output of pg_dump is a seed as it stands."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from doneness.core.errors import InputError
from doneness.system import read_text
from doneness.worlds.seeds import is_postgres_archive

_TOKEN = re.compile(
    r"""(?<!\w)E'(?:[^'\\]+|\\.|'')*+'|'[^']*'|"[^"]*"|--[^\n]*|/\*"""
    r"|(?<![\w$])(?P<tag>\$(?:[^\W\d]\w*)?\$).*?(?P=tag)|[;()]|\b(?:BEGIN\s+ATOMIC|CASE|END)\b",
    re.DOTALL | re.IGNORECASE,
)
_BLANK = re.compile(r"(?:\s+|--[^\n]*)*+")
_WORD = re.compile(r"\w+")
_COMMENT_MARK = re.compile(r"/\*|\*/")
_COPY = re.compile(r"COPY\b.*\bFROM\s+STDIN\b", re.DOTALL | re.IGNORECASE)
_END_OF_DATA = re.compile(r"^\\\.$|\Z", re.MULTILINE)
_HARMLESS = re.compile(r"\\(?:c|connect|restrict|unrestrict|echo|encoding|set\s+ON_ERROR_STOP)\b")
# A dump makes and names its own database. Ours stands in for it, and that one stays as it is.
_SKIPPED = re.compile(
    r"(?:CREATE|DROP|COMMENT\s+ON)\s+DATABASE\b|ALTER\s+DATABASE\s+\S+\s+OWNER\b"
    r"|(?:GRANT|REVOKE)\b[^']*\bON\s+DATABASE\b"
    # A copy has no use for the original's replication, disks or statistics, and we send UTF-8.
    r"|(?:CREATE|ALTER|DROP)\s+(?:PUBLICATION|SUBSCRIPTION)\b"
    r"|SET\s+(?:default_tablespace|client_encoding)\b"
    r"|SELECT\s+\*\s+FROM\s+pg_catalog\.pg_restore_\w+_stats\b",
    re.IGNORECASE,
)
_DATABASE_SETTING = re.compile(
    r'ALTER\s+DATABASE\s+(?:"[^"]*"|\w+)\s+(?=SET\s+(?P<setting>[\w."]+)\s*(?:TO\b|=))',
    re.IGNORECASE,
)
_OUTSIDE = re.compile(
    r'ALTER\s+(?:DATABASE|SYSTEM|(?:ROLE|USER)\s+(?:"[^"]*"|\S+)\s+IN\s+DATABASE)\b', re.IGNORECASE
)


@dataclass(frozen=True, slots=True)
class Statement:
    text: str
    line: int
    data: str | None = None
    """The rows that follow COPY ... FROM stdin."""


def statements(path: Path, database: str) -> Iterator[Statement]:
    """`database` is ours, and gets the settings that the script gives to its own."""
    if is_postgres_archive(path):
        cause = f"this is an archive; make a script of it with:  pg_restore -f seed.sql {path.name}"
        raise InputError(cause, str(path))
    text, position, counted, line = read_text(path), 0, 0, 1
    while (start := _past_comments(text, position)) < len(text):
        line, counted = line + text.count("\n", counted, start), start
        if text[start] == "\\":
            position = _line_end(text, start)
            if not _HARMLESS.match(text, start):
                command = text[start:position].split()[0]
                raise InputError(f"{command} is a command of psql, not SQL", f"{path}:{line}")
            continue
        position = _statement_end(text, start)
        statement, data = text[start:position], None
        opening = _opening(statement)
        if _SKIPPED.match(opening):
            continue
        if own := _DATABASE_SETTING.match(opening):
            if own["setting"].lower() == "default_transaction_read_only":
                continue
            statement = f"ALTER DATABASE {database} {opening[own.end() :]}"
        elif _OUTSIDE.match(opening):
            cause = "a seed may not alter the server or a database by name; use a template"
            raise InputError(cause, f"{path}:{line}")
        if _COPY.match(statement):
            first = _line_end(text, position)
            end = _END_OF_DATA.search(text, first)
            assert end is not None
            data, position = text[first : end.start()], end.end()
        yield Statement(statement, line, data)


def _opening(statement: str) -> str:
    """The statement without the comments that may follow its first word."""
    word = _WORD.match(statement)
    end = word.end() if word else 0
    return f"{statement[:end]} {statement[_past_comments(statement, end) :]}"


def _line_end(text: str, position: int) -> int:
    return text.find("\n", position) + 1 or len(text)


def _past_comments(text: str, position: int) -> int:
    while True:
        if blank := _BLANK.match(text, position):
            position = blank.end()
        if not text.startswith("/*", position):
            return position
        position = _comment_end(text, position)


def _comment_end(text: str, start: int) -> int:
    depth = 0
    for mark in _COMMENT_MARK.finditer(text, start):
        depth += 1 if mark[0] == "/*" else -1
        if not depth:
            return mark.end()
    return len(text)


def _statement_end(text: str, position: int) -> int:
    brackets = blocks = 0
    while token := _TOKEN.search(text, position):
        position, word = token.end(), token[0][:5].upper()
        if word == "/*":
            position = _comment_end(text, token.start())
        elif word in ("(", ")"):
            brackets += 1 if word == "(" else -1
        elif word == "BEGIN" or (blocks and word == "CASE"):
            blocks += 1
        elif blocks and word == "END":
            blocks -= 1
        elif word == ";" and brackets <= 0 and not blocks:
            return position
    return len(text)
