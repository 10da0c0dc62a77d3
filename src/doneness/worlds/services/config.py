"""An entry of `world.services`."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Field, JsonValue, model_validator

from doneness.core.task import FaultKind
from doneness.worlds.config_fields import Command, Names, Text, WorldSection
from doneness.worlds.services.routes import Route


def _route(text: str) -> str:
    Route.parse(text)
    return text


def _path(text: str) -> str:
    if not re.fullmatch(r"/[!-~]*", text):
        raise ValueError("write a path, such as /health")
    return text


def _name(text: str) -> str:
    if not re.fullmatch(r"[A-Za-z0-9_-]{1,64}", text):
        raise ValueError("a name holds up to 64 letters, digits, _ and -")
    return text


def _headers(headers: dict[str, str]) -> dict[str, str]:
    for name, value in headers.items():
        if not re.fullmatch(r"[A-Za-z0-9_-]+", name) or not re.fullmatch(r"[ -~]*", value):
            raise ValueError(f"the header {name} must be one line of ASCII text")
    return {name.lower(): value.strip() for name, value in headers.items()}


def _short_form(value: Any) -> Any:
    return {"request": value} if isinstance(value, str) else value


PlainName = Annotated[str, AfterValidator(_name)]
RouteText = Annotated[str, AfterValidator(_route)]
HeaderFields = Annotated[dict[str, Text], AfterValidator(_headers)]


class StubRoute(WorldSection):
    """What a stub does with the requests that fit."""

    request: RouteText = Field(description="Method and path. * is one segment, and ** any number.")
    reply: JsonValue = Field(
        {}, description="Sent as JSON, or as it is if it is text. {n} counts the route's replies."
    )
    status: int = Field(200, ge=200, le=599, description="From 400 up, there is no side effect.")
    headers: HeaderFields = Field({}, description="The reply's headers.")
    effect: str | None = Field(
        None, min_length=1, description="The table that gets a row for each such request."
    )
    fault: FaultKind | None = Field(
        None, description="Fail instead. With lost-reply, the next route that fits is carried out."
    )
    times: int | None = Field(None, ge=1, description="Apply this often in an attempt.")

    @model_validator(mode="after")
    def _fault_alone(self) -> Self:
        if self.fault and self.model_fields_set & {"reply", "status", "headers", "effect"}:
            raise ValueError("a fault is a route of its own; put it before the one that replies")
        return self


@dataclass(frozen=True, slots=True)
class TaskServices:
    """What one task sets, as its `Setup.config`."""

    stubs: Mapping[str, Sequence[StubRoute]] = field(default_factory=dict)
    """Routes that come before the world's."""
    compared: Sequence[str] = ()
    """Arguments that its rules compare, and which therefore must not be hidden."""


class OperationEntry(WorldSection):
    request: RouteText = Field(description="Method and path, as in POST /orders/{id}/cancel.")
    description: str = Field("", description="What a model is told of it.")
    arguments: dict[
        str, Literal["string", "integer", "number", "boolean", "object", "array"] | dict[str, Any]
    ] = Field({}, description="Each argument's type or JSON Schema. If given, there are no others.")
    body: Literal["json", "form"] = Field("json", description="How a tool call sends its body.")

    @model_validator(mode="after")
    def _no_wildcard(self) -> Self:
        if "*" in self.request:
            raise ValueError("an operation has one method, and names what varies, as in {id}")
        return self


class ServiceConfig(WorldSection):
    """An HTTP application, or a stub of an outside service.

    Its texts may hold the placeholders of a server, and {services.NAME}.
    """

    command: Command = Field([], description="Starts the application on 127.0.0.1:{port}.")
    env: dict[str, Text] = Field({}, repr=False, description="Also for its workers and drain.")
    ready: Annotated[str, AfterValidator(_path)] | None = Field(
        None, description="A path that answers once it has started. By default, an open port."
    )
    workers: list[Command] = Field([], description="Commands that run beside it.")
    drain: RouteText | Command | None = Field(
        None, description="A command, or a request such as POST /jobs/run, that ends queued jobs."
    )
    preload: bool = Field(False, description="Load a Python application once, then fork it.")
    start_seconds: float = Field(60, gt=0, description="How long it may take to start.")
    stub: list[StubRoute] | None = Field(None, description="Routes. The first that fits applies.")
    operations: dict[
        PlainName,
        Annotated[
            OperationEntry,
            BeforeValidator(_short_form, json_schema_input_type=OperationEntry | str),
        ],
    ] = Field({}, description="Names for requests. Each is also a tool.")
    openapi: str | None = Field(None, description="An OpenAPI or Swagger file with operations.")
    headers: HeaderFields = Field(
        {}, repr=False, description="Sent when an operation is called as a tool."
    )
    secret: Names = Field([], description="Further fields and headers that hold credentials.")
    not_secret: Names = Field([], description="Fields that only look like credentials.")

    @model_validator(mode="after")
    def _one_kind(self) -> Self:
        if bool(self.command) == (self.stub is not None):
            raise ValueError("a service has either a command or a stub")
        own = {"env", "ready", "workers", "drain", "preload", "start_seconds"}
        if not self.command and (extra := sorted(own & self.model_fields_set)):
            raise ValueError(f"{extra[0]} needs a command")
        if self.command and not any("{port}" in t for t in (*self.command, *self.env.values())):
            raise ValueError("each attempt has its own port: put {port} in the command or env")
        if [] in (*self.workers, self.drain):
            raise ValueError("a command cannot be empty")
        return self

    @property
    def commands(self) -> list[list[str]]:
        drain = [self.drain] if isinstance(self.drain, list) else []
        return [self.command, *self.workers, *drain] if self.command else []

    @property
    def texts(self) -> list[str]:
        """Every text that may hold placeholders."""
        words = (word for command in self.commands for word in command)
        return [*words, *self.env.values(), *self.headers.values()]
