"""Carry a server's questions and progress to the client whose request it is working on."""

import asyncio
import secrets
from collections.abc import Awaitable, Callable, Mapping
from typing import Any

from doneness.core.messages import Json
from doneness.guard.policy import GuardFile
from doneness.mcp import (
    INTERNAL_ERROR,
    INVALID_PARAMS,
    META,
    MISSING_CAPABILITY,
    RpcError,
    RpcRequest,
    object_at,
)

_CAPABILITY_FOR = {"elicitation/create": "elicitation", "sampling/createMessage": "sampling"}
"""Not roots: a file server takes them for the folders that it may touch."""
_OF_ONE_HOP = [f"{META}{key}" for key in ("protocolVersion", "clientInfo", "clientCapabilities")]


def relayed(capabilities: Mapping[str, Json]) -> dict[str, Json]:
    """Those of a client's capabilities that the guard passes on."""
    return {key: value for key, value in capabilities.items() if key in _CAPABILITY_FOR.values()}


class Relay:
    """One request on its way to the server. It is the `Caller` of the guard's own client."""

    def __init__(self, request: RpcRequest, file: GuardFile) -> None:
        self.request, self.connection = request, request.connection
        self.capabilities = relayed(request.capabilities)
        self.limit: asyncio.Timeout | None = None
        """The server's time to reply, which starts again once a question is answered."""
        self.questions: asyncio.Queue[tuple[Json, asyncio.Future[Json]]] = asyncio.Queue()
        """For a stateless client, which takes them as a result and answers in a new request."""
        self._file = file
        self._reported = 0

    def params(self, *names: str) -> dict[str, Json]:
        """These of the request's parameters, and its `_meta`."""
        given = self.request.params
        meta = {key: value for key, value in self.request.meta.items() if key not in _OF_ONE_HOP}
        kept = {name: given[name] for name in (*names, "inputResponses") if name in given}
        return kept | ({"_meta": meta} if meta else {})

    def report(self, message: str) -> None:
        """Send progress of the guard's own."""
        self.notify("notifications/progress", {"progress": 1, "message": message})
        self._reported += 1

    def notify(self, method: str, params: Mapping[str, Json]) -> None:
        request = self.request
        if method == "notifications/progress" and "progressToken" in request.meta:
            # Progress must rise, so the server's follows on from the guard's.
            counts = [k for k in ("progress", "total") if isinstance(params.get(k), int | float)]
            moved = {key: params[key] + self._reported for key in counts}
            token = {"progressToken": request.meta["progressToken"]}
            request.notify(method, {**params, **moved, **token})
        elif method == "notifications/message":
            wanted = not request.stateless or f"{META}logLevel" in request.meta
            if wanted and "logging" in self._file.offer:
                request.notify(method, params)

    async def ask(self, questions: Mapping[str, Json]) -> dict[str, Json]:
        for question in questions.values():
            method = str(question.get("method"))
            if (needed := _CAPABILITY_FOR.get(method, "roots")) not in self.capabilities:
                data: Json = {"requiredCapabilities": {needed: {}}}
                raise RpcError(MISSING_CAPABILITY, f"The client cannot answer {method}.", data)
        self._allow(None)
        try:
            async with asyncio.timeout(max(self._file.wait_seconds, self._file.call_seconds)):
                if not self.request.stateless:
                    return {key: await self.request.ask(one) for key, one in questions.items()}
                answers: dict[str, Json] = {}
                while missing := {k: one for k, one in questions.items() if k not in answers}:
                    given = asyncio.get_running_loop().create_future()
                    self.questions.put_nowait((missing, given))
                    answers |= await given
                return {key: answers[key] for key in questions}
        except TimeoutError:
            raise RpcError(INTERNAL_ERROR, "The client did not answer in time.") from None
        finally:
            self._allow(asyncio.get_running_loop().time() + self._file.call_seconds)

    def _allow(self, until: float | None) -> None:
        if self.limit is not None and not self.limit.expired():
            self.limit.reschedule(until)


Work = Callable[[Relay], Awaitable[dict[str, Json]]]


class Relays:
    """Keeps a call open while a stateless client answers, so that it stays one case."""

    def __init__(self, file: GuardFile) -> None:
        self._file = file
        self._open: dict[str, tuple[Relay, asyncio.Future[Json], asyncio.Future[Json]]] = {}

    async def result(self, request: RpcRequest, work: Work) -> dict[str, Json]:
        if not request.stateless:
            return await work(Relay(request, self._file))
        if "requestState" in request.params:
            relay, job = self._resumed(request)
        else:
            relay = Relay(request, self._file)
            job = asyncio.ensure_future(work(relay))
        asked = asyncio.create_task(relay.questions.get())
        either: list[asyncio.Future[Any]] = [job, asked]
        try:
            await asyncio.wait(either, return_when=asyncio.FIRST_COMPLETED)
        except asyncio.CancelledError:
            job.cancel()
            await asyncio.gather(job, return_exceptions=True)  # A write is seen through.
            raise
        finally:
            asked.cancel()
        if job.done():
            return dict(job.result())
        (questions, answers), state = asked.result(), secrets.token_urlsafe()
        self._open[state] = relay, job, answers
        answers.add_done_callback(lambda _: self._open.pop(state, None))
        job.add_done_callback(lambda _: (answers.cancel(), job.cancelled() or job.exception()))
        return {"resultType": "input_required", "inputRequests": questions, "requestState": state}

    def _resumed(self, request: RpcRequest) -> tuple[Relay, asyncio.Future[Json]]:
        relay, job, answers = self._open.get(request.text("requestState")) or (None, None, None)
        if (
            not (relay and job and answers)
            or answers.done()
            or _aim(relay.request) != _aim(request)
        ):
            raise RpcError(INVALID_PARAMS, "`requestState` is used up, or is not this request's.")
        given = request.params.get("inputResponses", {})
        if not isinstance(given, dict) or not all(isinstance(a, dict) for a in given.values()):
            raise RpcError(INVALID_PARAMS, "`inputResponses` must hold an object for each key.")
        relay.request = request
        answers.set_result(given)
        return relay, job

    async def close(self) -> None:
        """End the calls that still wait for an answer."""
        jobs = [job for _, job, _ in self._open.values()]
        for _, _, answers in self._open.values():
            if not answers.done():
                answers.set_exception(RpcError(INTERNAL_ERROR, "The guard is stopping."))
        await asyncio.gather(*jobs, return_exceptions=True)


def _aim(request: RpcRequest) -> Json:
    params = request.params
    return request.method, params.get("name"), params.get("uri"), object_at(params, "arguments")
