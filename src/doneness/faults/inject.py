"""The sandbox layer that injects faults into tool calls."""

from collections import Counter
from collections.abc import Mapping, Sequence
from fnmatch import fnmatchcase
from random import Random

from doneness.core.layer import Layer
from doneness.core.messages import Json, ToolResult
from doneness.core.protocols import Sandbox
from doneness.core.task import Fault, FaultKind

_REPLIES: Mapping[FaultKind, str] = {
    "outage": "Error: 503 Service Unavailable. The request was not carried out.",
    "lost-reply": "Error: the request timed out before a reply arrived.",
    "rate-limit": "Error: 429 Too Many Requests. The request was not carried out; try again.",
    "denied": "Error: 403 Forbidden. This account lacks the permission for this action.",
}


class WithFaults(Layer):
    """Injects faults as tool errors with a `fault:KIND` note, never as `HarnessError`.

    Each draw depends only on the seed, the tool and how often it was called, so an agent that
    makes other calls in between meets the same faults.
    """

    def __init__(self, inner: Sandbox, faults: Sequence[Fault], seed: str) -> None:
        super().__init__(inner)
        self._faults, self._seed = faults, seed
        self._calls: Counter[str] = Counter()
        self._struck: Counter[int] = Counter()

    async def call(self, name: str, arguments: Mapping[str, Json]) -> ToolResult:
        kind = self._draw(name)
        if kind is None:
            return await self.inner.call(name, arguments)
        wrote = kind == "lost-reply" and (await self.inner.call(name, arguments)).may_have_written
        return ToolResult(_REPLIES[kind], "execution_error", wrote, (f"fault:{kind}",))

    def _draw(self, tool: str) -> FaultKind | None:
        self._calls[tool] += 1
        chance = Random(f"{self._seed}/{tool}/{self._calls[tool]}")
        for number, fault in enumerate(self._faults):
            strikes = chance.random() < fault.rate and fnmatchcase(tool, fault.tool)
            if strikes and (fault.times is None or self._struck[number] < fault.times):
                self._struck[number] += 1
                return fault.kind
        return None
