"""Check that each fault names an existing tool, since a mistyped one would do nothing."""

from collections.abc import Sequence
from fnmatch import fnmatchcase

from doneness.core.direct import UNNAMED_REQUEST, direct_access_of
from doneness.core.errors import InputError
from doneness.core.layer import callable_tools
from doneness.core.task import Call, Fault, Task


async def unmatched(faults: Sequence[Fault], task: Task) -> list[Fault]:
    """Return the faults that match no tool of this task."""
    named = [fault for fault in faults if fault.tool != "*"]
    if not named:
        return []
    sandbox = await task.world.open(task.setup)
    try:
        tools = [tool.name for tool in callable_tools(sandbox)]
        if (direct := direct_access_of(sandbox)) and direct.has_services:
            tools += (fault.tool for fault in named if UNNAMED_REQUEST.match(fault.tool))
    finally:
        await sandbox.close()
    # A server may offer a tool only after some call.
    tools += (step.tool for step in task.solution or () if isinstance(step, Call))
    return [fault for fault in named if not any(fnmatchcase(tool, fault.tool) for tool in tools)]


def refuse_unmatched(faults: Sequence[Fault]) -> None:
    if faults:
        raise InputError(f"no tool of the chosen tasks matches {faults[0].tool!r}", "--fault")
