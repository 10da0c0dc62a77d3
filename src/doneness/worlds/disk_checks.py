"""A sandbox that stops the run when a disk is full."""

from collections.abc import Mapping, Sequence

from doneness.core.messages import Json, ToolResult, is_error
from doneness.core.records import Change
from doneness.system import check_disk, fatal_if_disk_full
from doneness.worlds.sandbox import SuiteSandbox


class DiskCheckedSandbox(SuiteSandbox):
    """A server reports a full disk as it would a refusal, and the agent would get the blame."""

    async def call(self, name: str, arguments: Mapping[str, Json]) -> ToolResult:
        echoed = str(arguments)
        with fatal_if_disk_full(echoed=echoed):
            result = await super().call(name, arguments)
        failed = result.error is not None or is_error(result.text)
        check_disk(result.text if failed else "", echoed=echoed)
        return result

    async def changes(self) -> Sequence[Change]:
        with fatal_if_disk_full():
            return await super().changes()
