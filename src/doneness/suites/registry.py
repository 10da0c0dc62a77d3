"""Finds the suite that SUITE names: ours or another package's by name, or a format's by path."""

import os
from collections.abc import Callable
from dataclasses import asdict, dataclass, replace
from importlib.metadata import entry_points
from pathlib import Path

from doneness.core.errors import InputError
from doneness.core.suite import Suite
from doneness.suites import tau2, thinkingbox, yaml
from doneness.suites.options import SuiteOptions
from doneness.suites.splits import SplitSuite

GROUP = "doneness.suites"


@dataclass(frozen=True, slots=True)
class SuiteFormat:
    load: Callable[[str, SuiteOptions], Suite]
    """Takes the path, or what follows `NAME:`."""
    recognises: Callable[[Path], bool] = lambda _: False


def _defined_in_python(name: str, _: SuiteOptions) -> Suite:
    raise InputError(
        f"the suite {name} was defined in Python, and only that program has it. Return it from an "
        f"entry point in the group {GROUP}, and give that name, as in: regrade RUN --suite NAME"
    )


def _builtin(domain: str, options: SuiteOptions) -> Suite:
    from doneness import domains

    return domains.load(domain or None, options.suite_seed)


_BUILTIN = SuiteFormat(_builtin)
_YAML = SuiteFormat(
    lambda path, _: yaml.load(Path(path)),
    lambda path: path.is_file() or (path / "suite.yaml").exists(),
)
_THINKINGBOX = SuiteFormat(
    lambda path, options: thinkingbox.load(Path(path), options),
    lambda path: (path / "test_case").is_dir() or (path / "dataset/test_case").is_dir(),
)
_TAU2 = SuiteFormat(
    lambda path, options: tau2.load(Path(path), options),
    lambda path: (path / "src/tau2/domains").is_dir(),
)
_BY_NAME = {"builtin": _BUILTIN, "python": SuiteFormat(_defined_in_python)}
_BY_PATH = (_YAML, _THINKINGBOX, _TAU2)


def is_builtin(spec: str) -> bool:
    return spec.partition(":")[0] == "builtin"


def is_named(spec: str) -> bool:
    """Whether this is `NAME` or `NAME:ARGUMENT` of a registered suite, and so no path."""
    name = spec.partition(":")[0]
    ours = is_builtin(spec) or spec.startswith("python:")
    return ours or (not os.path.isabs(spec) and bool(entry_points(group=GROUP, name=name)))


def absolute_spec(spec: str | Path) -> str:
    """The spec in a form that means the same suite from any working directory."""
    is_path, spec = isinstance(spec, Path), str(spec)
    if not is_builtin(spec) and (is_path or not is_named(spec)):
        return os.path.abspath(spec)
    if not is_builtin(spec) and os.path.exists(spec):
        raise InputError(f"write ./{spec} for the path, or {spec}: for the installed suite", spec)
    name, _, argument = spec.partition(":")
    is_path = "/" in argument and os.path.exists(argument)
    return f"{name}:{os.path.abspath(argument)}" if is_path else spec


def load_suite(spec: str | Path, options: SuiteOptions | None = None) -> Suite:
    """`builtin[:DOMAIN]`, an installed `NAME[:ARGUMENT]`, a suite.yaml or folder, or a dataset."""
    absolute, spec, options = absolute_spec(spec), str(spec), options or SuiteOptions()
    name, _, argument = absolute.partition(":")
    found, argument = (_named(name), argument) if is_named(absolute) else (_at(spec), spec)
    others = replace(options, suite_seed=0, split=None, retrieval=None)
    if found is not _THINKINGBOX and others != SuiteOptions():
        flags = "--test-list, --tag, --tb-agent, --tb-servers, --real-clock and --search"
        raise InputError(f"{flags} apply only to a ThinkingBox dataset", spec)
    if found is not _BUILTIN and options.suite_seed:
        raise InputError("--suite-seed applies only to the built-in suite", spec)
    if found is not _TAU2 and options.retrieval is not None:
        raise InputError("--retrieval applies only to tau2-bench", spec)
    suite = found.load(argument, options)
    if options.split is not None and found is not _TAU2:  # That one has more splits.
        suite = SplitSuite(suite, options.split)
    suite.loaded_from = absolute, asdict(options)
    return suite


def _at(spec: str) -> SuiteFormat:
    if not os.path.exists(spec):
        names = ", ".join(["builtin", "builtin:DOMAIN", *sorted(entry_points(group=GROUP).names)])
        paths = "a suite.yaml or its folder, or a checkout of thinkingbox-data or tau2-bench"
        raise InputError(f"no such file or folder. A suite is {names}, {paths}", spec)
    if found := next((one for one in _BY_PATH if one.recognises(Path(spec))), None):
        return found
    cause = "this folder holds neither a suite.yaml nor a ThinkingBox dataset, nor tau2-bench"
    raise InputError(cause, spec)


def _named(name: str) -> SuiteFormat:
    points = list(entry_points(group=GROUP, name=name))
    owners = ["doneness"] * (name in _BY_NAME) + [p.dist.name if p.dist else "?" for p in points]
    if len(owners) > 1:
        raise InputError(f"{' and '.join(sorted(owners))} both add this suite; uninstall one", name)

    def load(argument: str, _: SuiteOptions) -> Suite:
        broken = f"the entry point {points[0].value} of the package {owners[0]}"
        try:
            suite = points[0].load()(argument)
        except InputError:
            raise
        except (Exception, SystemExit) as error:
            raise InputError(f"{broken} raised {type(error).__name__}: {error}", name) from error
        if not isinstance(suite, Suite):
            raise InputError(f"{broken} returned a {type(suite).__name__}, not a suite", name)
        return suite

    return _BY_NAME.get(name) or SuiteFormat(load)
