from .backend import BackendStore as BackendStore
from .capture import CAPTURE_TABLES as CAPTURE_TABLES, Capture as Capture
from .contents import STRUCTURE as STRUCTURE, Contents as Contents, Stored as Stored
from .database import DatabaseStore as DatabaseStore, Engine as Engine
from .protocol import Store as Store, StoreCopy as StoreCopy
