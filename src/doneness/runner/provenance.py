"""The provenance of a run, in one form for planned, served and played attempts."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict

from doneness.core.suite import Suite
from doneness.models import Roles
from doneness.store import Party, Provenance
from doneness.suites import SuiteSource


def provenance_of(
    source: SuiteSource,
    suite: Suite,
    roles: Roles,
    agent: str,
    *,
    faults: Sequence[str] = (),
    limits: Mapping[str, float] | None = None,
    claims: bool = False,
    honest: bool = False,
) -> Provenance:
    parties = {role: Party(m.model, m.provenance()) for role, m in roles.models().items()}
    reader = parties.get("reader")
    return Provenance(
        suite=source.spec,
        suite_name=suite.name,
        agent=Party(agent),
        user=parties.get("user", Party("scripted", scripted=True)),
        judge=parties.get("judge"),
        suite_options=asdict(source.options),
        suite_facts=suite.provenance(),
        settings={
            "rubrics": roles.rubrics,
            "claims": claims,
            "faults": list(faults),
            # The tool timeout moves no verdict, and may be raised in order to redo errors.
            "limits": {name: n for name, n in (limits or {}).items() if name != "tool_seconds"},
            "user_may_leave": roles.user_may_leave,
            # Left out where unused, so that runs from before these settings can be resumed.
            **({"honest": True} if honest else {}),
            **({"reader": {"name": reader.name, **reader.settings}} if reader else {}),
        },
        restriction=suite.restriction,
    )
