from .config import ServerConfig as ServerConfig, WorldConfig as WorldConfig
from .forms import form_value as form_value
from .memory import MemoryWorld as MemoryWorld
from .queries import ReadOnlyDatabase as ReadOnlyDatabase, parameters_in as parameters_in
from .sandbox import ChangedAtStart as ChangedAtStart
from .seeds.csv_files import read_csv as read_csv
from .seeds.dumps import server_needed_by as server_needed_by
from .seeds.patches import is_patch as is_patch
from .seeds.rows import csv_seed as csv_seed, fitted as fitted, untyped_csv as untyped_csv
from .sqlite.schema import quoted as quoted
from .stores.contents import STRUCTURE as STRUCTURE
from .tools.functions import FunctionTool as FunctionTool, reply_text as reply_text
from .tools.mcp_servers import Server as Server
from .world import SuiteWorld as SuiteWorld, build_world as build_world
