"""An attempt in the shape that a dataset's tests expect."""

import copy
import marshal
from collections.abc import Collection, Iterator, Sequence
from typing import Any

from doneness.core.messages import Json, Message
from doneness.suites.thinkingbox import framework
from doneness.suites.thinkingbox.framework import Text, ToolCallResponse, ToolResponse
from doneness.suites.thinkingbox.messages import DIRECT, to_theirs


class _OwnCopy(dict[str, Json]):
    """Effects that a test may alter, though their parts are shared with other attempts.

    Most tests read two hashes and no state, so a value is copied only when it is handed out.
    """

    def __init__(self, shared: dict[str, Json]) -> None:
        super().__init__(shared)
        self._shared = shared

    def __getitem__(self, key: str) -> Json:
        value = super().__getitem__(key)
        if value is self._shared.get(key):
            value = self[key] = marshal.loads(marshal.dumps(value, 2))
        return value

    def __iter__(self) -> Iterator[str]:
        # With this overridden, `dict(effects)` and `{**effects}` go through `__getitem__`.
        return super().__iter__()

    def __getattribute__(self, name: str) -> Any:
        if name in ("items", "values", "pop", "popitem", "setdefault", "copy"):
            for key in self:
                self[key]
        return super().__getattribute__(name)

    def get(self, key: str, default: Json = None, /) -> Json:
        return self[key] if key in self else default  # noqa: SIM401


def context_of(
    instructions: Sequence[str],
    transcript: Sequence[Message],
    history: int,
    end_turn: Collection[str],
    effects: dict[str, Json],
    init_result: dict[str, Json],
) -> framework.TestContext:
    """`history` is how many messages came before the opening."""
    earlier = [_object(message) for message in to_theirs(transcript[:history], end_turn)]
    own = [_object(message) for message in to_theirs(transcript[history:], end_turn)]
    messages = [*(Text(role="system", content=text) for text in instructions), *earlier, *own]
    said = [m for m in messages if isinstance(m, Text) and m.role == "assistant"]
    replies = {m.id: m for m in own if isinstance(m, ToolResponse)}
    calls = [c for m in own if isinstance(m, framework.ParallelToolCall) for c in m.tool_calls]
    for call in calls:
        if call.name in end_turn:
            replies[call.id] = ToolResponse(name=call.name, content="", id=call.id)
    return framework.TestContext(
        response=next((text.content for text in reversed(said) if text.tag == "text"), ""),
        effects={server: _OwnCopy(reported) for server, reported in effects.items()},
        tool_calls=[
            ToolCallResponse(tool_call=call, tool_response=replies[call.id])
            for call in calls
            if call.id in replies
        ],
        tool_direct_responses=[text.content for text in said if text.tag == DIRECT],
        messages=messages,
        init_result=copy.deepcopy(init_result),
    )


def _object(message: Json) -> framework.Message:
    fields = {key: value for key, value in message.items() if key != "T"}
    if "tool_calls" in fields:
        fields["tool_calls"] = [_object(call) for call in fields["tool_calls"]]
    if "arguments" in fields:
        fields["arguments"] = copy.deepcopy(fields["arguments"])
    made: framework.Message = getattr(framework, message["T"])(**fields)
    return made
