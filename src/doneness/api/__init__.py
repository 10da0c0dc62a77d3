"""Runs, for the command line, the pytest plugin and the public API."""

from doneness.api.request import Request
from doneness.api.runs import Run, launch, open_run, run
from doneness.runner import Budget, Means, Progress

__all__ = ["Budget", "Means", "Progress", "Request", "Run", "launch", "open_run", "run"]
