from .engine import PostgresEngine as PostgresEngine
from .server import PostgresUrl as PostgresUrl
