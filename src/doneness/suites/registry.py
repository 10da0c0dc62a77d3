"""From the SUITE on a command line to a suite."""

from dataclasses import dataclass
from pathlib import Path

from doneness.core.errors import InputError
from doneness.core.suite import Suite
from doneness.suites import thinkingbox


@dataclass(frozen=True, slots=True)
class SuiteOptions:
    """Plain JSON values, so that a run can store them and load the same suite again."""

    suite_seed: int = 0
    """Which draw of the built-in tasks. 0 is the fixed release."""
    test_list: str | None = None
    """This and the rest are for ThinkingBox datasets; `thinkingbox.Options` explains them."""
    tags: tuple[str, ...] = ()
    tb_agent: str | None = None
    tb_servers: str | None = None
    real_clock: bool = False
    search: str = "hybrid"

    def __post_init__(self) -> None:
        object.__setattr__(self, "tags", tuple(self.tags))  # JSON gives a list back.
        # A stored run is graded again from whatever folder.
        for name in ("test_list", "tb_servers"):
            if getattr(self, name) not in (None, "all"):
                object.__setattr__(self, name, str(Path(getattr(self, name)).absolute()))


def is_builtin(spec: str) -> bool:
    return spec.partition(":")[0] == "builtin"


def load_suite(spec: str | Path, options: SuiteOptions = SuiteOptions()) -> Suite:
    """`builtin`, `builtin:DOMAIN`, a suite.yaml or its folder, or a ThinkingBox dataset."""
    spec = str(spec)
    theirs = thinkingbox.Options(
        options.test_list,
        options.tags,
        options.tb_agent,
        options.tb_servers,
        options.real_clock,
        options.search,
    )
    is_theirs = not is_builtin(spec) and thinkingbox.is_dataset(Path(spec))
    if (
        theirs != thinkingbox.Options()
        and not is_theirs
        and (is_builtin(spec) or Path(spec).exists())
    ):
        flags = "--test-list, --tag, --tb-agent, --tb-servers, --real-clock and --search"
        raise InputError(f"{flags} apply only to a ThinkingBox dataset", spec)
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
    if is_theirs:
        return thinkingbox.load(path, theirs)
    if path.is_file() or (path / "suite.yaml").exists():
        from doneness.suites import yaml as yaml_suites

        return yaml_suites.load(path)
    raise InputError("this folder holds neither a suite.yaml nor a ThinkingBox dataset", spec)
