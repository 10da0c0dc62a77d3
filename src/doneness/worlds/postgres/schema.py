"""What a PostgreSQL database holds, read from its catalogue."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from psycopg import sql

from doneness.core.messages import Json
from doneness.core.records import Column, ColumnType, Row, Table
from doneness.worlds.postgres.server import Connection

_USER_SCHEMAS = r"n.nspname !~ '^pg_' AND n.nspname <> 'information_schema'"
_NAME = "CASE n.nspname WHEN 'public' THEN '' ELSE n.nspname || '.' END || c.relname"

# Each child of INHERITS with its parents, and whether the parent's columns are all that it has.
_CHILDREN = f"""
    WITH named AS (
        SELECT c.oid, {_NAME} AS name, c.relkind, c.relispartition,
            format('%I.%I', n.nspname, c.relname) AS quoted,
            (SELECT count(*) FROM pg_attribute a
            WHERE a.attrelid = c.oid AND a.attnum > 0 AND NOT a.attisdropped) AS width
        FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace WHERE {_USER_SCHEMAS}
    )
    SELECT child.name, child.quoted, array_agg(parent.name),
        count(*) = 1 AND bool_and(child.width = parent.width AND child.relkind = 'r')
    FROM pg_inherits i
    JOIN named child ON child.oid = i.inhrelid JOIN named parent ON parent.oid = i.inhparent
    WHERE NOT child.relispartition GROUP BY 1, 2
"""
_COLUMNS = f"""
    WITH RECURSIVE base(oid, name, category) AS (
        SELECT oid, typname, typcategory FROM pg_type WHERE typtype <> 'd'
        UNION ALL
        SELECT t.oid, b.name, b.category FROM pg_type t JOIN base b ON b.oid = t.typbasetype
    )
    SELECT {_NAME}, n.nspname, c.relname, c.relkind = 'p', a.attname,
        format_type(a.atttypid, a.atttypmod), b.name, b.category,
        coalesce(pg_get_expr(d.adbin, d.adrelid), t.typdefault),
        a.attidentity <> '', a.attgenerated <> '', array_position(k.conkey, a.attnum)
    FROM pg_class c
    JOIN pg_namespace n ON n.oid = c.relnamespace
    JOIN pg_attribute a ON a.attrelid = c.oid AND a.attnum > 0 AND NOT a.attisdropped
    JOIN pg_type t ON t.oid = a.atttypid
    JOIN base b ON b.oid = a.atttypid
    LEFT JOIN pg_attrdef d ON d.adrelid = c.oid AND d.adnum = a.attnum
    LEFT JOIN pg_constraint k ON k.conrelid = c.oid AND k.contype = 'p'
    WHERE c.relkind IN ('r', 'p') AND NOT c.relispartition AND {_USER_SCHEMAS}
    ORDER BY 1, a.attnum
"""
_FOREIGN_KEYS = f"""
    WITH named AS (
        SELECT c.oid, {_NAME} AS name FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace
    )
    SELECT child.name, a.attname, parent.name, b.attname
    FROM pg_constraint k
    CROSS JOIN unnest(k.conkey, k.confkey) AS pair(own, other)
    JOIN named child ON child.oid = coalesce(pg_partition_root(k.conrelid), k.conrelid)
    JOIN named parent ON parent.oid = coalesce(pg_partition_root(k.confrelid), k.confrelid)
    JOIN pg_attribute a ON a.attrelid = k.conrelid AND a.attnum = pair.own
    JOIN pg_attribute b ON b.attrelid = k.confrelid AND b.attnum = pair.other
    WHERE k.contype = 'f' ORDER BY cardinality(k.conkey) DESC, k.conname
"""
_STRUCTURE = f"""
    SELECT CASE WHEN c.relkind IN ('v', 'm') THEN 'view' WHEN c.relkind IN ('i', 'I') THEN 'index'
        ELSE 'table' END, {_NAME},
        CASE WHEN c.relkind IN ('v', 'm') THEN pg_get_viewdef(c.oid)
        WHEN c.relkind IN ('i', 'I') THEN pg_get_indexdef(c.oid)
        ELSE concat_ws(', ',
            (SELECT string_agg(concat_ws(' ', a.attname, format_type(a.atttypid, a.atttypmod),
                CASE WHEN a.attnotnull THEN 'NOT NULL' END,
                'DEFAULT ' || pg_get_expr(d.adbin, d.adrelid)), ', ' ORDER BY a.attnum)
            FROM pg_attribute a
            LEFT JOIN pg_attrdef d ON d.adrelid = a.attrelid AND d.adnum = a.attnum
            WHERE a.attrelid = c.oid AND a.attnum > 0 AND NOT a.attisdropped),
            (SELECT string_agg(pg_get_constraintdef(k.oid), ', ' ORDER BY k.conname)
            FROM pg_constraint k WHERE k.conrelid = c.oid),
            (SELECT 'INHERITS ' || string_agg(i.inhparent::regclass::text, ', ' ORDER BY i.inhseqno)
            FROM pg_inherits i WHERE i.inhrelid = c.oid AND NOT c.relispartition),
            'PARTITION ' || pg_get_expr(c.relpartbound, c.oid))
        END
    FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace
    WHERE c.relkind IN ('r', 'p', 'v', 'm', 'i', 'I') AND {_USER_SCHEMAS}
    UNION ALL
    SELECT 'trigger', {_NAME} || '.' || g.tgname,
        pg_get_triggerdef(g.oid) || CASE g.tgenabled WHEN 'D' THEN ' (disabled)' ELSE '' END
            || ' AS ' || p.prosrc
    FROM pg_trigger g JOIN pg_proc p ON p.oid = g.tgfoid JOIN pg_class c ON c.oid = g.tgrelid
    JOIN pg_namespace n ON n.oid = c.relnamespace
    WHERE NOT g.tgisinternal AND {_USER_SCHEMAS}
    ORDER BY 1, 2
"""

_BY_NAME: Mapping[str, ColumnType] = {
    "money": "money",
    "date": "date",
    "timestamp": "instant",
    "timestamptz": "instant",
    "json": "json",
    "jsonb": "json",
    "hstore": "json",
    "bytea": "blob",
}
_BY_CATEGORY: Mapping[str, ColumnType] = {"N": "number", "B": "boolean", "A": "json", "C": "json"}
_AS_PLAIN_JSON = {
    "numeric": "({})::text",
    "money": "({})::numeric::text",
    "bytea": "encode({}, 'hex')",
    "bpchar": "({})::text",
}
_LITERALS_AND_CASTS = re.compile(
    r"""'(?!now')(?:[^']|'')*'|::[\w ."]+(?:\([\d,]+\)[\w ]*)?|\b(?:true|false|NULL|ARRAY)\b"""
)


@dataclass(frozen=True, slots=True)
class Field:
    declared: str
    """The column's type as SQL spells it."""
    base: str
    """The name of that type, or of the type under its domain."""
    default: str | None
    identity: bool

    def plain(self, value: sql.Composable) -> sql.Composable:
        return sql.SQL(_AS_PLAIN_JSON.get(self.base, "{}")).format(value)


@dataclass(frozen=True, slots=True)
class Relation:
    """A table, with what it takes to write SQL about it."""

    identifier: sql.Identifier
    has_parts: bool
    """Whether partitions or children are read through it."""
    apart: Sequence[str]
    """Its descendants that are not, as SQL names them."""
    fields: Mapping[str, Field]
    table: Table

    @property
    def source(self) -> sql.Composable:
        return self.identifier if self.has_parts else sql.SQL("ONLY {}").format(self.identifier)

    @property
    def is_own(self) -> sql.Composable:
        """The condition on `source`, aliased `own`, that leaves out the descendants in `apart`."""
        return sql.SQL("own.tableoid <> ALL ({}::regclass[])").format(list(self.apart))


class _Inheritance:
    """A child is read through its parent, unless that would hide a column or show a row twice."""

    def __init__(self, connection: Connection) -> None:
        rows = connection.execute(_CHILDREN).fetchall()
        self._quoted = {child: quoted for child, quoted, _, _ in rows}
        self._parents = {child: parents for child, _, parents, _ in rows}
        self.merged: dict[str, str] = {
            child: parents[0] for child, _, parents, same in rows if same
        }

    def read_through(self, name: str) -> str:
        return self.read_through(self.merged[name]) if name in self.merged else name

    def apart_from(self, name: str) -> list[str]:
        below = (child for child in self._parents if self._descends(child, name))
        return [self._quoted[child] for child in below if self.read_through(child) != name]

    def _descends(self, child: str, name: str) -> bool:
        return any(p == name or self._descends(p, name) for p in self._parents.get(child, ()))


def read_relations(connection: Connection) -> dict[str, Relation]:
    family = _Inheritance(connection)
    references = {
        (family.read_through(table), own): f"{family.read_through(target)}.{column}"
        for table, own, target, column in connection.execute(_FOREIGN_KEYS)
    }
    described: dict[str, list[tuple[Json, ...]]] = {}
    for row in connection.execute(_COLUMNS):
        if row[0] not in family.merged:
            described.setdefault(row[0], []).append(row)
    relations = {}
    for name, rows in described.items():
        fields, columns, key = {}, {}, {}
        for *_, column, declared, base, category, default, identity, derived, position in rows:
            field = fields[column] = Field(declared, base, default, identity)
            computed = identity or derived or not _is_constant(default)
            serial = identity or "nextval(" in (default or "")
            columns[column] = Column(
                type=_BY_NAME.get(base) or _BY_CATEGORY.get(category, "text"),
                default=None if computed else _constant(connection, field),
                computed=computed,
                generated=serial or (computed and position is not None),
                references=references.get((name, column)),
                # It follows from the other columns, and SQLite does not show its own.
                ignored=derived,
            )
            if position is not None:
                key[position] = column
        _, schema, bare, partitioned, *_ = rows[0]
        table = Table(columns, tuple(key[position] for position in sorted(key)))
        relations[name] = Relation(
            identifier=sql.Identifier(schema, bare),
            has_parts=partitioned or name in family.merged.values(),
            apart=family.apart_from(name),
            fields=fields,
            table=table,
        )
    return relations


def read_structure(connection: Connection) -> list[Row]:
    rows = connection.execute(_STRUCTURE)
    return [{"kind": kind, "name": name, "definition": text} for kind, name, text in rows]


def _is_constant(default: str | None) -> bool:
    return default is None or not _LITERALS_AND_CASTS.sub("", default).strip("0123456789.-()[], ")


def _constant(connection: Connection, field: Field) -> Json:
    if field.default is None:
        return None
    value = field.plain(sql.SQL(f"({field.default})::{field.declared}"))
    ((plain,),) = connection.execute(sql.SQL("SELECT to_json({})").format(value))
    return plain
