from .agents import (
    Turn as Turn,
    current_database as current_database,
    current_store as current_store,
    recorded as recorded,
)
from .api import Run as Run, open_run as open_run, run as run
from .core.attempt import Attempt as Attempt, Verdict as Verdict
from .core.errors import HarnessError as HarnessError, InputError as InputError, Refusal as Refusal
from .core.suite import Suite as Suite
from .episode import Agent as Agent, Episode as Episode
from .report import Summary as Summary
from .serve import Environment as Environment
from .suites import load_suite as load_suite
from .suites.yaml import define_suite as define_suite, tag as tag
