"""Stubs of outside services: set replies, faults, and writes as side effects."""

import json
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from contextlib import AsyncExitStack
from urllib.parse import unquote, unquote_plus

from doneness.core.records import Baseline, Change, Column, Records, Row, Table
from doneness.core.task import FaultKind
from doneness.system import HIDDEN, Credentials
from doneness.worlds.forms import form_value
from doneness.worlds.services.config import StubRoute
from doneness.worlds.services.messages import HttpRequest, HttpResponse, header, parsed_body
from doneness.worlds.services.routes import Route
from doneness.worlds.stores import StoreCopy

_FAULTS: Mapping[str, tuple[int, str]] = {
    "outage": (503, "Service Unavailable"),
    "lost-reply": (504, "The request timed out before a reply arrived."),
    "rate-limit": (429, "Too Many Requests"),
    "denied": (403, "This account lacks the permission for this action."),
}
_EFFECTS = Table(
    {"method": Column("text", default="POST"), "path": Column("text"), "body": Column("json")},
    effect=True,
)


def fault_response(kind: FaultKind | str) -> HttpResponse:
    status, text = _FAULTS[kind]
    return HttpResponse.of(status, {"error": text}, [("retry-after", "1")] * (status == 429))


class _Tables(StoreCopy):
    """It never changes: each attempt's `Stub` has the rows."""

    def __init__(self, names: Collection[str]) -> None:
        self.baseline = Baseline(dict.fromkeys(names, _EFFECTS), dict.fromkeys(names, ()))
        self.placeholders = {}

    async def changes(self) -> Sequence[Change]:
        return ()


class StubStore:
    """Declares the effects tables."""

    def __init__(self, names: Collection[str]) -> None:
        self._tables = _Tables(names)

    async def given_tables(self) -> Collection[str]:
        return ()

    async def baseline(self, given: Records) -> Baseline:
        return self._tables.baseline

    async def copy(self, given: Records, stack: AsyncExitStack) -> StoreCopy:
        return self._tables


class Stub:
    """One attempt's stub. It forwards nothing."""

    def __init__(
        self,
        name: str,
        of_task: Sequence[StubRoute],
        of_world: Sequence[StubRoute],
        credentials: Credentials,
    ) -> None:
        self._name, self._credentials, self._of_task = name, credentials, len(of_task)
        self._routes = [(Route.parse(route.request), route) for route in (*of_task, *of_world)]
        self.reset()

    def reset(self) -> None:
        self._credentials = self._credentials.with_digests()
        self.effects: list[Change] = []
        self.problem: str | None = None
        """Set once a request fitted no route, so that the attempt cannot be graded."""
        self._uses: Counter[int] = Counter()
        self._answered: dict[str, HttpResponse] = {}

    async def send(self, request: HttpRequest, *, by_agent: bool = False) -> HttpResponse:
        self._credentials.learn_headers(request.headers)
        row = self._row(request)
        fitting = [
            (number, entry)
            for number, (route, entry) in enumerate(self._routes)
            if route.match(request.method, request.segments, request.query) is not None
        ]
        # A task's own route that changes only the reply must not hide the write.
        usual = next((e.effect for n, e in fitting if n >= self._of_task and not e.fault), None)
        is_lost = False
        for number, entry in fitting:
            if self._uses[number] == entry.times or (is_lost and entry.fault):
                continue
            self._uses[number] += 1
            if entry.fault == "lost-reply":
                is_lost = True
            elif entry.fault:
                return fault_response(entry.fault)
            else:
                effect = entry.effect or (usual if number < self._of_task else None)
                response = self._carry_out(request, row, entry, effect, self._uses[number])
                return fault_response("lost-reply") if is_lost else response
        cause = f"the stub {self._name!r} has no route for {row['method']} {row['path']}"
        # An agent may try a path that does not exist. A write, though, might have been real.
        if not (by_agent and request.is_read):
            self.problem = self.problem or f"{cause}; add one to world.services.{self._name}.stub"
        return HttpResponse.of(501, {"error": cause})

    def _carry_out(
        self, request: HttpRequest, row: Row, entry: StubRoute, effect: str | None, count: int
    ) -> HttpResponse:
        key = header(request.headers, "idempotency-key")
        key = key and repr((key, row))
        if key in self._answered:
            return self._answered[key]
        reply = json.loads(json.dumps(entry.reply).replace("{n}", str(count)))
        response = HttpResponse.of(entry.status, reply, list(entry.headers.items()))
        if effect and not response.failed:
            self.effects.append(Change(effect, None, row))
            if key:
                self._answered[key] = response
        return response

    def _row(self, request: HttpRequest) -> Row:
        kept, credentials = [], self._credentials
        for pair in filter(None, request.query.split("&")):
            name, _, value = map(unquote_plus, pair.partition("="))
            if credentials.is_named(name, value, in_url=True):
                credentials.learn(value)
                pair = f"{name}={credentials.mask(value)}"
            # A key from the application's settings says nothing of what was done.
            if credentials.hide_known(pair).partition("=")[2] != HIDDEN:
                kept.append(pair)
        kind = header(request.headers, "content-type")
        body = parsed_body(request.body, kind)
        body = credentials.hide_in_markup(body) if isinstance(body, str) else credentials.hide(body)
        if "form" in kind and isinstance(body, dict):
            body = {name: form_value(value) for name, value in body.items()}
        path = unquote(request.path) + (f"?{'&'.join(kept)}" if kept else "")
        return {"method": request.method, "path": credentials.hide_known(path), "body": body}
