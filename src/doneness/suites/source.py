"""Where a run's suite comes from, in a form that can be stored and sent to workers."""

import os
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

from doneness.core.suite import Suite
from doneness.suites.registry import SuiteOptions, is_builtin, load_suite


@dataclass(frozen=True, slots=True)
class SuiteSource:
    spec: str
    options: SuiteOptions

    @classmethod
    def of(cls, suite: str | Path, options: SuiteOptions | None = None) -> Self:
        spec = str(suite)
        return cls(spec if is_builtin(spec) else os.path.abspath(spec), options or SuiteOptions())

    @property
    def portable(self) -> bool:
        """Whether another process can load it."""
        return True

    @property
    def folder(self) -> Path | None:
        if is_builtin(self.spec):
            return None
        path = Path(self.spec)
        return path.parent if path.is_file() else path

    def moved_to(self, folder: Path) -> Self:
        path = Path(self.spec)
        # The original is on another machine, so only the name can tell a file from a folder.
        file = folder / path.name
        return replace(self, spec=str(file if path.suffix and file.is_file() else folder))

    def load(self) -> Suite:
        return load_suite(self.spec, self.options)
