"""Check that each fault names an existing tool, since a mistyped one would do nothing."""

from collections.abc import Sequence
from fnmatch import fnmatchcase

from doneness.core.errors import InputError
from doneness.core.layer import servers_of
from doneness.core.messages import READ_RESOURCE
from doneness.core.task import Fault, Task


async def unmatched(faults: Sequence[Fault], task: Task) -> list[Fault]:
    """Return the faults that match no tool of this task."""
    named = [fault for fault in faults if fault.tool != "*"]
    if not named:
        return []
    sandbox = await task.world.open(task.setup)
    try:
        tools = [tool.name for tool in sandbox.tools]
        if (servers := servers_of(sandbox)) and servers.has_resources:
            tools.append(READ_RESOURCE)
    finally:
        await sandbox.close()
    return [fault for fault in named if not any(fnmatchcase(tool, fault.tool) for tool in tools)]


def refuse_unmatched(faults: Sequence[Fault]) -> None:
    if faults:
        raise InputError(f"no tool of the chosen tasks matches {faults[0].tool!r}", "--fault")
