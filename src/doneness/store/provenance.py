"""Where a run's results came from, and whether new results may join them."""

import platform
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime

from doneness.core.messages import Json
from doneness.core.task import TaskInfo

_LIBRARIES = ("doneness", "mcp", "genai-prices")
IDENTITY = "code and state"
"""The setting that tells apart agents given as objects. Format 1 runs may lack it."""
COMMIT = "commit"
"""The suite fact that names the commit of an outside dataset."""


def now() -> str:
    return datetime.now(UTC).isoformat(timespec="seconds")


def installed_versions() -> dict[str, str]:
    from importlib import metadata

    versions = {"python": platform.python_version()}
    for name in _LIBRARIES:
        try:
            versions[name] = metadata.version(name)
        except metadata.PackageNotFoundError:
            continue
    return versions


@dataclass(frozen=True, slots=True)
class Party:
    """The agent, the user or the judge, as the command line names it. Never holds a key."""

    name: str
    settings: Mapping[str, Json] = field(default_factory=dict)
    scripted: bool = False


@dataclass(frozen=True, slots=True)
class Provenance:
    suite: str
    """What `load_suite` takes, with paths made absolute."""
    suite_name: str
    agent: Party
    user: Party = Party("scripted", scripted=True)
    judge: Party | None = None
    k: int | None = None
    """None where attempts are not planned ahead, as on a server."""
    seed: int = 0
    suite_options: Mapping[str, Json] = field(default_factory=dict)
    suite_facts: Mapping[str, Json] = field(default_factory=dict)
    """`Suite.provenance()`."""
    settings: Mapping[str, Json] = field(default_factory=dict)
    """Whatever else can move a verdict: rubrics, faults, limits, a guard."""
    restriction: str | None = None
    versions: Mapping[str, str] = field(default_factory=installed_versions)
    started: str = field(default_factory=now)
    stopped_early: str | None = None
    """Why attempts were left unplayed on purpose. Resuming the run clears it."""


def differences(old: Provenance, new: Provenance) -> Iterator[str]:
    """Why results of the two would not be comparable.

    The suite's place and commit are left out, since its tasks' fingerprints say what is in it.
    """
    for role in ("agent", "user", "judge"):
        was: Party | None = getattr(old, role)
        given: Party | None = getattr(new, role)
        if was and given and was.name == given.name:
            settings = {k: v for k, v in given.settings.items() if k != IDENTITY or was.settings}
            yield from _changed(f"the {role}'s ", was.settings, settings)
        else:
            yield from _changed("the ", {role: was and was.name}, {role: given and given.name})
    yield from _changed("the ", {"seed": old.seed}, {"seed": new.seed})
    yield from _changed("the setting ", _settings(old), _settings(new))
    yield from _changed("the suite's option ", old.suite_options, new.suite_options)
    facts = ({**one.suite_facts, COMMIT: None} for one in (old, new))
    yield from _changed("the suite's ", *facts)
    if old.k and new.k and new.k < old.k:
        yield f"k was {old.k} and is now {new.k}, but a run can only grow"


def task_differences(old: Sequence[TaskInfo], new: Sequence[TaskInfo]) -> Iterator[str]:
    was = {info.id: info.fingerprint for info in old}
    given = {info.id: info.fingerprint for info in new}
    groups = {
        "changed": [task for task in was if task in given and was[task] != given[task]],
        "added": [task for task in given if task not in was],
        "left out": [task for task in was if task not in given],
    }
    for what, tasks in groups.items():
        if tasks:
            more = f" and {len(tasks) - 5} more" if len(tasks) > 5 else ""
            yield f"tasks {what}: {', '.join(tasks[:5])}{more}"


def _settings(provenance: Provenance) -> Mapping[str, Json]:
    """Older runs lack `honest`, which means that it was off."""
    return {"honest": False, **provenance.settings}


def _changed(prefix: str, old: Mapping[str, Json], new: Mapping[str, Json]) -> Iterator[str]:
    for name in {**old, **new}:
        was, given = old.get(name), new.get(name)
        if isinstance(was, dict) and isinstance(given, dict):
            yield from _changed(f"{prefix}{name}.", was, given)
        elif was != given and (was, given) not in ((None, {}), ({}, None)):
            yield f"{prefix}{name} was {_shown(was)} and is now {_shown(given)}"


def _shown(value: Json) -> str:
    return "unset" if value is None else repr(value)
