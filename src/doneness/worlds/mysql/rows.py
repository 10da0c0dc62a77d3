"""Reads a MySQL database, fetching only the chunks of rows whose digest has changed."""

from collections.abc import Hashable, Mapping
from typing import Any

from doneness.core.records import Row
from doneness.worlds.mysql.schema import INTEGERS, MysqlLayout
from doneness.worlds.mysql.server import MysqlConnection, quoted
from doneness.worlds.stores import TableRows

_IDS_PER_CHUNK = 256
_HASHED_CHUNKS = 64
_FEW = 50


def read_tables(
    connection: MysqlConnection, layouts: Mapping[str, MysqlLayout], known: Mapping[str, TableRows]
) -> dict[str, TableRows]:
    digests = connection.batch([_digests(name, layout) for name, layout in layouts.items()])
    tables = {}
    for (name, layout), found in zip(layouts.items(), digests, strict=True):
        versions: dict[Hashable, Hashable] = {key: tuple(rest) for key, *rest in sorted(found)}
        old = known.get(name) or TableRows(layout.table, {})
        if versions == old.versions:
            tables[name] = old
            continue
        written = {key for key, version in versions.items() if old.versions.get(key) != version}
        fresh = _read_chunks(connection, name, layout, written)
        chunks = {key: fresh[key] if key in written else old.chunks[key] for key in versions}
        tables[name] = TableRows(layout.table, chunks, versions)
    return tables


def _chunk(layout: MysqlLayout) -> str:
    column = next(iter(layout.table.key or layout.table.columns))
    if layout.table.key and layout.data_types[column] in INTEGERS:
        return f"{quoted(column)} DIV {_IDS_PER_CHUNK}"
    return f"IFNULL(CRC32({layout.as_text(column)}) % {_HASHED_CHUNKS}, 0)"


def _digests(name: str, layout: MysqlLayout) -> str:
    """CHECKSUM TABLE would not see text that moves from one column to the next."""

    def part(column: str) -> str:
        data_type = layout.data_types[column]
        if data_type in INTEGERS and data_type != "bit":
            return f"IFNULL({quoted(column)}, '')"
        if data_type.startswith(("medium", "long", "json")):  # May be too long to concatenate.
            return f"IFNULL(SHA2({quoted(column)}, 256), '')"
        return f"QUOTE({layout.as_text(column)})"

    row = f"CONCAT_WS(',', {', '.join(map(part, layout.table.columns))})"
    digest = f"CAST(CONV(LEFT(SHA2({row}, 256), 15), 16, 10) AS UNSIGNED)"
    return f"SELECT {_chunk(layout)}, COUNT(*), SUM({digest}) FROM {quoted(name)} GROUP BY 1"


def _read_chunks(
    connection: MysqlConnection, name: str, layout: MysqlLayout, keys: set[Any]
) -> dict[Hashable, list[Row]]:
    chunks: dict[Hashable, list[Row]] = {key: [] for key in keys}
    if not keys:
        return chunks
    readers = {column: layout.reader(column) for column in layout.table.columns}
    query = (
        f"SELECT {_chunk(layout)}, {', '.join(map(layout.as_text, readers))} FROM {quoted(name)}"
    )
    if len(keys) <= _FEW:
        query += f" WHERE {_chunk(layout)} IN ({', '.join(map(str, keys))})"
    if layout.table.key:
        query += f" ORDER BY {', '.join(map(quoted, layout.table.key))}"
    for key, *texts in connection.rows(query):
        if key in keys:
            cells = zip(readers.items(), texts, strict=True)
            chunks[key].append(
                {c: text if text is None else read(text) for (c, read), text in cells}
            )
    return chunks
