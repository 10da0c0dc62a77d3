"""One task's environment as a world."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from doneness.core.errors import HarnessError, described
from doneness.core.messages import Json, ToolResult, ToolSpec
from doneness.core.protocols import Sandbox, Setup
from doneness.core.records import Baseline, Change
from doneness.suites.tau2.environment import LiveEnvironment, Template
from doneness.suites.tau2.parts import assertion_text


def text_of(assertion: Any) -> str:
    return assertion_text(
        assertion.env_type, assertion.func_name, assertion.arguments, assertion.assert_value
    )


@dataclass(frozen=True, slots=True, kw_only=True)
class EnvironmentWorld:
    template: Template
    tools: tuple[ToolSpec, ...]
    """Those that are listed to either side."""
    user_names: frozenset[str]
    assertions: Sequence[Any]

    async def open(self, setup: Setup, *, days_later: int = 0) -> Sandbox:
        return _EnvironmentSandbox(self)


class _EnvironmentSandbox:
    def __init__(self, world: EnvironmentWorld) -> None:
        self._world = world
        self._live = LiveEnvironment(world.template)
        self._changes: Sequence[Change] | None = ()

    @property
    def tools(self) -> Sequence[ToolSpec]:
        return self._world.tools

    @property
    def baseline(self) -> Baseline:
        return self._world.template.baseline

    async def call(self, name: str, arguments: Mapping[str, Json]) -> ToolResult:
        live = self._live
        if name not in self._world.template.writers and all(t.name != name for t in self.tools):
            # The original grades a replay without reads, and a hidden read may log itself.
            live = live.fork()
        requestor = "user" if name in self._world.user_names else "assistant"
        try:
            result = live.call(name, arguments, requestor)
        except Exception as error:
            self._changes = None
            raise HarnessError(f"the environment broke in {name}: {described(error)}") from None
        if result.may_have_written:
            self._changes = None
        return result

    async def changes(self) -> Sequence[Change]:
        if self._changes is None:
            self._changes = self._live.changes()
        return self._changes

    async def readings(self) -> Json:
        """Whether each environment assertion holds."""
        run = self._live.inner.run_env_assertion
        try:
            return {
                text_of(assertion): run(assertion, raise_assertion_error=False)
                for assertion in self._world.assertions
            }
        except Exception as error:
            raise HarnessError(f"an environment assertion broke: {described(error)}") from None

    async def close(self) -> None:
        """It holds nothing but memory."""
