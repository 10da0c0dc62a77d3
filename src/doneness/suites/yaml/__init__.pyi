from .document import Document as Document, Key as Key
from .expectations import NAME as NAME
from .json_schema import schema_files as schema_files
from .matchers import (
    MATCHERS as MATCHERS,
    TASK_TAGS as TASK_TAGS,
    CallPattern as CallPattern,
    Section as Section,
    Text as Text,
    Texts as Texts,
    call_to as call_to,
    listed as listed,
)
from .pinning import (
    Loose as Loose,
    Unrepeatable as Unrepeatable,
    freed as freed,
    loose_columns as loose_columns,
    pins_of as pins_of,
)
from .python import define_suite as define_suite, tag as tag
from .reader import read_yaml as read_yaml
from .replay import Replayed as Replayed, StepFailed as StepFailed, replay_in as replay_in
from .suite import SUITE_FILE as SUITE_FILE, load as load
