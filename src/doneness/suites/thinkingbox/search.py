"""Policy search for the tool servers: answered in this process, or by a user's Typesense."""

import asyncio
import json
import os
import sys
import threading
from functools import cached_property
from typing import TYPE_CHECKING
from urllib.parse import urlsplit

from doneness.core.errors import InputError
from doneness.core.messages import Json
from doneness.system import in_thread

if TYPE_CHECKING:
    from doneness.suites.thinkingbox.embeddings import Embedder, ModelFiles
    from doneness.suites.thinkingbox.ranking import Index

_LONGEST_REQUEST = 2**28


class Search:
    def __init__(self, choice: str) -> None:
        """`hybrid`, `keywords`, or the URL of a Typesense server."""
        self._choice = choice
        self._url = None if choice in ("hybrid", "keywords") else _checked_url(choice)
        self._server: asyncio.Server | None = None
        self._starting = asyncio.Lock()
        self._one_at_a_time = threading.Lock()
        self._indexes: dict[tuple[str, ...], Index] = {}

    @cached_property
    def _model(self) -> "ModelFiles | None":
        from doneness.suites.thinkingbox.embeddings import MODEL, Unavailable, fetch

        try:
            return fetch() if self._choice == "hybrid" else None
        except Unavailable as error:
            cause = f"the embedding model {MODEL} cannot be had ({error})"
            print(f"Policy search ranks by keywords alone: {cause}.", file=sys.stderr)
            return None

    def description(self) -> str:
        if self._url:
            return f"Typesense at {self._url}"
        return f"embedded: keywords and {self._model.name}" if self._model else "embedded: keywords"

    async def address(self) -> Json:
        """What `hosted.typesense` needs to reach the search."""
        if self._url:
            return {"url": self._url, "key": os.environ.get("TYPESENSE_API_KEY")}
        async with self._starting:
            if self._server is None:
                self._server = await asyncio.start_server(
                    self._answer, "127.0.0.1", 0, limit=_LONGEST_REQUEST
                )
        return {"port": self._server.sockets[0].getsockname()[1]}

    async def _answer(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        reply: Json
        try:
            request = json.loads(await reader.readline())
            ranked = await in_thread(lambda: self.rank(request["query"], tuple(request["texts"])))
            reply = {"ranked": ranked}
        except Exception as error:
            reply = {"error": f"{type(error).__name__}: {error}"}
        writer.write(json.dumps(reply).encode() + b"\n")
        writer.close()

    @cached_property
    def _embedder(self) -> "Embedder | None":
        from doneness.suites.thinkingbox.embeddings import Embedder

        return Embedder(self._model) if self._model else None

    def rank(self, query: str, texts: tuple[str, ...]) -> list[tuple[int, int, float]]:
        """Each text's position, keyword score and distance, nearest first."""
        from doneness.suites.thinkingbox.ranking import Index

        with self._one_at_a_time:
            if texts not in self._indexes:
                self._indexes[texts] = Index(texts, self._embedder)
            return self._indexes[texts].rank(query)

    async def close(self) -> None:
        self._starting = asyncio.Lock()  # A lock belongs to one event loop.
        server, self._server = self._server, None
        if server is not None:
            server.close()


def _checked_url(text: str) -> str:
    try:
        parts = urlsplit(text)
        usable = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        usable = False
    if not usable:
        raise InputError("expected hybrid, keywords, or the URL of a Typesense", "--search")
    if parts.username or parts.query:
        raise InputError("put the key in TYPESENSE_API_KEY, not in the URL", "--search")
    return text.rstrip("/")
