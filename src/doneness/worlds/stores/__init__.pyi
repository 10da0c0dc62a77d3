from .backend import BackendStore as BackendStore
from .capture import CaptureStore as CaptureStore
from .config import FilesConfig as FilesConfig, RedisConfig as RedisConfig
from .contents import STRUCTURE as STRUCTURE, Contents as Contents, TableRows as TableRows
from .database import DatabaseStore as DatabaseStore, EngineSettings as EngineSettings
from .files import FileStore as FileStore, listing_of as listing_of
from .group import StoreGroup as StoreGroup
from .protocol import Store as Store, StoreCopy as StoreCopy
from .single_table import SingleTableStore as SingleTableStore
