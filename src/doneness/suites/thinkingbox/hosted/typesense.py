"""Stands in for the `typesense` client library, as far as the benchmark's servers use it.

The servers turn a failed search into an ordinary reply, for which the agent would be blamed. So
an outage ends this process instead, which leaves the attempt ungraded.
"""

import json
import os
import socket
import sys
import urllib.error
import urllib.parse
import urllib.request  # Not httpx2: importing it would slow the start of every server host.
from types import SimpleNamespace
from typing import NoReturn

from doneness.core.messages import Json

_SECONDS = 100

settings: dict[str, Json] = {}
"""Set in each child: the `port` of the embedded search, or the `url` and `key` of a Typesense.

With neither, documents come back unranked, which does for working out a target.
"""


class TypesenseClientError(Exception):
    pass


class ObjectNotFound(TypesenseClientError):
    pass


class ObjectAlreadyExists(TypesenseClientError):
    pass


class ServiceUnavailable(TypesenseClientError):
    pass


exceptions = sys.modules[__name__]


def install() -> None:
    sys.modules["typesense"] = sys.modules["typesense.exceptions"] = sys.modules[__name__]


def _outage(cause: object) -> NoReturn:
    print(f"The policy search failed: {cause}", file=sys.stderr, flush=True)
    os._exit(1)


class _Embedded:
    """Holds the documents. Ranking is done by Doneness's own process, which has the model."""

    def __init__(self) -> None:
        self._collections: dict[str, list[Json]] = {}

    def _documents(self, name: str) -> list[Json]:
        if name not in self._collections:
            raise ObjectNotFound(name)
        return self._collections[name]

    def create(self, schema: Json) -> Json:
        if schema["name"] in self._collections:
            raise ObjectAlreadyExists(schema["name"])
        self._collections[schema["name"]] = []
        return schema

    def retrieve(self, name: str) -> Json:
        return {"name": name, "num_documents": len(self._documents(name))}

    def delete(self, name: str) -> Json:
        found = self.retrieve(name)
        del self._collections[name]
        return found

    def add(self, name: str, document: Json) -> Json:
        self._documents(name).append(document)
        return document

    def multi_search(self, searches: Json, common: Json) -> Json:
        return {"results": [self._search(common | search) for search in searches["searches"]]}

    def _search(self, search: Json) -> Json:
        documents = self._documents(search["collection"])
        ranked = self._rank(search["q"], documents) if search["q"].strip() else []
        filters = search.get("filter_by", "").split(" || ")
        allowed = {part.removeprefix("source:=") for part in filters if part}
        groups: dict[str, list[Json]] = {}
        for index, keyword_score, distance in ranked:
            document = documents[index]
            hit = {"document": document, "text_match": keyword_score}
            if "embedding" in search.get("query_by", ""):
                hit["vector_distance"] = distance
            if not allowed or document["source"] in allowed:
                groups.setdefault(document["source"], []).append(hit)
        limit = search.get("group_limit", 3)
        hits = [{"group_key": [key], "hits": hits[:limit]} for key, hits in groups.items()]
        return {"found": len(hits), "grouped_hits": hits[: search.get("per_page", 10)]}

    def _rank(self, query: str, documents: list[Json]) -> Json:
        if "port" not in settings:
            return [(index, 0, 1.0) for index in range(len(documents))]
        request = {"query": query, "texts": [document["text"] for document in documents]}
        try:
            with socket.socket() as connection:
                connection.settimeout(_SECONDS)
                connection.connect(("127.0.0.1", settings["port"]))
                connection.sendall(json.dumps(request).encode() + b"\n")
                reply = json.loads(connection.makefile("rb").readline())
        except (OSError, ValueError) as error:
            _outage(error)
        return reply["ranked"] if "ranked" in reply else _outage(reply["error"])


class _Remote:
    def __init__(self, key: str) -> None:
        self._key = settings["key"] or key

    def _send(self, method: str, path: str, body: Json = None) -> Json:
        request = urllib.request.Request(
            settings["url"].rstrip("/") + path,
            None if body is None else json.dumps(body).encode(),
            {"X-TYPESENSE-API-KEY": self._key, "Content-Type": "application/json"},
            method=method,
        )
        try:
            with urllib.request.urlopen(request, timeout=_SECONDS) as response:
                return json.load(response)
        except (OSError, ValueError) as error:
            status = error.code if isinstance(error, urllib.error.HTTPError) else None
            if status == 404 and method in ("GET", "DELETE"):
                raise ObjectNotFound(path) from None
            if status == 409:
                raise ObjectAlreadyExists(path) from None
            _outage(f"Typesense at {settings['url']}: {error}")

    def create(self, schema: Json) -> Json:
        return self._send("POST", "/collections", schema)

    def retrieve(self, name: str) -> Json:
        return self._send("GET", f"/collections/{name}")

    def delete(self, name: str) -> Json:
        return self._send("DELETE", f"/collections/{name}")

    def add(self, name: str, document: Json) -> Json:
        return self._send("POST", f"/collections/{name}/documents", document)

    def multi_search(self, searches: Json, common: Json) -> Json:
        reply = self._send("POST", f"/multi_search?{urllib.parse.urlencode(common)}", searches)
        # A search that fails still comes back with status 200. Only a bad query is the agent's.
        for result in reply.get("results", ()):
            if "error" in result and result.get("code") not in (400, 422):
                _outage(f"Typesense at {settings['url']}: {result['error']}")
        return reply


class _Collections:
    def __init__(self, backend: _Embedded | _Remote) -> None:
        self._backend = backend
        self.create = backend.create

    def __getitem__(self, name: str) -> SimpleNamespace:
        backend = self._backend
        return SimpleNamespace(
            retrieve=lambda: backend.retrieve(name),
            delete=lambda: backend.delete(name),
            documents=SimpleNamespace(create=lambda document: backend.add(name, document)),
        )


class Client:
    def __init__(self, config: Json) -> None:
        backend = _Remote(config.get("api_key", "")) if "url" in settings else _Embedded()
        self.collections = _Collections(backend)
        self.multi_search = SimpleNamespace(perform=backend.multi_search)
