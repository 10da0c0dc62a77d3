"""Pack attempts and initial states for storage.

Packing is most of the cost of storing, so it is done by whichever process played the attempt.
"""

import hashlib
import zlib
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass

from doneness.core.attempt import Attempt, InitialState
from doneness.core.messages import Json, ToolSpec
from doneness.core.records import Baseline, Row
from doneness.store.codec import compress, dump, dump_body, load_schema
from doneness.store.values import StoredResult

_ROWS_PER_PIECE = 256


@dataclass(frozen=True, slots=True)
class PackedAttempt:
    result: StoredResult
    body: bytes


@dataclass(frozen=True, slots=True)
class PackedInitialState:
    task: str
    digest: str
    pieces: Mapping[str, bytes]
    """By digest. Those that the same packer has already handed out are left out."""


def pack_attempt(attempt: Attempt) -> PackedAttempt:
    return PackedAttempt(StoredResult.of(attempt), dump_body(attempt))


class InitialStatePacker:
    """Splits initial states into content-addressed chunks, which tasks share."""

    def __init__(self) -> None:
        self._handed_out: set[str] = set()

    def pack(self, task: str, initial_state: InitialState) -> PackedInitialState:
        pieces: dict[str, bytes] = {}

        def piece(value: object) -> str:
            text = dump(value)
            digest = hashlib.sha256(text.encode()).hexdigest()[:32]
            if digest not in self._handed_out and digest not in pieces:
                pieces[digest] = compress(text)
            return digest

        contents = {
            "instructions": piece(initial_state.instructions),
            "server_instructions": piece(initial_state.server_instructions),
            "tools": piece(initial_state.tools),
            "schema": piece(initial_state.baseline.schema),
            "records": {
                table: piece([piece(chunk) for chunk in _chunks(rows)])
                for table, rows in initial_state.baseline.records.items()
            },
        }
        packed = PackedInitialState(task, piece(contents), pieces)
        self._handed_out.update(pieces)
        return packed


def unpack_initial_state(
    digest: str, piece: Callable[[str], Json], *, records: bool
) -> InitialState:
    contents = piece(digest)
    tables = contents["records"] if records else {}
    rows = {
        table: [row for chunk in piece(chunks) for row in piece(chunk)]
        for table, chunks in tables.items()
    }
    told = piece(contents["server_instructions"]) if "server_instructions" in contents else None
    return InitialState(
        tuple(piece(contents["instructions"])),
        tuple(ToolSpec(**tool) for tool in piece(contents["tools"])),
        Baseline(load_schema(piece(contents["schema"])), rows),
        None if told is None else tuple(told),
    )


def _chunks(rows: Sequence[Row]) -> Iterator[list[Row]]:
    """Cut where a row's own values say so: a row that one task adds then moves no later cut."""
    chunk: list[Row] = []
    for row in rows:
        chunk.append(row)
        leading = ascii(tuple(row.values())[:2]).encode()
        if zlib.crc32(leading) % _ROWS_PER_PIECE == 0 and len(chunk) > 16:
            yield chunk
            chunk = []
    if chunk:
        yield chunk
