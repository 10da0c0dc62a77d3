from .functions import (
    BadArguments as BadArguments,
    FunctionTool as FunctionTool,
    reply_text as reply_text,
)
from .mcp_servers import Server as Server
from .python import as_tool as as_tool, call_tool as call_tool, load_tools as load_tools
