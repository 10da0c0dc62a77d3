"""An environment that does nothing, on OpenEnv's own server. Prints its address."""

import socket
from typing import Any

import uvicorn
from openenv.core.env_server.http_server import create_fastapi_app
from openenv.core.env_server.interfaces import Environment
from openenv.core.env_server.types import Action, Observation, State


class Anything(Action):
    type: str = ""
    tool_name: str = ""
    arguments: dict[str, Any] | None = None


class Empty(Environment):
    """The async methods spare it the server's thread pool, which makes it the harder to match."""

    SUPPORTS_CONCURRENT_SESSIONS = True

    def reset(self, *_: Any, **__: Any) -> Observation:
        return Observation()

    def step(self, *_: Any, **__: Any) -> Observation:
        return Observation()

    async def reset_async(self, *_: Any, **__: Any) -> Observation:
        return Observation()

    async def step_async(self, *_: Any, **__: Any) -> Observation:
        return Observation()

    @property
    def state(self) -> State:
        return State()


if __name__ == "__main__":
    app = create_fastapi_app(Empty, Anything, Observation, max_concurrent_envs=2000)
    listener = socket.socket(proto=socket.IPPROTO_TCP)
    listener.bind(("127.0.0.1", 0))
    listener.listen(4096)
    print(f"http://127.0.0.1:{listener.getsockname()[1]}", flush=True)
    uvicorn.Server(uvicorn.Config(app, log_level="critical")).run([listener])
