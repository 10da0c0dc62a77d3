from .comparison import compare as compare
from .derive import completed as completed, outcome_of as outcome_of
from .matching import fits as fits, matches as matches, parts_of as parts_of
from .reused import with_reused_ids as with_reused_ids
from .snapshots import (
    changed_columns as changed_columns,
    diff as diff,
    key_of as key_of,
    significant as significant,
    table_of as table_of,
)
from .validation import problems as problems
from .values import (
    BOOLEANS as BOOLEANS,
    as_document as as_document,
    as_instant as as_instant,
    as_number as as_number,
    column_of as column_of,
    same as same,
)
from .wording import describe as describe, label as label, show as show, show_fields as show_fields
