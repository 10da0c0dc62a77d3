"""Creates and drops our own databases on a PostgreSQL server, and never touches another.

A database is ours when its name carries an owner's token with that token's checksum, and our role
owns it. A living owner holds an advisory lock named after the token.
"""

import contextlib
import hashlib
import itertools
import json
import os
import re
import secrets
import sys
import threading
from collections.abc import Iterator
from typing import Any
from urllib.parse import quote, urlencode

import psycopg
from psycopg import errors, sql
from psycopg.conninfo import conninfo_to_dict

from doneness.core.errors import HarnessError, InputError
from doneness.system import Secrets

Connection = psycopg.Connection[tuple[Any, ...]]

_OURS = re.compile(r"doneness_(?P<token>[0-9a-f]{14})_(?P<checksum>[0-9a-f]{8})_\d+")
# SQLAlchemy's URLs name a driver, which libpq does not know but the team's server needs.
_SCHEME = re.compile(r"(?P<scheme>postgres(?:ql)?(?:\+\w+)?)://")
_CANDIDATES = """
    SELECT d.datname, EXISTS (SELECT FROM pg_stat_activity a WHERE a.datid = d.oid)
    FROM pg_database d
    WHERE d.datname LIKE 'doneness%' AND pg_get_userbyid(d.datdba) = current_user
"""
_DROP = sql.SQL("DROP DATABASE IF EXISTS {} WITH (FORCE)")
_HELD = "SELECT (classid::bigint << 32) | objid::bigint FROM pg_locks WHERE locktype = 'advisory'"
_SETTINGS = """
    SELECT unnest(s.setconfig) FROM pg_db_role_setting s
    JOIN pg_database d ON d.oid = s.setdatabase WHERE d.datname = %s AND s.setrole = 0
"""
_MAY_CREATE = "SELECT rolcreatedb OR rolsuper FROM pg_roles WHERE rolname = current_user"
_POOLER = (
    ". The URL leads to a connection pooler, such as PgBouncer, which does not know new databases "
    "or keeps them in use. Give the host and port of PostgreSQL itself"
)
_BY_RAISER = {
    "check_enable_rls": ". Row security would hide rows from the verdict. Have a superuser run:  "
    "ALTER ROLE name BYPASSRLS, or take FORCE ROW LEVEL SECURITY out of the seed",
    "execute_extension_script": ". Have a superuser create the extension in an empty database "
    "that this role owns, and name that database as `template`",
}
"""Remedies by the server's function that raised the error, since its messages are translated."""
_NO_RIGHT = (
    ". Connect as the role that owns the tables, or have a superuser grant this one the right "
    "(GRANT owner TO name). A dump used as `seed` makes this role the owner"
)


def remedy_for(error: psycopg.Error) -> str:
    """A sentence to append to the error's message, or nothing."""
    if not isinstance(error, errors.InsufficientPrivilege):
        return ""
    raiser = error.diag.source_function or ""
    return _BY_RAISER.get(raiser, _NO_RIGHT if raiser == "aclcheck_error" else "")


class PostgresUrl:
    """A server's URL, from which those of its databases follow."""

    def __init__(self, url: str, place: str) -> None:
        scheme = _SCHEME.match(url)
        self._scheme = scheme["scheme"] if scheme else "postgresql"
        try:
            parts = conninfo_to_dict("postgresql://" + url[scheme.end() :] if scheme else url)
        except (psycopg.Error, UnicodeError):
            parts = {}  # libpq's complaint would quote the password.
        self._parts = {name: str(value) for name, value in parts.items()}
        # An unescaped @ or / makes part of the password look like a host, a port or a name.
        port = self._parts.get("port", "")
        misparsed = "@" in self._parts.get("host", "") + self._parts.get("dbname", "")
        if not (parts or url.endswith("://")) or misparsed or port.strip("0123456789,"):
            raise InputError(
                "the URL must look like postgresql://user:password@host:5432/name, "
                "with signs such as @ and / in the password percent-encoded",
                place,
            )
        # The server runs without our environment, so its URL has to say everything.
        for name in ("host", "port", "user", "password", "sslmode"):
            if value := os.environ.get(f"PG{name.upper()}"):
                self._parts.setdefault(name, value)
        self.database = self._parts.pop("dbname", None)
        self.is_pooled = False
        self.secrets = Secrets.among([url], {"password": self._parts.get("password", "")})

    def url(self, database: str) -> str:
        rest = dict(self._parts)
        login = quote(rest.pop("user", ""), safe="")
        if "password" in rest:
            login += ":" + quote(rest.pop("password"), safe="")
        host = rest.get("host", "")
        where = ""
        if host and not host.startswith("/") and "," not in host:
            del rest["host"]
            where = f"[{host}]" if ":" in host else host
            where += f":{rest.pop('port')}" if "port" in rest else ""
        query = f"?{urlencode(rest, quote_via=quote)}" if rest else ""
        return f"{self._scheme}://{login}{'@' if login else ''}{where}/{database}{query}"

    def connect(self, database: str | None) -> Connection:
        parts: dict[str, Any] = {"connect_timeout": 10, **self._parts, "client_encoding": "UTF8"}
        return psycopg.connect(dbname=database, autocommit=True, prepare_threshold=None, **parts)

    @contextlib.contextmanager
    def blamed(self, doing: str) -> Iterator[None]:
        try:
            yield
        except psycopg.Error as error:
            cause = self.secrets.hide(str(error).strip())
            cause += remedy_for(error) or (_POOLER if self.is_pooled else "")
            raise HarnessError(f"PostgreSQL failed while {doing}: {cause}") from None


class PostgresServer:
    def __init__(self, address: PostgresUrl, template: str | None, place: str) -> None:
        self._address = address
        self._place = place
        # A database cannot be copied while anyone is connected to it.
        self.home = "postgres" if template == address.database else address.database
        self.token = secrets.token_hex(7)
        self._numbers = itertools.count()
        self._made: set[str] = set()
        self._busy = threading.RLock()
        self._connection: Connection | None = None
        with address.blamed("connecting"):
            self._admin()
        self._sweep()

    def create(self, template: str) -> str:
        name = f"doneness_{self.token}_{_checksum(self.token)}_{next(self._numbers)}"
        command = sql.SQL("CREATE DATABASE {} TEMPLATE {}")
        with self._busy, self._address.blamed("copying the database"):
            try:
                self._admin().execute(command.format(*map(sql.Identifier, (name, template))))
            except errors.InvalidCatalogName as error:
                cause = f"cannot create a database: {error.diag.message_primary}"
                raise InputError(cause, self._place) from None
            except errors.InsufficientPrivilege:
                raise InputError(self._missing_right(template), self._place) from None
            except errors.ObjectInUse:
                if self._address.is_pooled:
                    raise HarnessError(f"cannot copy the database {template}{_POOLER}") from None
                raise HarnessError(
                    f"cannot copy the database {template} while anyone is connected to it. If that "
                    "is an MCP server, it does not use the {database} that it is given"
                ) from None
            self._made.add(name)
            self._copy_settings(template, name)
        return name

    def drop(self, name: str) -> None:
        """Drop a database, or leave it to the next sweep if that fails."""
        with self._busy, contextlib.suppress(psycopg.Error):
            if name in self._made:
                self._admin().execute(_DROP.format(sql.Identifier(name)))
                self._made.remove(name)

    def close(self) -> None:
        with self._busy:
            for name in list(self._made):
                self.drop(name)
            # A run that was killed just before ours may have looked alive at our start.
            self._sweep()
            if self._connection is not None:
                self._connection.close()

    def _admin(self) -> Connection:
        if self._connection is None or self._connection.closed:
            self._connection = self._address.connect(self.home)
            # A pooler makes up the process id that it gives a client. So do some proxies that
            # work, so this only explains a failure.
            ((pid,),) = self._connection.execute("SELECT pg_backend_pid()")
            self._address.is_pooled = pid != self._connection.info.backend_pid
            if self._connection.info.server_version >= 140000:
                self._connection.execute("SET idle_session_timeout = 0")
            self._connection.execute("SELECT pg_advisory_lock_shared(%s)", [int(self.token, 16)])
        return self._connection

    def _missing_right(self, template: str) -> str:
        admin = self._admin()
        role, name = (sql.Identifier(word).as_string() for word in (admin.info.user, template))
        if admin.execute(_MAY_CREATE).fetchone() != (True,):
            return f"cannot create a database. Have a superuser run:  ALTER ROLE {role} CREATEDB"
        return (
            f"the role {role} may not copy the database {name}. Connect as its owner, use its "
            f"pg_dump as `seed`, or have the owner run:  ALTER DATABASE {name} IS_TEMPLATE true"
        )

    def _copy_settings(self, template: str, name: str) -> None:
        """Copy a template's settings, such as the search path, which a copy lacks."""
        admin = self._admin()
        for (setting,) in admin.execute(_SETTINGS, [template]).fetchall():
            key, _, value = setting.partition("=")
            if key == "default_transaction_read_only":
                continue
            command = sql.SQL("ALTER DATABASE {} SET {} FROM CURRENT")
            with contextlib.suppress(errors.InsufficientPrivilege), admin.transaction():
                admin.execute("SELECT set_config(%s, %s, true)", [key, value])
                admin.execute(command.format(sql.Identifier(name), sql.Identifier(key)))

    def _sweep(self) -> None:
        with self._busy, contextlib.suppress(psycopg.Error):
            admin = self._admin()
            # In this order: an owner takes its lock before it creates anything.
            candidates = admin.execute(_CANDIDATES).fetchall()
            alive = {key for (key,) in admin.execute(_HELD)}
            owners = {name: _owner(name) for name, _ in candidates}
            alive |= {owners[name] for name, in_use in candidates if in_use}
            for name, owner in owners.items():
                if owner is not None and owner not in alive:
                    with contextlib.suppress(errors.ObjectInUse):
                        command = sql.SQL("DROP DATABASE IF EXISTS {}")
                        admin.execute(command.format(sql.Identifier(name)))


def drop_orphans(address: PostgresUrl, home: str | None, token: str) -> None:
    """Drop the databases of an owner that has just died."""
    with address.connect(home) as admin:
        # Its session ends only after a CREATE DATABASE that was under way.
        admin.execute("SELECT pg_advisory_lock(%s)", [int(token, 16)])
        for name, _ in admin.execute(_CANDIDATES).fetchall():
            if _owner(name) == int(token, 16):
                admin.execute(_DROP.format(sql.Identifier(name)))


def _checksum(token: str) -> str:
    return hashlib.sha256(f"doneness {token}".encode()).hexdigest()[:8]


def _owner(name: str) -> int | None:
    found = _OURS.fullmatch(name)
    if found is None or found["checksum"] != _checksum(found["token"]):
        return None
    return int(found["token"], 16)


if __name__ == "__main__":
    # Run by the reaper. The URL comes as input because anyone can read a command line.
    url, home, token = json.load(sys.stdin)
    drop_orphans(PostgresUrl(url, "the reaper"), home, token)
