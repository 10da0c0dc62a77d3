"""The recording proxy, which makes each of an agent's requests a call of the episode."""

import re
from collections.abc import AsyncIterator, Mapping
from contextlib import AsyncExitStack, asynccontextmanager
from functools import partial

from doneness.core.direct import BoundArguments, MakeCall
from doneness.core.messages import Message, ToolResult
from doneness.worlds.services.messages import HttpRequest, HttpResponse, header
from doneness.worlds.services.session import ServiceSession
from doneness.worlds.services.stub import fault_response
from doneness.worlds.services.transport import serving

_LOOPBACK_ADDRESS = re.compile(rb"\b(?:127\.0\.0\.1|localhost|0\.0\.0\.0):(\d+)")
_TEXTUAL = re.compile(r"text/|json|xml")


@asynccontextmanager
async def recording_proxies(
    session: ServiceSession, call: MakeCall, host: str
) -> AsyncIterator[Mapping[str, str]]:
    """Each has a port of its own, so that absolute paths, redirects and cookies work."""
    proxy, urls = _Proxy(session, call), {}
    async with AsyncExitStack() as stack:
        for name, behind in session.ports.items():
            port = await stack.enter_async_context(serving(partial(proxy.respond, name), host, 0))
            address = f"[{host}]:{port}" if ":" in host else f"{host}:{port}"
            proxy.addresses[b"%d" % behind] = address.encode()
            urls[name] = f"http://{address}"
        yield urls


class _Proxy:
    def __init__(self, session: ServiceSession, call: MakeCall) -> None:
        self._session, self._call = session, call
        self.addresses: dict[bytes, bytes] = {}
        """Each proxy's host and port, by the port of the service behind it."""

    async def respond(self, service: str, request: HttpRequest) -> HttpResponse:
        if not request.path.startswith("/"):
            return HttpResponse.of(400, {"error": "This is a base URL, and no forward proxy."})
        answers: list[tuple[HttpResponse, ToolResult]] = []

        async def run() -> ToolResult:
            answers.append(await self._session.exchange(service, request))
            return answers[0][1]

        name, arguments = self._session.as_call(service, request)
        reply = await self._call(name, BoundArguments(arguments, run))
        if reply is None:
            return HttpResponse.of(410, {"error": "The attempt is over."})
        if answers and (reply.text, reply.error) == (answers[0][1].text, answers[0][1].error):
            return self._with_our_addresses(answers[0][0])
        return _in_its_place(reply, was_sent=bool(answers))

    def _with_our_addresses(self, response: HttpResponse) -> HttpResponse:
        """A link to a service's own port would lead the agent past the proxy."""

        def rewritten(data: bytes) -> bytes:
            return _LOOPBACK_ADDRESS.sub(lambda found: self.addresses.get(found[1], found[0]), data)

        headers = [
            (k, rewritten(v.encode("latin-1")).decode("latin-1")) for k, v in response.headers
        ]
        is_text = _TEXTUAL.search(header(headers, "content-type"))
        body = rewritten(response.body) if is_text else response.body
        return HttpResponse(response.status, headers, body)


def _in_its_place(reply: Message, *, was_sent: bool) -> HttpResponse:
    """The response for a call that a fault or the guard answered."""
    if reply.error is None:
        return HttpResponse.of(200, {"message": reply.text})
    faults = [note.removeprefix("fault:") for note in reply.notes if note.startswith("fault:")]
    usual = fault_response(faults[0]) if faults else HttpResponse(409 if was_sent else 403)
    cause = reply.text.removeprefix("Error: ")
    return HttpResponse.of(usual.status, {"error": cause}, usual.headers)
