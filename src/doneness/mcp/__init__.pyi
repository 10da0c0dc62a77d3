from .client import McpClient as McpClient
from .http import (
    LOOPBACK as LOOPBACK,
    AccessControl as AccessControl,
    Endpoints as Endpoints,
    is_loopback as is_loopback,
    listening as listening,
    new_secret as new_secret,
    no_such_episode as no_such_episode,
)
from .results import (
    full_text_of as full_text_of,
    listing_of as listing_of,
    text_of as text_of,
    without_secrets as without_secrets,
)
from .server import (
    OVER as OVER,
    ClientState as ClientState,
    McpService as McpService,
    RpcRequest as RpcRequest,
    ToolReply as ToolReply,
    answer as answer,
    is_stateless as is_stateless,
)
from .session import Caller as Caller
from .streamable import (
    MESSAGE_BYTES as MESSAGE_BYTES,
    BadBody as BadBody,
    Exchange as Exchange,
    json_body as json_body,
    json_response as json_response,
    mcp_response as mcp_response,
    posted as posted,
    response_to as response_to,
)
from .wire import (
    INTERNAL_ERROR as INTERNAL_ERROR,
    INVALID_PARAMS as INVALID_PARAMS,
    INVALID_REQUEST as INVALID_REQUEST,
    LIST_CHANGES as LIST_CHANGES,
    LISTS as LISTS,
    META as META,
    MISSING_CAPABILITY as MISSING_CAPABILITY,
    NO_SUCH_RESOURCE as NO_SUCH_RESOURCE,
    PARSE_ERROR as PARSE_ERROR,
    SESSION_HEADER as SESSION_HEADER,
    UNKNOWN_METHOD as UNKNOWN_METHOD,
    RpcError as RpcError,
    object_at as object_at,
    read_json as read_json,
    rpc_error as rpc_error,
    rpc_message as rpc_message,
)
