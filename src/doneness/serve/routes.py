"""The server's HTTP routes, for OpenEnv and MCP."""

from importlib.metadata import version

from pydantic import ValidationError
from starlette.applications import Starlette
from starlette.requests import HTTPConnection, Request
from starlette.responses import Response
from starlette.routing import Route

from doneness.core.errors import HarnessError
from doneness.core.messages import Json
from doneness.mcp import (
    INTERNAL_ERROR,
    INVALID_PARAMS,
    INVALID_REQUEST,
    SESSION_HEADER,
    BadBody,
    is_stateless,
    json_body,
    json_response,
    mcp_response,
    no_such_episode,
    posted,
    response_to,
    rpc_error,
)
from doneness.serve.mcp_tools import SessionTools
from doneness.serve.observations import act, failed_reset, opening, state_of
from doneness.serve.sampling import BadReset
from doneness.serve.schemas import ACTION, Reset, schemas, validation_message
from doneness.serve.sessions import ServerFull, Session, Sessions
from doneness.serve.tool_clients import ToolClients

_MCP_METHODS = ["POST", "GET", "DELETE"]


def address_of(connection: HTTPConnection) -> str:
    """Return the server's base URL as this client reaches it."""
    secure = connection.headers.get("x-forwarded-proto") == "https"
    return f"{'https' if secure else 'http'}://{connection.headers['host']}"


def http_app(sessions: Sessions, tool_clients: ToolClients) -> Starlette:
    pages = _Pages(sessions, tool_clients)
    routes = [
        Route("/health", pages.health),
        Route("/ready", pages.ready),
        Route("/metadata", pages.metadata),
        Route("/schema", pages.schema),
        Route("/tasks", pages.tasks),
        Route("/reset", pages.reset, methods=["POST"]),
        Route("/step", pages.step, methods=["POST"]),
        Route("/state", pages.state),
        Route("/mcp", pages.mcp, methods=_MCP_METHODS),
        Route("/mcp/{key}", pages.episode_mcp, methods=_MCP_METHODS),
    ]
    document = _openapi(routes)
    routes.append(Route("/openapi.json", lambda request: json_response(document)))
    refused = dict.fromkeys((BadBody, ValidationError, ServerFull), _refusal)
    return Starlette(routes=routes, exception_handlers=refused)


def _openapi(routes: list[Route]) -> Json:
    paths = {}
    for route in routes:
        operation: Json = {
            "summary": route.endpoint.__doc__,
            "responses": {"200": {"description": "JSON"}},
            "parameters": [
                {"name": name, "in": "path", "required": True, "schema": {"type": "string"}}
                for name in route.param_convertors
            ],
        }
        paths[route.path] = {"post" if "POST" in (route.methods or ()) else "get": operation}
    # OpenEnv reads this version as that of its own HTTP standard.
    return {"openapi": "3.1.0", "info": {"title": "Doneness", "version": "1.0.0"}, "paths": paths}


async def _refusal(request: Request, error: Exception) -> Response:
    if isinstance(error, ValidationError):
        return json_response({"error": validation_message(error)}, 422)
    return json_response({"error": str(error)}, error.status if isinstance(error, BadBody) else 503)


class _Pages:
    def __init__(self, sessions: Sessions, tool_clients: ToolClients) -> None:
        self._tool_clients = tool_clients
        self._sessions, self._suite = sessions, sessions.environment.suite
        self._most_bytes = sessions.bounds.message_bytes

    async def health(self, request: Request) -> Response:
        """Whether the process answers."""
        return json_response({"status": "healthy"})

    async def ready(self, request: Request) -> Response:
        """Whether there is room for another episode."""
        taken, most = self._sessions.environment.open_episodes, self._sessions.bounds.episodes
        body = {"ready": taken < most, "open_episodes": taken, "max_episodes": most}
        return json_response(body, 200 if taken < most else 503)

    async def metadata(self, request: Request) -> Response:
        """The suite, and any restriction on its use."""
        about = f"The suite {self._suite.name}, graded by what the backend holds at the end."
        return json_response(
            {
                "name": self._suite.name,
                "description": f"{about} {self._suite.restriction or ''}".strip(),
                "version": version("doneness"),
                "restriction": self._suite.restriction,
                "tasks": len(self._suite.infos()),
            }
        )

    async def schema(self, request: Request) -> Response:
        """JSON Schemas of a reset, an action, an observation and the state."""
        return json_response(schemas())

    async def tasks(self, request: Request) -> Response:
        """The ids of the suite's listed tasks."""
        return json_response([info.id for info in self._suite.infos()])

    async def reset(self, request: Request) -> Response:
        """Start an episode. The reply's metadata holds its `session_id` and `mcp_url`."""
        reset = Reset.model_validate(await json_body(request, self._most_bytes))
        try:
            session = await self._sessions.open(reset)
        except (BadReset, HarnessError) as error:
            status = 422 if isinstance(error, BadReset) else 500
            return json_response(failed_reset(str(error)), status)
        return json_response(opening(session, address_of(request), self._suite.restriction))

    async def step(self, request: Request) -> Response:
        """Take the `action` in the episode with this `session_id`."""
        body = await json_body(request, self._most_bytes)
        body = body if isinstance(body, dict) else {}
        session = self._session(body.get("session_id"))
        return json_response(await act(session, ACTION.validate_python(body.get("action"))))

    async def state(self, request: Request) -> Response:
        """How the episode with this `session_id` stands."""
        key = request.query_params.get("session_id")
        return json_response(state_of(None if key is None else self._session(key)))

    def _session(self, key: Json) -> Session:
        if not isinstance(key, str) or key not in self._sessions.sessions:
            raise BadBody(404, "No episode has this `session_id`. A reset gives one.")
        return self._sessions.sessions[key]

    async def episode_mcp(self, request: Request) -> Response:
        """MCP for an episode that a reset started. DELETE abandons it."""
        return await self._mcp_at(request.path_params["key"], request)

    async def mcp(self, request: Request) -> Response:
        """MCP with an episode for each session. The query may hold `task_id`, `seed`, `split`."""
        if key := request.headers.get(SESSION_HEADER):
            return await self._mcp_at(key, request)
        try:
            message = await posted(request, self._most_bytes)
        except BadBody as error:
            return error.as_rpc_error()
        if reply := await self._tool_clients.reply(message):
            return json_response(reply)
        method = message.get("method") if isinstance(message, dict) else None
        if method != "initialize" or "id" not in message:
            cause = "Send `initialize` first, or use the `mcp_url` that a reset gives."
            # A client of both kinds of revision takes a 400 as its cue for the handshake.
            status = 400 if is_stateless(message, request.headers) else 200
            return json_response(rpc_error(message, INVALID_REQUEST, cause), status)
        try:
            session = await self._sessions.open(Reset.model_validate(dict(request.query_params)))
        except ValidationError as error:
            return json_response(rpc_error(message, INVALID_PARAMS, validation_message(error)))
        except BadReset as error:
            return json_response(rpc_error(message, INVALID_PARAMS, str(error)))
        except (ServerFull, HarnessError) as error:
            return json_response(rpc_error(message, INTERNAL_ERROR, str(error)))
        response = response_to(message, request, SessionTools(session))
        response.headers[SESSION_HEADER] = session.key
        return response

    async def _mcp_at(self, key: str, request: Request) -> Response:
        if (session := self._sessions.sessions.get(key)) is None:
            return no_such_episode()
        if request.method == "DELETE":
            await self._sessions.leave(session)
            return Response(status_code=204)
        return await mcp_response(request, SessionTools(session), self._most_bytes)
