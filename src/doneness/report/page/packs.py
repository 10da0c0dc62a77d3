"""Embed data in the page as compressed packs, which the browser decodes on demand."""

import base64
import json
import tempfile
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import TextIO

from doneness.core.messages import Json
from doneness.report.words import printable

_LONGEST_TEXT = 20_000
_as_json = json.JSONEncoder(ensure_ascii=False, default=str).encode
_compact = json.JSONEncoder(separators=(",", ":")).encode


class Texts:
    """Numbers each distinct text. Attempts repeat tool replies too far apart for zlib to see."""

    def __init__(self) -> None:
        self._numbers: dict[str, int] = {"": 0}

    def __call__(self, text: str) -> int:
        return self._numbers.setdefault(text, len(self._numbers))

    def value(self, value: Json) -> int:
        return self(_as_json(value))

    def listed(self) -> list[str]:
        return [printable(_cut(text)) for text in self._numbers]


class Packs:
    """Writes packs to a file, and returns the number by which the page finds each."""

    def __init__(self, file: TextIO) -> None:
        self.file = file
        self._written = 0
        self._texts: dict[str, int] = {}

    def attempts(self, attempts: Iterable[tuple[str, Json]], texts: Texts) -> int:
        """Pack attempts by key, one at a time, so that memory does not grow with their number."""

        def pieces() -> Iterator[str]:
            yield '{"attempts":{'
            for number, (key, attempt) in enumerate(attempts):
                yield f'{"," if number else ""}"{key}":{_compact(attempt)}'
            yield f'}},"texts":{_compact(texts.listed())}}}'

        return self._write(pieces())

    def text(self, text: str) -> int:
        """Pack a text that many tasks share, once."""
        if text not in self._texts:
            self._texts[text] = self._write([_compact(printable(text))])
        return self._texts[text]

    def _write(self, pieces: Iterable[str]) -> int:
        deflate = zlib.compressobj()
        data = b"".join(deflate.compress(piece.encode()) for piece in pieces) + deflate.flush()
        self._written += 1
        text = base64.b64encode(data).decode()
        self.file.write(f'<script type="text/plain" id="pack-{self._written}">{text}</script>\n')
        return self._written


@contextmanager
def temporary_packs() -> Iterator[Packs]:
    with tempfile.TemporaryFile("w+", encoding="ascii") as file:
        yield Packs(file)


def _cut(text: str) -> str:
    if len(text) <= _LONGEST_TEXT:
        return text
    return f"{text[:_LONGEST_TEXT]}… ({len(text):,} characters; `doneness export` has them all)"
