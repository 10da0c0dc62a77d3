from .functions import (
    BadArguments as BadArguments,
    FunctionTool as FunctionTool,
    reply_text as reply_text,
)
from .launcher import Launcher as Launcher
from .mcp_servers import Server as Server
from .protocol import (
    AttemptResources as AttemptResources,
    ToolSession as ToolSession,
    ToolSource as ToolSource,
)
from .python import PythonTools as PythonTools
from .recording import (
    RECORDED as RECORDED,
    database_in_use as database_in_use,
    stores_among as stores_among,
    stores_in_use as stores_in_use,
)
