"""One of a server's APIs: its URL, its protocol, and the request bodies for it."""

from collections.abc import Sequence

from doneness.core.messages import Message, ToolSpec
from doneness.models import protocol
from doneness.models.address import Address
from doneness.models.anthropic_messages import AnthropicMessages
from doneness.models.chat import ChatCompletions
from doneness.models.failures import RequestFailure
from doneness.models.responses import Responses
from doneness.models.settings import ModelSettings
from doneness.models.tools import provider_tool

_TOOLS_KEPT = 4096


class Endpoint:
    def __init__(
        self, settings: ModelSettings, address: Address, *, switched: bool = False
    ) -> None:
        """`switched` is the Responses API of a server that refused Chat Completions."""
        self.switched = switched
        self.url = address.responses_url if switched else address.url
        self.protocol: protocol.ProviderProtocol
        if settings.provider == "anthropic":
            self.protocol = AnthropicMessages(settings)
        elif switched or settings.provider.endswith("responses"):
            self.protocol = Responses(settings)
        else:
            self.protocol = ChatCompletions(settings, address.vendor)
        self.can_switch = isinstance(self.protocol, ChatCompletions)
        self._tools: dict[int, tuple[ToolSpec, bytes]] = {}
        self._last_tools: tuple[tuple[ToolSpec, ...], bytes] = (), b""

    def body(
        self,
        instructions: Sequence[str],
        messages: Sequence[Message],
        tools: Sequence[ToolSpec],
        max_tokens: int | None,
    ) -> bytes:
        fields = self.protocol.request(instructions, messages, tools=bool(tools))
        if max_tokens:
            fields["max_tokens"] = max_tokens
        body = protocol.to_json({k: v for k, v in fields.items() if v is not None})
        return b'%s,"tools":[%s]}' % (body[:-1], self.definitions(tools)) if tools else body

    def definitions(self, tools: Sequence[ToolSpec]) -> bytes:
        """The tools as JSON objects, with commas between them."""
        tools = tuple(tools)
        if tools is not self._last_tools[0]:
            self._last_tools = tools, b",".join(map(self._definition, tools))
        return self._last_tools[1]

    def lower_limit(self, failure: RequestFailure) -> int | None:
        """A lower `max_tokens` to try, where the server refused a default of ours."""
        if isinstance(self.protocol, AnthropicMessages):
            return self.protocol.lower_limit(failure)
        return None

    def _definition(self, spec: ToolSpec) -> bytes:
        if id(spec) not in self._tools:
            if len(self._tools) >= _TOOLS_KEPT:
                self._tools.clear()
            # Holding the spec keeps its id from being given to another.
            self._tools[id(spec)] = spec, protocol.to_json(self.protocol.tool(provider_tool(spec)))
        return self._tools[id(spec)][1]
