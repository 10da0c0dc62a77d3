"""Creates and drops our own databases on a MySQL or MariaDB server, and never touches another.

One connection can reach every database of a server, so each of ours has an account of the same
name that reaches no other. A name carries its owner's token with that token's checksum, and a
living owner holds a lock named after the token.
"""

import contextlib
import hashlib
import itertools
import json
import re
import secrets
import sys
import threading
from collections.abc import Iterator
from typing import Any
from urllib.parse import parse_qsl, quote, unquote, urlsplit

import pymysql
from pymysql.constants import CLIENT, ER
from pymysql.cursors import Cursor

from doneness.core.errors import HarnessError, InputError
from doneness.system import Secrets

# At most 32 characters, which is what MySQL allows in the name of an account.
_OURS = re.compile(r"doneness_(?P<token>[0-9a-f]{10})(?P<checksum>[0-9a-f]{6})_[0-9a-f]+")
_SCHEME = re.compile(r"(?:mysql2?|mariadb)(?:\+\w+)?")
_TLS_FILES = ("ssl_ca", "ssl_cert", "ssl_key")
DENIED = (
    *(ER.DBACCESS_DENIED_ERROR, ER.SPECIFIC_ACCESS_DENIED_ERROR, ER.TABLEACCESS_DENIED_ERROR),
    1419,  # A trigger or a function, where the binary log is on.
)
_NO_RIGHT = (
    ". Each copy gets an account of its own, so connect as an administrator, such as root, "
    "of a server that is meant for tests"
)


class MysqlConnection(pymysql.Connection):
    def execute(self, statement: str | bytes, parameters: Any = None) -> Any:
        """Run one statement and return its cursor, as `sqlite3` and `psycopg` connections do."""
        cursor: Any = self.cursor()
        cursor.execute(statement, parameters)
        return cursor

    def rows(self, statement: str, parameters: Any = None) -> list[tuple[Any, ...]]:
        return list(self.execute(statement, parameters).fetchall())

    def batch(self, statements: list[str]) -> list[list[tuple[Any, ...]]]:
        """The rows of each statement, in one round trip. The connection must allow `several`."""
        if not statements:
            return []
        cursor = self.execute(";\n".join(statements))
        results = [list(cursor.fetchall())]
        while cursor.nextset():
            results.append(list(cursor.fetchall()))
        return results


def quoted(name: str) -> str:
    return "`" + name.replace("`", "``") + "`"


def message_of(error: Exception) -> str:
    return str(error.args[-1] if error.args else error)


class MysqlUrl:
    """A server's URL, from which those of its databases follow."""

    def __init__(self, url: str, place: str) -> None:
        try:
            self._parts = parts = urlsplit(url)
            self.host, self.port = parts.hostname, parts.port or 3306
            readable = self.host and _SCHEME.fullmatch(parts.scheme) and "@" not in parts.path
        except ValueError:  # Its message may quote the password.
            readable = False
        if not readable or "@" in parts.query + parts.fragment:
            raise InputError(
                "the URL must look like mysql://user:password@host:3306, "
                "with signs such as @ and / in the password percent-encoded",
                place,
            )
        self.login = unquote(parts.username or "root"), unquote(parts.password or "")
        self.secrets = Secrets.among([url], {"password": self.login[1]})
        self._tls = {name: value for name, value in parse_qsl(parts.query) if name in _TLS_FILES}

    def url(self, database: str, password: str) -> str:
        where = self._parts.netloc.rpartition("@")[2]
        netloc = f"{database}:{quote(password, safe='')}@{where}"
        return self._parts._replace(netloc=netloc, path=f"/{database}").geturl()

    def connect(
        self,
        database: str | None = None,
        login: tuple[str, str] | None = None,
        *,
        several: bool = False,
        cursor: type[Cursor] = Cursor,
    ) -> MysqlConnection:
        user, password = login or self.login
        tls: dict[str, Any] = self._tls | ({"ssl_verify_cert": True} if self._tls else {})
        return MysqlConnection(
            host=self.host,
            port=self.port,
            user=user,
            password=password.encode(),
            database=database,
            charset="utf8mb4",
            autocommit=True,
            cursorclass=cursor,
            client_flag=CLIENT.FOUND_ROWS | (CLIENT.MULTI_STATEMENTS if several else 0),
            max_allowed_packet=2**30,
            **tls,
        )

    @contextlib.contextmanager
    def blamed(self, doing: str) -> Iterator[None]:
        try:
            yield
        except pymysql.Error as error:
            cause = self.secrets.hide(message_of(error))
            cause += _NO_RIGHT if error.args and error.args[0] in DENIED else ""
            raise HarnessError(f"MySQL failed while {doing}: {cause}") from None


class MysqlServer:
    def __init__(self, address: MysqlUrl) -> None:
        self._address = address
        self.token = secrets.token_hex(5)
        self._numbers = itertools.count()
        self.passwords: dict[str, str] = {}
        """By the name of each database that is ours, and of its account."""
        self._busy = threading.RLock()
        self._connection: MysqlConnection | None = None
        with address.blamed("connecting"):
            self._host = self._admin().rows("SELECT CURRENT_USER()")[0][0].rpartition("@")[2]
        self._sweep()

    def account(self, name: str) -> str:
        """As SQL names it. It may connect from wherever the administrator may."""
        return f"{quoted(name)}@{quoted(self._host)}"

    def create(self) -> str:
        """Make an empty database and its account."""
        name = f"doneness_{self.token}{_checksum(self.token)}_{next(self._numbers):x}"
        password = f"{secrets.token_hex(12)}-Aa1"  # Any password policy takes it.
        with self._busy, self._address.blamed("creating a database"):
            admin = self._admin()
            admin.execute(f"CREATE DATABASE {name}")
            self.passwords[name] = password
            admin.execute(f"CREATE USER {self.account(name)} IDENTIFIED BY '{password}'")
            admin.execute(f"GRANT ALL ON {name}.* TO {self.account(name)}")
            # MySQL wants TLS or its public key for an account's first login, and many clients
            # are set up for neither.
            self._address.connect(name, (name, password)).close()
        return name

    def drop(self, name: str) -> None:
        """Drop a database, or leave it to the next sweep if that fails."""
        with self._busy, contextlib.suppress(pymysql.Error):
            if name in self.passwords:
                _drop(self._admin(), name)
                del self.passwords[name]

    def close(self) -> None:
        with self._busy:
            for name in list(self.passwords):
                self.drop(name)
            # A run that was killed just before ours may have looked alive at our start.
            self._sweep()
            if self._connection is not None and self._connection.open:
                self._connection.close()

    def _admin(self) -> MysqlConnection:
        if self._connection is None or not self._connection.open:
            self._connection = self._address.connect()
            self._connection.execute("SET wait_timeout = 2000000, lock_wait_timeout = 60")
            self._connection.execute("SELECT GET_LOCK(%s, 60)", [_lock(self.token)])
        return self._connection

    def _sweep(self) -> None:
        with self._busy, contextlib.suppress(pymysql.Error):
            admin = self._admin()
            # In this order: an owner takes its lock before it creates anything.
            for name, token in _owned(admin).items():
                if admin.rows("SELECT IS_FREE_LOCK(%s)", [_lock(token)]) == [(1,)]:
                    _drop(admin, name)


def _drop(admin: MysqlConnection, name: str) -> None:
    """The database goes last, since a sweep finds an account by it."""
    sessions = "SELECT id FROM information_schema.processlist WHERE user = %s"
    for (session,) in admin.rows(sessions, [name]):
        with contextlib.suppress(pymysql.OperationalError):  # It has just ended.
            admin.execute(f"KILL {int(session)}")
    host = admin.rows("SELECT CURRENT_USER()")[0][0].rpartition("@")[2]
    try:
        admin.execute(f"DROP USER IF EXISTS {quoted(name)}@{quoted(host)}")
    finally:
        admin.execute(f"DROP DATABASE IF EXISTS {name}")


def _owned(admin: MysqlConnection) -> dict[str, str]:
    """The token of each database that Doneness made."""
    found = (_OURS.fullmatch(name) for (name,) in admin.rows("SHOW DATABASES LIKE 'doneness%'"))
    return {f[0]: f["token"] for f in found if f and f["checksum"] == _checksum(f["token"])}


def _checksum(token: str) -> str:
    return hashlib.sha256(f"doneness {token}".encode()).hexdigest()[:6]


def _lock(token: str) -> str:
    return f"doneness_{token}"


def drop_orphans(address: MysqlUrl, token: str) -> None:
    """Drop the databases of an owner that has just died."""
    with address.connect() as admin:
        # Its session ends only after a CREATE DATABASE that was under way.
        admin.execute("SELECT GET_LOCK(%s, 60)", [_lock(token)])
        for name, owner in _owned(admin).items():
            if owner == token:
                _drop(admin, name)


if __name__ == "__main__":
    # Run by the reaper. The URL comes as input because anyone can read a command line.
    url, token = json.load(sys.stdin)
    drop_orphans(MysqlUrl(url, "the reaper"), token)
