from .registry import (
    SuiteOptions as SuiteOptions,
    is_builtin as is_builtin,
    load_suite as load_suite,
)
from .source import SuiteSource as SuiteSource
