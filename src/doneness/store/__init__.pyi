from .database import FILE_NAME as FILE_NAME, FORMAT as FORMAT, is_run as is_run
from .packing import (
    InitialStatePacker as InitialStatePacker,
    PackedAttempt as PackedAttempt,
    PackedInitialState as PackedInitialState,
    pack_attempt as pack_attempt,
)
from .provenance import (
    COMMIT as COMMIT,
    IDENTITY as IDENTITY,
    Party as Party,
    Provenance as Provenance,
    differences as differences,
)
from .reader import RunReader as RunReader
from .values import StoredResult as StoredResult
from .writer import RunWriter as RunWriter
