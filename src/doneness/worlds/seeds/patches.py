"""A task's given entries that change some columns of seeded rows, written `{where, set}`."""

from collections.abc import Iterator, Sequence

from doneness.core.messages import Json
from doneness.core.records import Row, Table
from doneness.state import fits, show_fields
from doneness.worlds.seeds.rows import fitted


class RowPatch(dict[str, Json]):
    """A row's key and new values. Its other columns stay as they are."""


def is_patch(entry: Row, table: Table) -> bool:
    """Whether it has `where` or `set` as a mapping, and the table has no such column."""
    return any(isinstance(entry.get(k), dict) and k not in table.columns for k in ("where", "set"))


def patches_of(entry: Row, table: Table, seeded: Sequence[Row]) -> Iterator[RowPatch]:
    """One for each seeded row that the entry selects. Raises `ValueError`."""
    if not table.key:
        raise ValueError("only rows with a key can be patched; name one under world.keys")
    if moved := [name for name in table.key if name in entry["set"]]:
        raise ValueError(f"a patch cannot change the key {moved[0]}; give a whole row instead")
    selected = [row for row in seeded if fits(entry["where"], row, table)]
    if not selected:
        raise ValueError(f"no seeded row has {show_fields(entry['where'])}")
    for row in selected:
        key = {name: row[name] for name in table.key}
        blobs = {name: value for name, value in key.items() if table.columns[name].type == "blob"}
        yield RowPatch(key | fitted(table, {**blobs, **entry["set"]}))
