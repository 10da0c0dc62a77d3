"""An MCP server as a tool source, started for each attempt."""

from collections.abc import Mapping, Sequence
from contextlib import AsyncExitStack
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from doneness.core.errors import HarnessError
from doneness.core.messages import READ_RESOURCE, Json, ToolResult
from doneness.system import Secrets, Workspace, reserved_port
from doneness.worlds.config import ServerConfig
from doneness.worlds.tools.launcher import Launcher
from doneness.worlds.tools.protocol import AttemptResources, ToolSession

if TYPE_CHECKING:
    from doneness.mcp import McpClient


class Server:
    def __init__(self, name: str, config: ServerConfig, folder: Path, place: str) -> None:
        self.name, self._config, title = name, config, f"the MCP server {name!r}"
        self._launcher = Launcher(
            title, config.command, config.env, folder, place, preload=config.preload
        )

    async def open(self, resources: AttemptResources, stack: AsyncExitStack) -> ToolSession:
        async with resources.starting:
            client = await self.connect(
                resources.placeholders, resources.workspace, stack, days_later=resources.days_later
            )
        return _McpSession(client, self._config.prefix)

    async def connect(
        self,
        values: Mapping[str, str],
        workspace: Workspace,
        stack: AsyncExitStack,
        *,
        days_later: int = 0,
        offers: Mapping[str, Json] | None = None,
    ) -> "McpClient":
        """`values` fill the placeholders, and `offers` are the client's capabilities.

        Closing `stack` ends the server.
        """
        from doneness.mcp import McpClient

        config, launcher, values = self._config, self._launcher, dict(values)
        if config.command and config.url is not None:
            values["port"] = str(stack.enter_context(reserved_port()))
        command, env = launcher.filled(values)
        headers = {name: launcher.expand(text, values) for name, text in config.headers.items()}
        url = None if config.url is None else launcher.expand(config.url, values)
        secrets = Secrets.among(
            [*config.texts, *command, url or "", *values.values()], env | headers
        )
        process = None
        if command:
            try:
                process = await launcher.start(
                    values,
                    workspace,
                    stdio=url is None,
                    seconds=config.start_seconds,
                    days_later=days_later,
                )
            except HarnessError as error:
                raise HarnessError(secrets.hide(str(error))) from None
            stack.push_async_callback(process.stop)
        client = McpClient(self.name, process=process, url=url, headers=headers, secrets=secrets)
        stack.push_async_callback(client.close)
        await client.connect(config.start_seconds, offers)
        return client

    async def close(self) -> None:
        await self._launcher.close()


class _McpSession(ToolSession):
    is_server = True

    def __init__(self, client: "McpClient", prefix: str) -> None:
        self._client, self._prefix = client, prefix
        self.instructions = client.instructions or ""
        self.has_resources = "resources" in client.capabilities
        self._lists: dict[str, Sequence[Json]] = {}
        self._name_tools()

    def _name_tools(self) -> None:
        self.tools = [replace(spec, name=self._prefix + spec.name) for spec in self._client.tools]

    async def call(self, name: str, arguments: Mapping[str, Json]) -> ToolResult:
        from doneness.mcp import full_text_of, object_at

        if name == READ_RESOURCE and self.has_resources:
            result = await self._client.result_of(name, {"uri": arguments.get("uri")})
            return replace(result, raw={}) if result.error else result
        result = await self._client.call(name.removeprefix(self._prefix), arguments)
        self._lists.clear()
        # A server that says its tools can change is asked, since its notice may follow its reply.
        changing = object_at(self._client.capabilities, "tools").get("listChanged")
        await self._client.refresh_tools(always=bool(changing))
        self._name_tools()
        return replace(result, text=full_text_of(result.raw)) if result.raw else result

    async def resources(self, method: str) -> Sequence[Json]:
        """The server is asked once between calls, so that listing is no free way to poll it."""
        from doneness.mcp import RpcError

        if self.has_resources and method not in self._lists:
            try:
                self._lists[method] = await self._client.all_of(method)
            except RpcError:  # Many servers with resources know nothing of templates.
                self._lists[method] = []
        return self._lists.get(method, [])

    async def check(self) -> None:
        await self._client.check()
