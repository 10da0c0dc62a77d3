"""Test whether an AI agent really did the job, by reading the backend."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from doneness.agents import Agent as Agent
    from doneness.agents.external import Turn as Turn
    from doneness.api import Run as Run
    from doneness.api import open_run as open_run
    from doneness.api import run as run
    from doneness.core.attempt import Attempt as Attempt
    from doneness.core.attempt import Verdict as Verdict
    from doneness.core.errors import HarnessError as HarnessError
    from doneness.core.errors import InputError as InputError
    from doneness.core.errors import Refusal as Refusal
    from doneness.episode import Episode as Episode
    from doneness.report import Summary as Summary
    from doneness.serve import Environment as Environment
    from doneness.suites import load_suite as load_suite

# Imported on first use, because every command and every tool server imports this package.
_HOMES = {
    "Agent": "agents",
    "Attempt": "core.attempt",
    "Environment": "serve",
    "Episode": "episode",
    "HarnessError": "core.errors",
    "InputError": "core.errors",
    "Refusal": "core.errors",
    "Run": "api",
    "Summary": "report",
    "Turn": "agents.external",
    "Verdict": "core.attempt",
    "load_suite": "suites",
    "open_run": "api",
    "run": "api",
}

if not TYPE_CHECKING:
    __all__ = list(_HOMES)

    def __getattr__(name: str) -> object:
        if name not in _HOMES:
            raise AttributeError(f"module 'doneness' has no attribute {name!r}")
        return getattr(import_module(f"doneness.{_HOMES[name]}"), name)

    def __dir__() -> list[str]:
        return __all__
