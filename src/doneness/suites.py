"""From the SUITE on a command line to a suite."""

from dataclasses import dataclass
from pathlib import Path

from doneness.core.errors import InputError
from doneness.core.suite import Suite


@dataclass(frozen=True, slots=True)
class SuiteOptions:
    """Plain JSON values, so that a run can store them and load the same suite again."""

    suite_seed: int = 0
    """Which draw of the built-in tasks. 0 is the fixed release."""


def is_builtin(spec: str) -> bool:
    return spec.partition(":")[0] == "builtin"


def load_suite(spec: str, options: SuiteOptions = SuiteOptions()) -> Suite:
    """`builtin`, `builtin:DOMAIN`, a suite.yaml or its folder, or a ThinkingBox dataset."""
    if is_builtin(spec):
        from doneness import domains

        return domains.load(spec.partition(":")[2] or None, options.suite_seed)
    path = Path(spec)
    if not path.exists():
        raise InputError(
            "no such file or folder. A suite is builtin, builtin:DOMAIN, a suite.yaml or its "
            "folder, or a checkout of thinkingbox-data",
            spec,
        )
    if options.suite_seed:
        raise InputError("--suite-seed applies only to the built-in suite", spec)
    if path.is_file() or (path / "suite.yaml").exists():
        from doneness import tasks

        return tasks.load(path)
    raise InputError("this folder holds neither a suite.yaml nor a ThinkingBox dataset", spec)
