from .options import SuiteOptions as SuiteOptions
from .registry import is_builtin as is_builtin, is_named as is_named, load_suite as load_suite
from .source import SuiteSource as SuiteSource
from .splits import SplitSuite as SplitSuite, tasks_in as tasks_in
