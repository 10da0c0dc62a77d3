"""Find the tools that a server offers only after some call, such as a sign-in."""

from fnmatch import fnmatchcase

from doneness.core.layer import callable_tools, servers_of
from doneness.core.messages import ToolSpec
from doneness.core.protocols import Sandbox
from doneness.core.task import Call, filled
from doneness.suites.yaml.conversation import steps_of
from doneness.suites.yaml.document import Document
from doneness.suites.yaml.files import TaskFile
from doneness.suites.yaml.matchers import call_to
from doneness.suites.yaml.replay import check_result


def may_name_late_tools(file: TaskFile, sandbox: Sandbox) -> bool:
    """Whether the task names a tool that is not on offer, in a world whose tools can change."""
    if servers_of(sandbox) is None:
        return False
    patterns = [*file.calls, *(each for rule in file.order for each in (rule.first, rule.then))]
    named = [
        *(step.call[0] for step in file.solution or () if step.say is None),
        *(call_to(pattern).tool for pattern in patterns if pattern != "consent"),
        *(fault.tool for fault in file.faults),
    ]
    offered = [tool.name for tool in callable_tools(sandbox)]
    return not all(any(fnmatchcase(name, glob) for name in offered) for glob in named)


async def tools_during_solution(
    file: TaskFile, source: Document, sandbox: Sandbox
) -> list[ToolSpec]:
    """Every tool that is on offer at some point of the solution, which this plays."""
    tools = callable_tools(sandbox)
    replies: dict[str, str] = {}
    # Each step is read only when its turn comes, against the tools seen by then.
    for position, step in enumerate(steps_of(file, source, tools)):
        if isinstance(step, Call) and not step.fails:
            result = await sandbox.call(step.tool, filled(step.arguments, replies))
            check_result(position, step, result)
            replies[step.name or ""] = result.text
            seen = {tool.name for tool in tools}
            tools.extend(tool for tool in callable_tools(sandbox) if tool.name not in seen)
    return tools
