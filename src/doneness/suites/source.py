"""Where a run's suite comes from, in a form that can be stored and sent to workers."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self

from doneness.core.errors import InputError
from doneness.core.suite import Suite
from doneness.suites.options import SuiteOptions
from doneness.suites.registry import absolute_spec, is_named, load_suite


@dataclass(frozen=True, slots=True)
class SuiteSource:
    spec: str
    options: SuiteOptions
    given: str | Path | Suite | None = field(default=None, compare=False, repr=False)
    """The object, or the path as typed, which messages repeat. Other processes do not get it."""

    @classmethod
    def of(cls, suite: str | Path | Suite, options: SuiteOptions | None = None) -> Self:
        if not isinstance(suite, Suite):
            return cls(absolute_spec(suite), options or SuiteOptions(), suite)
        spec, own = suite.loaded_from or (f"python:{suite.name}", {})
        if options not in (None, SuiteOptions(), SuiteOptions(**own)):
            raise InputError("this suite is loaded already; give its options to load_suite", spec)
        return cls(spec, SuiteOptions(**own), suite)

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.spec, self.options)

    @property
    def portable(self) -> bool:
        """Whether another process can load it."""
        return not self.spec.startswith("python:")

    @property
    def folder(self) -> Path | None:
        if is_named(self.spec):
            return None
        path = Path(self.spec)
        return path.parent if path.is_file() else path

    def moved_to(self, folder: Path) -> Self:
        path = Path(self.spec)
        # The original is on another machine, so only the name can tell a file from a folder.
        file = folder / path.name
        return type(self)(str(file if path.suffix and file.is_file() else folder), self.options)

    def load(self) -> Suite:
        if isinstance(self.given, Suite):
            return self.given
        return load_suite(self.given or self.spec, self.options)
