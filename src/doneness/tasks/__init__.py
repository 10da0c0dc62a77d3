"""Suites and tasks written as YAML files."""

from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from doneness.tasks.suite import FileSuite

SUITE_FILE = "suite.yaml"


def load(path: Path) -> "FileSuite":
    """The suite in this file or folder. Reads and checks every file, and starts nothing."""
    # The guard imports the reader alone, and should not pay for the rest.
    from doneness.tasks.suite import FileSuite

    return FileSuite(path / SUITE_FILE if path.is_dir() else path)
