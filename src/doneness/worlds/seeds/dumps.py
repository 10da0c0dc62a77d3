"""Recognises the output of pg_dump and mysqldump."""

import re
from pathlib import Path

_SIGNS = re.compile(
    rb"\APGDMP|^-- PostgreSQL database dump"
    rb"|^SET (?:statement_timeout|client_encoding|search_path)\b",
    re.MULTILINE,
)
_MYSQL_SIGNS = re.compile(
    rb"^-- (?:MySQL|MariaDB) dump|^/\*M?!\d{5}|^DELIMITER |^USE [`\w]+;|\) ?ENGINE ?= ?\w",
    re.MULTILINE,
)
_HEAD_BYTES = 8192


def is_postgres_dump(path: Path) -> bool:
    # Without the zero bytes, UTF-16, as PowerShell redirects it, reads like ASCII.
    return bool(_SIGNS.search(_head(path).replace(b"\0", b"")))


def server_needed_by(path: Path) -> str | None:
    """The engine, as `world.database` names it, whose dump this is."""
    if is_postgres_dump(path):
        return "postgres"
    head = _head(path).replace(b"\0", b"")
    return "mysql" if _MYSQL_SIGNS.search(head) and not head.startswith(b"SQLite format") else None


def is_postgres_archive(path: Path) -> bool:
    """Whether it is in pg_dump's custom format, which only pg_restore reads."""
    return _head(path).startswith(b"PGDMP")


def _head(path: Path) -> bytes:
    try:
        with path.open("rb") as file:
            return file.read(_HEAD_BYTES)
    except OSError:
        return b""  # Whoever reads the whole file reports it.
