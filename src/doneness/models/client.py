"""The model client: sends a conversation, retries, and meters the usage."""

import asyncio
import time
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any

from doneness.core.messages import Json, Message, ToolSpec
from doneness.core.usage import Meter, Usage
from doneness.models import anthropic_stream, protocol
from doneness.models.address import address_of
from doneness.models.blame import Blame, FailedRequest
from doneness.models.endpoint import Endpoint
from doneness.models.failures import RequestFailure, failure_in
from doneness.models.pricing import Pricing
from doneness.models.probe import Probe
from doneness.models.retries import Tries
from doneness.models.settings import ModelSettings
from doneness.models.throttle import Throttle
from doneness.models.tools import with_real_names
from doneness.models.truncation import Prompt, with_prompt_check

if TYPE_CHECKING:
    from doneness.models.transport import ReplyBody, Transport


@dataclass(frozen=True, slots=True)
class _Pool:
    transport: "Transport"
    throttle: Throttle = field(default_factory=Throttle)
    probe: Probe = field(default_factory=Probe)


@dataclass(slots=True)
class _Request:
    instructions: Sequence[str]
    messages: Sequence[Message]
    tools: Sequence[ToolSpec]
    role: str
    meter: Meter
    endpoint: Endpoint
    max_tokens: int | None = None
    """In place of a default limit that the server had no room for."""
    body: bytes = b""
    seconds: float = 0.0
    """How long the try that succeeded took."""


class Model:
    """A model client, shared by every attempt in a process. It pickles as its settings."""

    def __init__(self, settings: ModelSettings) -> None:
        """Raises `InputError` for a missing key or address. Nothing is sent."""
        self.settings = settings
        self._address = address_of(settings)
        self._endpoint = Endpoint(settings, self._address)
        self._pricing = Pricing(settings, self._address)
        self._blame = Blame(settings, self._address)
        self._pools: dict[asyncio.AbstractEventLoop, _Pool] = {}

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
        began = time.monotonic()
        # A copy, since the reply must be read against the tools that were offered.
        request = _Request(instructions, messages, tuple(tools), role, meter, self._endpoint)
        try:
            pool = self._pool()
            if self._blame.answered:
                return await self._send(request, pool)
            async with pool.probe.turn():
                return await self._send(request, pool)
        finally:
            if role == "agent":
                meter.waited += time.monotonic() - began - request.seconds

    async def close(self) -> None:
        """Close the connections. A later request opens new ones."""
        pool = self._pools.pop(asyncio.get_running_loop(), None)
        if pool:
            await pool.transport.close()

    def _pool(self) -> _Pool:
        loop = asyncio.get_running_loop()
        if loop not in self._pools:
            # Commands that call no model are spared the import of the HTTP client.
            from doneness.models.transport import Transport

            self._pools = {old: pool for old, pool in self._pools.items() if not old.is_closed()}
            self._pools[loop] = _Pool(Transport(self._address, self.settings.timeout))
        return self._pools[loop]

    async def _send(self, request: _Request, pool: _Pool) -> Message:
        """Send the request, in another form if the server asks for one, and assign any blame."""
        opening = not request.meter.usage.get(request.role, Usage()).requests
        while True:
            endpoint = request.endpoint = self._endpoint
            request.body = endpoint.body(
                request.instructions, request.messages, request.tools, request.max_tokens
            )
            try:
                return await self._send_with_retries(request, pool)
            except RequestFailure as failure:
                if not self._adapt(request, failure):
                    failed = FailedRequest(
                        role=request.role,
                        url=endpoint.url,
                        body=request.body,
                        opening=opening,
                        instructions=sum(map(bool, request.instructions)),
                        switched=endpoint.switched,
                    )
                    raise self._blame.error(failure, failed) from None
            request.meter.add(request.role, Usage(retries=1))

    def _adapt(self, request: _Request, failure: RequestFailure) -> bool:
        """Change what the server refused, if that was our choice and not the user's."""
        if failure.kind == "needs_responses" and request.endpoint.can_switch:
            if not self._endpoint.switched:
                self._endpoint = Endpoint(self.settings, self._address, switched=True)
            return True
        if request.max_tokens is None:
            request.max_tokens = request.endpoint.lower_limit(failure)
            return request.max_tokens is not None
        return False

    async def _send_with_retries(self, request: _Request, pool: _Pool) -> Message:
        tries = Tries(self.settings, pool.throttle)
        while True:
            await pool.throttle.enter(first=bool(tries.faults or tries.throttles))
            try:
                sent = time.monotonic()
                reply = await pool.transport.post(request.endpoint.url, request.body)
                took = time.monotonic() - sent
                message = self._read(reply, request)
            except RequestFailure as failure:
                # The slot is held meanwhile, or queued requests would fail the same way.
                await asyncio.sleep(tries.delay(failure))
                request.meter.add(request.role, Usage(retries=1))
            else:
                request.seconds = took
                pool.throttle.answered()
                return message
            finally:
                pool.throttle.leave()

    def _read(self, body: "ReplyBody", request: _Request) -> Message:
        try:
            parse = anthropic_stream.reply_of if body.streamed else protocol.from_json
            sent = parse(body.content)
            reply = self._address.scrub_reply(sent)
        except (ValueError, RecursionError, LookupError, TypeError, AttributeError):
            raise RequestFailure("transient", "the reply is cut off, or is not JSON") from None
        if not isinstance(reply, dict):
            raise RequestFailure("transient", "the reply is not a JSON object")
        tokens = self._meter(reply, request)  # Even a useless reply is paid for.
        if reply.get("error"):
            raise failure_in(reply)
        self._blame.answered = True
        try:
            message = request.endpoint.protocol.message(reply, protocol.CallIds(request.messages))
        except (LookupError, TypeError, AttributeError) as error:
            raise RequestFailure(
                "transient", f"the reply does not fit the protocol ({error!r})"
            ) from None
        if tokens is None:
            request.meter.add(request.role, Usage(requests=1, cost=None))
        elif self._address.vendor is None:  # The vendors refuse a prompt that does not fit.
            tools = request.endpoint.definitions(request.tools)
            prompt = Prompt(request.instructions, request.messages, tools)
            message = with_prompt_check(message, prompt, tokens, len(request.body))
        scrubbed = self._scrub_arguments(message)
        if message.tokens and (reply is not sent or scrubbed.calls != message.calls):
            scrubbed = replace(scrubbed, tokens=None)  # They would spell the key out in pieces.
        return with_real_names(scrubbed, request.tools, request.messages)

    def _meter(self, reply: Json, request: _Request) -> protocol.Tokens | None:
        """Add the reply's usage to the meter. None where it has no counts."""
        usage = reply.get("usage")
        # Some gateways fill in zeros for counts that they do not have.
        if not (isinstance(usage, dict) and any(protocol.count(usage, name) for name in usage)):
            return None
        tokens = request.endpoint.protocol.tokens(usage)
        sound = protocol.is_sound(usage, tokens)
        used = Usage(
            requests=1,
            input_tokens=tokens.input,
            cached_tokens=min(tokens.cached, tokens.input),
            output_tokens=tokens.output,
            reasoning_tokens=tokens.reasoning,
            cost=self._pricing.cost(tokens, reply.get("model")) if sound else None,
        )
        request.meter.add(request.role, used)
        return tokens

    def _scrub_arguments(self, message: Message) -> Message:
        """Arguments are JSON inside JSON, whose escapes can hide a key from the first pass."""
        if not (message.calls and self._address.keys):
            return message
        scrub = self._address.scrub_reply
        calls = (replace(call, arguments=scrub(call.arguments)) for call in message.calls)
        return replace(message, calls=tuple(calls))
