"""Durable results: one SQLite file in each run folder."""

from doneness.core.attempt import Scene
from doneness.store.database import FILE_NAME, FORMAT, is_run
from doneness.store.provenance import Party, Provenance
from doneness.store.reader import RunReader
from doneness.store.values import Result
from doneness.store.writer import RunWriter

__all__ = [
    "FILE_NAME",
    "FORMAT",
    "Party",
    "Provenance",
    "Result",
    "RunReader",
    "RunWriter",
    "Scene",
    "is_run",
]
