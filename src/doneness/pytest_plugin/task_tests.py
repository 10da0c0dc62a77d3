"""One task as a test: run it, and say what went wrong."""

import shlex
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import pytest

from doneness.api import Run, run
from doneness.core.attempt import Attempt
from doneness.core.errors import HarnessError, InputError
from doneness.core.records import Schema
from doneness.episode import Agent
from doneness.report import last_words, printable, schema_of
from doneness.state import describe, significant
from doneness.store import RunReader
from doneness.suites import is_named, load_suite

_MOST_SHOWN = 3


def tasks_marked(marker: pytest.Mark, folder: Path) -> tuple[str, list[str]]:
    """The suite that the marker names, and the ids of the tasks that it selects."""
    if len(marker.args) != 1 or marker.kwargs.keys() - {"tasks"}:
        pytest.fail('write the marker as doneness("path/to/suite", tasks="glob")', pytrace=False)
    spec, globs = str(marker.args[0]), marker.kwargs.get("tasks", ())
    spec = spec if is_named(spec) else str(folder / spec)
    try:
        infos = load_suite(spec).select([globs] if isinstance(globs, str) else globs)
    except InputError as error:
        raise pytest.fail.Exception(str(error), pytrace=False) from None
    return spec, [info.id for info in infos]


@dataclass(frozen=True)
class TaskTest:
    suite: str
    id: str
    folder: Path
    runs: list[Run] = field(default_factory=list)

    def check(
        self,
        agent: str | Agent | Callable[..., object],
        *,
        k: int = 1,
        min_rate: float = 1.0,
        **options: Any,
    ) -> list[Attempt]:
        """Fail the test unless all `k` attempts are graded and at least `min_rate` of them pass.

        `options` are those of `doneness.run`, such as `user`, `judge`, `rubrics` and `faults`.
        With `stop_early=True`, only as many attempts are played as it takes to decide.
        """
        if not 0 < min_rate <= 1:
            pytest.fail("min_rate is a fraction above 0 and up to 1, such as 0.8", pytrace=False)
        options.setdefault("out", self.folder / f"run-{len(self.runs) + 1}")
        try:
            done = run(self.suite, agent, k=k, tasks=self.id, min_rate=min_rate, **options)
        except (InputError, HarnessError) as error:
            raise pytest.fail.Exception(f"not graded: {error}", pytrace=False) from None
        self.runs.append(done)
        attempts = list(done.attempts(self.id))
        statuses = [attempt.verdict.status for attempt in attempts]
        stopped_early = done.summary.stopped_early
        passed, planned = statuses.count("pass"), max(0 if stopped_early else k, len(attempts))
        ungraded = planned - passed - statuses.count("fail")
        unmet = [gate for gate in done.gates if gate.state != "met"]
        if ungraded or unmet:
            with RunReader.open(done.folder) as reader:
                schema = schema_of(reader, self.id)
            headline = f"{self.id}: {passed} of {planned} attempts passed"
            headline += f"; {ungraded} not graded" if ungraded else ""
            headline += f" ({done.stopped})" if done.stopped else ""
            headline += f", stopped early. {' '.join(map(str, unmet))}" if stopped_early else ""
            show = shlex.join(["doneness", "show", str(done.folder), self.id])
            lines = [headline, *_differences(attempts, schema), "", f"The conversation: {show}"]
            pytest.fail(printable("\n".join(lines)), pytrace=False)
        return attempts


def _differences(attempts: Sequence[Attempt], schema: Schema) -> Iterator[str]:
    """Attempts that went wrong in the same way are shown once."""
    alike: dict[tuple[str, ...], list[Attempt]] = defaultdict(list)
    for attempt in attempts:
        if attempt.verdict.status != "pass":
            alike[tuple(reason.message for reason in attempt.verdict.reasons)].append(attempt)
    for reasons, group in list(alike.items())[:_MOST_SHOWN]:
        first, numbers = group[0], ", ".join(str(attempt.index) for attempt in group)
        state = "failed" if first.verdict.status == "fail" else "not graded"
        yield f"\nAttempt {numbers}: {state} (ending: {first.ending})"
        yield from (f"  - {reason}" for reason in reasons)
        if first.ending_detail and first.verdict.status == "fail":
            yield f"  {first.ending_detail}"
        yield f"  The agent said: {last_words(first) or '(nothing)'}"
        changes = [describe(change, schema) for change in significant(schema, first.changes)]
        yield "  The records show:" if changes else "  The records show no change."
        yield from (f"    {change}" for change in changes)
    if len(alike) > _MOST_SHOWN:
        yield f"\nand {len(alike) - _MOST_SHOWN} more ways to go wrong"
