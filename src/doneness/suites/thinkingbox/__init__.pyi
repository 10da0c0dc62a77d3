from .config import Config as Config
from .messages import to_theirs as to_theirs
from .results import (
    are_results as are_results,
    read_results as read_results,
    result_row as result_row,
)
from .suite import DatasetSuite as DatasetSuite, load as load
