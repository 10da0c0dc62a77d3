from .client import McpClient as McpClient, ServerRefusal as ServerRefusal, text_of as text_of
from .http import (
    LOOPBACK as LOOPBACK,
    MESSAGE_BYTES as MESSAGE_BYTES,
    AccessControl as AccessControl,
    BadBody as BadBody,
    Endpoints as Endpoints,
    is_loopback as is_loopback,
    json_body as json_body,
    json_response as json_response,
    listening as listening,
    mcp_response as mcp_response,
    new_secret as new_secret,
    no_such_episode as no_such_episode,
)
from .server import (
    INTERNAL_ERROR as INTERNAL_ERROR,
    INVALID_PARAMS as INVALID_PARAMS,
    INVALID_REQUEST as INVALID_REQUEST,
    OVER as OVER,
    PARSE_ERROR as PARSE_ERROR,
    ToolReply as ToolReply,
    answer as answer,
    read_json as read_json,
    rpc_error as rpc_error,
)
