from .engine import SqliteEngine as SqliteEngine
from .schema import (
    as_rows as as_rows,
    read_schema as read_schema,
    select_all as select_all,
    upsert as upsert,
)
