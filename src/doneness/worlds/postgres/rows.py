"""Reads a PostgreSQL database, fetching only the pages that were written since the last time."""

import json
from collections.abc import Hashable, Mapping
from typing import Any

from psycopg import sql

from doneness.core.records import Row
from doneness.worlds.postgres.schema import Relation
from doneness.worlds.postgres.server import Connection
from doneness.worlds.stores import TableRows

_PAGES = 4
_TABLES_AT_ONCE = 100
_FEW = 50
_CHUNK = sql.SQL(f"(ctid::text::point)[0]::bigint / {_PAGES}")
# A delete lowers the count, any other write raises the sum of the rows' transaction numbers, and a
# rewrite, which moves rows about and may do neither, makes a new file.
_VERSIONS = sql.SQL(
    "SELECT {name}, tableoid, {chunk}, count(*), sum(xmin::text::bigint), "
    "pg_relation_filenode(tableoid) FROM {rows} own WHERE {is_own} GROUP BY 2, 3"
)
# The server builds the JSON: it knows every type, and Python's dates end at the year 9999.
_ROWS = sql.SQL(
    "SELECT own.tableoid, {chunk}, json_agg(plain.* ORDER BY own.ctid)::text "
    "FROM {rows} own, LATERAL (SELECT {columns}) plain WHERE {is_own} AND ({only}) "
    "GROUP BY 1, 2"
)
_WITHIN = sql.SQL("(ctid >= {}::tid AND ctid < {}::tid)")

Versions = dict[Hashable, Hashable]


def read_tables(
    connection: Connection, relations: Mapping[str, Relation], known: Mapping[str, TableRows]
) -> dict[str, TableRows]:
    tables = {}
    for name, versions in _read_versions(connection, relations).items():
        relation = relations[name]
        old = known.get(name) or TableRows(relation.table, {})
        if versions == old.versions:
            tables[name] = old
            continue
        written = {key for key, version in versions.items() if old.versions.get(key) != version}
        fresh = _read_chunks(connection, relation, written)
        chunks = {key: fresh[key] if key in written else old.chunks[key] for key in versions}
        tables[name] = TableRows(relation.table, chunks, versions)
    return tables


def _read_versions(
    connection: Connection, relations: Mapping[str, Relation]
) -> dict[str, Versions]:
    parts = [
        _VERSIONS.format(name=n, chunk=_CHUNK, rows=r.source, is_own=r.is_own)
        for n, r in relations.items()
    ]
    versions: dict[str, Versions] = {name: {} for name in relations}
    for start in range(0, len(parts), _TABLES_AT_ONCE):
        query = sql.SQL(" UNION ALL ").join(parts[start : start + _TABLES_AT_ONCE])
        for name, partition, chunk, *version in sorted(connection.execute(query)):
            versions[name][partition, chunk] = tuple(version)
    return versions


def _read_chunks(
    connection: Connection, relation: Relation, keys: set[Any]
) -> dict[Hashable, list[Row]]:
    columns = sql.SQL(", ").join(
        sql.SQL("{} AS {}").format(field.plain(sql.Identifier("own", name)), sql.Identifier(name))
        for name, field in relation.fields.items()
    )
    only: sql.Composable = sql.Literal(bool(keys))
    if 0 < len(keys) <= _FEW:
        bounds = ((f"({n * _PAGES},0)", f"({(n + 1) * _PAGES},0)") for _, n in keys)
        only = sql.SQL(" OR ").join(_WITHIN.format(*pair) for pair in bounds)
    query = _ROWS.format(
        chunk=_CHUNK, rows=relation.source, is_own=relation.is_own, columns=columns, only=only
    )
    found = (((partition, chunk), text) for partition, chunk, text in connection.execute(query))
    return {key: json.loads(text) for key, text in found if key in keys}
