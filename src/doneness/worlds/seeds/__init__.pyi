from .csv_files import is_csv as is_csv
from .dumps import (
    is_postgres_archive as is_postgres_archive,
    is_postgres_dump as is_postgres_dump,
    server_needed_by as server_needed_by,
)
from .patches import RowPatch as RowPatch, is_patch as is_patch, patches_of as patches_of
from .rows import as_json as as_json, csv_seed as csv_seed, fitted as fitted
