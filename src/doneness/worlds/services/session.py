"""One attempt's services, and the requests that reach them as calls."""

import json
from collections.abc import Mapping, Sequence
from contextlib import AsyncExitStack
from dataclasses import replace
from typing import Self

from doneness.core.direct import MAY_QUEUE
from doneness.core.errors import HarnessError, InputError
from doneness.core.messages import Json, ToolResult
from doneness.core.records import Change
from doneness.system import HIDDEN, LOOPBACK, Credentials, expand
from doneness.worlds.forms import form_of
from doneness.worlds.services.application import RunningApplication
from doneness.worlds.services.catalog import Services
from doneness.worlds.services.config import StubRoute
from doneness.worlds.services.issued import IssuedCredentials
from doneness.worlds.services.messages import HttpRequest, HttpResponse, header, parsed_body
from doneness.worlds.services.operations import Operation
from doneness.worlds.services.routes import Route
from doneness.worlds.services.stub import Stub
from doneness.worlds.services.transport import serving
from doneness.worlds.tools import AttemptResources, BadArguments, ToolSession

_LONGEST_TEXT = 2**20


class ServiceSession(ToolSession):
    """It is its own tool source, since other sources need its addresses before it starts."""

    is_server = True

    def __init__(
        self,
        services: Services,
        ports: Mapping[str, int],
        routes: Mapping[str, Sequence[StubRoute]],
        credentials: Credentials,
    ) -> None:
        self.ports, self._services, configs = ports, services, services.configs
        self.placeholders = {f"services.{n}": f"http://{LOOPBACK}:{p}" for n, p in ports.items()}
        self.credentials = credentials
        self.has_background_work = any(one.workers or one.drain for one in configs.values())
        self._operations = {
            one.name: (service, one)
            for service, operations in services.operations.items()
            for one in operations
        }
        self.tools = [one.spec for _, one in self._operations.values()]
        self._stubs = {
            name: Stub(name, routes.get(name, ()), config.stub, self.credentials)
            for name, config in configs.items()
            if config.stub is not None
        }
        self._applications: dict[str, RunningApplication] = {}
        self._headers: dict[str, dict[str, str]] = {}
        self._cookies: dict[str, dict[str, str]] = {name: {} for name in configs}
        self._issued = IssuedCredentials(self.credentials)
        self._has_written = False
        self.unfinished: str | None = None
        """A request that was answered with 202 Accepted by an application without a drain."""

    async def open(self, resources: AttemptResources, stack: AsyncExitStack) -> Self:
        self._schema, place = resources.records.baseline.schema, self._services.place
        for name, config in self._services.configs.items():
            headers = {
                k: expand(v, resources.placeholders, place) for k, v in config.headers.items()
            }
            for key in (k for k, v in headers.items() if not (v.isascii() and v.isprintable())):
                raise InputError(f"the header {key} must be one line of ASCII text", place)
            self._headers[name] = {key: value.strip() for key, value in headers.items()}
            self.credentials.learn_headers(headers.items())
        for name, stub in self._stubs.items():
            await stack.enter_async_context(serving(stub.send, LOOPBACK, self.ports[name]))
        for name, application in self._services.applications.items():
            self._applications[name] = running = RunningApplication(
                application, self.ports[name], resources, stack, self.credentials
            )
            await running.start()
        return self

    def servers_started(self) -> None:
        """What was sent to a stub so far is not the agent's doing."""
        for stub in self._stubs.values():
            stub.reset()

    def with_effects(self, changes: Sequence[Change]) -> list[Change]:
        """The stores' changes without credentials, and then the stubs' rows."""
        effects = (change for stub in self._stubs.values() for change in stub.effects)
        return [*self._issued.hidden_in(changes, self._schema), *effects]

    def as_call(self, service: str, request: HttpRequest) -> tuple[str, dict[str, Json]]:
        """The name and the arguments under which the request is recorded."""
        credentials = self.credentials
        credentials.learn_headers(request.headers)
        operation, in_path = Operation("", Route(request.method, request.path)), dict[str, str]()
        for one in self._services.operations[service]:
            found = one.route.match(request.method, request.segments, request.query)
            if found is not None:
                operation, in_path = one, found
                break
        arguments = operation.arguments_of(request, in_path)
        for name, value in form_of(request.query).items():
            if name in arguments and credentials.is_named(name, value, in_url=True):
                credentials.learn(value)
                arguments[f"query_{name}" if f"query_{name}" in arguments else name] = HIDDEN
        if isinstance(arguments.get("body"), str):
            arguments["body"] = credentials.hide_in_markup(arguments["body"])
        arguments = credentials.hide_in_arguments(arguments)
        slash = "/" * (request.path.endswith("/") and request.segments != "/")
        unnamed = f"{request.method} /{credentials.hide(request.segments[1:])}{slash}"
        return operation.name or unnamed, arguments

    async def call(self, name: str, arguments: Mapping[str, Json]) -> ToolResult:
        """Run an operation as a tool, with the service's headers and the cookies that it set."""
        service, operation = self._operations[name]
        try:
            request = operation.request_for(arguments)
        except BadArguments as error:
            return ToolResult(str(error), "invalid_args", may_have_written=False)
        self.credentials.hide(arguments)  # For what it learns, since the reply may repeat them.
        headers = {"accept": "application/json, */*;q=0.8", **dict(request.headers)}
        headers |= self._headers[service]
        if cookies := self._cookies[service]:
            pairs = [headers.get("cookie"), *(f"{key}={value}" for key, value in cookies.items())]
            headers["cookie"] = "; ".join(filter(None, pairs))
        response, result = await self.exchange(
            service, replace(request, headers=[*headers.items()])
        )
        for line in (value for key, value in response.headers if key == "set-cookie"):
            key, _, value = line.partition(";")[0].partition("=")
            cookies[key.strip()] = value.strip()
        return result

    async def exchange(self, service: str, request: HttpRequest) -> tuple[HttpResponse, ToolResult]:
        """The service's response, and what is recorded of it."""
        peer = self._stubs.get(service) or self._applications[service]
        response = await peer.send(request, by_agent=True)
        self._check_stubs()
        config = self._services.configs[service]
        if response.status == 202 and config.command and not config.drain:
            self.unfinished = self.credentials.hide(f"{request.method} {request.path}")
        with self._issued.watching(request.query.encode() + request.body):
            text = self._text_of(response)
        # What changes during a read or a refused request is the work of a job queued earlier.
        is_idle = request.is_read or 400 <= response.status < 500
        may_have_written = not (is_idle and self.has_background_work and self._has_written)
        self._has_written |= not is_idle
        may_queue = bool(config.workers or config.drain) and not is_idle
        result = ToolResult(text, "execution_error" if response.failed else None, may_have_written)
        return response, replace(result, notes=(MAY_QUEUE,)) if may_queue else result

    def _text_of(self, response: HttpResponse) -> str:
        credentials = self.credentials
        credentials.learn_headers(response.headers)
        body = parsed_body(response.body, header(response.headers, "content-type"))
        if body is None or isinstance(body, str):
            text = credentials.hide_in_markup(body or "")
        else:
            text = json.dumps(credentials.hide(body), ensure_ascii=False)
        if len(text) > _LONGEST_TEXT:
            text = f"{text[:_LONGEST_TEXT]}… ({len(text):,} characters in all)"
        if response.status < 300 and text:
            return text
        location = credentials.hide(header(response.headers, "location"))
        head = f"HTTP {response.status}" + (f" to {location}" if location else "")
        return f"{'Error: ' * response.failed}{head}. {text}".strip()

    def _check_stubs(self) -> None:
        for stub in self._stubs.values():
            if stub.problem:
                raise HarnessError(stub.problem)

    async def drain(self) -> None:
        for name, application in self._applications.items():
            await application.drain(self._headers[name])

    async def check(self) -> None:
        for application in self._applications.values():
            application.check()
        self._check_stubs()

    async def close(self) -> None:
        """Its processes and ports go with the stacks that it was given."""
