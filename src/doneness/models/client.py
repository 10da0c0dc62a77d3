"""The model client, with retries, error classification and usage metering."""

import asyncio
import random
import time
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from doneness.core.errors import AgentError, FatalError, HarnessError
from doneness.core.messages import Json, Message, ToolSpec
from doneness.core.usage import Meter, Usage
from doneness.models import protocol
from doneness.models.address import address_of
from doneness.models.anthropic_messages import AnthropicMessages
from doneness.models.chat import ChatCompletions
from doneness.models.failures import RequestFailure, failure_in
from doneness.models.pricing import Pricing
from doneness.models.responses import Responses
from doneness.models.settings import ModelSettings
from doneness.models.throttle import Throttle
from doneness.models.transport import Transport

_LONGEST_WAIT = 300.0
_LONGEST_BACKOFF = 60.0
_THROTTLES_PER_RETRY = 10
_TOOLS_KEPT = 4096
_AGENT_ENDINGS = {"overflow": "context_overflow", "malformed": "malformed_call"}


@dataclass(slots=True)
class _Tries:
    """How one request has fared so far."""

    faults: int = 0
    throttles: int = 0
    stalls: int = 0
    """Refusals since the model last answered anyone."""
    replies_seen: int = -1


@dataclass(frozen=True, slots=True)
class _Pool:
    transport: Transport
    throttle: Throttle = field(default_factory=Throttle)


class Model:
    """A model client, shared by every attempt in a process. It pickles as its settings."""

    def __init__(self, settings: ModelSettings) -> None:
        """Raises `InputError` for a missing key or address. Nothing is sent."""
        self.settings = settings
        self._address = address_of(settings)
        self._protocol = _protocol_for(settings, self._address.vendor)
        self._pricing = Pricing(settings, self._address)
        self._pools: dict[asyncio.AbstractEventLoop, _Pool] = {}
        self._tools: dict[int, tuple[ToolSpec, bytes]] = {}
        self._last_tools: tuple[Sequence[ToolSpec], bytes] = (), b""
        self._reached = False

    def __reduce__(self) -> tuple[Any, ...]:
        return Model, (self.settings,)

    async def complete(
        self,
        instructions: Sequence[str],
        messages: Sequence[Message],
        tools: Sequence[ToolSpec] = (),
        *,
        role: str,
        meter: Meter,
    ) -> Message:
        """Request the next assistant message, and meter its usage under `role`.

        Raises `FatalError` when no request can work, `AgentError` for what the model did in the
        role `agent`, and `HarnessError` for any other lasting fault.
        """
        body = self._body(instructions, messages, tools)
        began = time.monotonic()
        pool = self._pool()
        tries = _Tries()
        useful = 0.0
        try:
            while True:
                await pool.throttle.enter(first=bool(tries.faults or tries.throttles))
                try:
                    sent = time.monotonic()
                    reply = await pool.transport.post(body)
                    took = time.monotonic() - sent
                    message = self._read(reply, messages, tools, role, meter)
                except RequestFailure as failure:
                    # The slot is held meanwhile, or queued requests would fail the same way.
                    await asyncio.sleep(self._delay(failure, tries, pool.throttle, role))
                    meter.add(role, Usage(retries=1))
                else:
                    useful = took
                    pool.throttle.answered()
                    return message
                finally:
                    pool.throttle.leave()
        finally:
            if role == "agent":
                meter.waited += time.monotonic() - began - useful

    async def close(self) -> None:
        """Close the connections. A later request opens new ones."""
        pool = self._pools.pop(asyncio.get_running_loop(), None)
        if pool:
            await pool.transport.close()

    def _pool(self) -> _Pool:
        loop = asyncio.get_running_loop()
        if loop not in self._pools:
            self._pools = {old: pool for old, pool in self._pools.items() if not old.is_closed()}
            self._pools[loop] = _Pool(Transport(self.settings, self._address))
        return self._pools[loop]

    def _body(
        self, instructions: Sequence[str], messages: Sequence[Message], tools: Sequence[ToolSpec]
    ) -> bytes:
        fields = self._protocol.request(instructions, messages, tools=bool(tools))
        body = protocol.to_json(
            {name: value for name, value in fields.items() if value is not None}
        )
        if not tools:
            return body
        # Only a tuple is sure to hold the same tools as last time.
        if tools is not self._last_tools[0] or not isinstance(tools, tuple):
            self._last_tools = tools, b",".join(map(self._tool, tools))
        return b'%s,"tools":[%s]}' % (body[:-1], self._last_tools[1])

    def _tool(self, spec: ToolSpec) -> bytes:
        if id(spec) not in self._tools:
            if len(self._tools) >= _TOOLS_KEPT:
                self._tools.clear()
            # Holding the spec keeps its id from being given to another.
            self._tools[id(spec)] = spec, protocol.to_json(self._protocol.tool(spec))
        return self._tools[id(spec)][1]

    def _read(
        self,
        body: bytes,
        messages: Sequence[Message],
        tools: Sequence[ToolSpec],
        role: str,
        meter: Meter,
    ) -> Message:
        self._reached = True
        try:
            reply = protocol.from_json(body)
        except (ValueError, RecursionError):
            raise RequestFailure("transient", "the reply is cut off, or is not JSON") from None
        if not isinstance(reply, dict):
            raise RequestFailure("transient", "the reply is not a JSON object")
        # Some gateways fill in zeros for counts that they do not have.
        counted = isinstance(reply.get("usage"), dict) and any(
            protocol.count(reply["usage"], name) for name in reply["usage"]
        )
        if counted:
            meter.add(role, self._usage(reply))  # Even a useless reply is paid for.
        if reply.get("error"):
            raise failure_in(reply)
        try:
            message = self._protocol.message(reply, protocol.CallIds(messages), tools)
        except (LookupError, TypeError, AttributeError) as error:
            raise RequestFailure(
                "transient", f"the reply does not fit the protocol ({error!r})"
            ) from None
        if not counted:
            meter.add(role, Usage(requests=1, cost=None))
        return message

    def _usage(self, reply: Json) -> Usage:
        tokens = self._protocol.tokens(reply["usage"])
        return Usage(
            requests=1,
            input_tokens=tokens.input,
            cached_tokens=tokens.cached,
            output_tokens=tokens.output,
            reasoning_tokens=tokens.reasoning,
            cost=self._pricing.cost(tokens, reply.get("model")),
        )

    def _delay(
        self, failure: RequestFailure, tries: _Tries, throttle: Throttle, role: str
    ) -> float:
        """Seconds until the next try. Raises where there is to be none."""
        settings = self.settings
        asked = failure.retry_after
        if failure.kind == "throttled":
            throttle.throttled()
            tries.throttles += 1
            tries.stalls = tries.stalls + 1 if tries.replies_seen == throttle.replies else 1
            tries.replies_seen = throttle.replies
            if 0 < settings.retries < tries.stalls or (asked or 0) > _LONGEST_WAIT:
                cause = self._cause(failure, role)
                raise FatalError(f"{cause} The limit does not lift; the quota may be spent.")
            spent = tries.throttles > settings.retries * _THROTTLES_PER_RETRY
            # Limits are counted by the minute, so with no hint the tries have to span one.
            doublings = tries.stalls + 1 if asked is None else tries.stalls - 1
        elif failure.kind in ("transient", "unreachable"):
            tries.faults += 1
            spent = tries.faults > settings.retries or (asked or 0) > _LONGEST_WAIT
            doublings = tries.faults - 1
        else:
            raise self._error(failure, role) from None
        if spent:
            raise self._error(failure, role) from None
        backoff = min(_LONGEST_BACKOFF, settings.backoff * 2.0 ** min(doublings, 30))
        return max(asked or 0.0, backoff) * random.uniform(1.0, 1.25)

    def _error(self, failure: RequestFailure, role: str) -> Exception:
        cause = self._cause(failure, role)
        if failure.kind in _AGENT_ENDINGS and role == "agent":
            return AgentError(_AGENT_ENDINGS[failure.kind], cause)
        if failure.kind == "key":
            return FatalError(f"{cause} {self._address.key_hint}")
        never_there = failure.kind == "unreachable" and not self._reached
        if failure.kind == "fatal" or never_there or self._blames_an_option(failure):
            return FatalError(cause)
        return HarnessError(cause)

    def _blames_an_option(self, failure: RequestFailure) -> bool:
        named = any(name in str(failure) for name in self.settings.options)
        return failure.kind == "rejected" and named and not self._reached

    def _cause(self, failure: RequestFailure, role: str) -> str:
        detail = " ".join(self._address.scrub(str(failure)).split())[:500].rstrip(".")
        return f"The {role}'s model {self.settings.model} at {self._address.url} failed: {detail}."


def _protocol_for(settings: ModelSettings, vendor: str | None) -> protocol.ProviderProtocol:
    if settings.provider == "anthropic":
        return AnthropicMessages(settings)
    if settings.provider == "responses":
        return Responses(settings)
    return ChatCompletions(settings, vendor)
