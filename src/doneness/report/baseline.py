"""A stored run that a new one is gated on."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from doneness.core.errors import InputError
from doneness.core.task import TaskInfo
from doneness.report.comparison import setup_changes
from doneness.report.figures import TaskScore
from doneness.report.results import open_results
from doneness.report.summary import summarise
from doneness.report.words import some
from doneness.store import Provenance


@dataclass(frozen=True, slots=True)
class BaselineRun:
    place: str
    provenance: Provenance | None
    scores: Mapping[str, TaskScore]
    max_drop: float
    """By how much the pass rate may fall, as a mean over the new run's tasks."""

    @classmethod
    def of(
        cls, run: str | Path | None, max_drop: float | None, out: str | Path | None
    ) -> Self | None:
        if run is None and max_drop is None:
            return None
        if run is None or max_drop is None:
            raise InputError("give --baseline RUN and --max-drop RATE together")
        if out and Path(out).resolve() == Path(run).resolve():
            raise InputError("a run cannot be its own baseline; give another --out", str(run))
        with open_results(Path(run)) as results:
            scores = {score.info.id: score for score in summarise(results).scores}
            return cls(str(run), results.provenance, scores, max_drop)

    def rate(self, task: str) -> float:
        return self.scores[task].passed / self.scores[task].planned

    def confounders(self, now: Provenance | None) -> Iterator[str]:
        """Yield what besides the agent differs in the new run, and could move its pass rate."""
        for change in setup_changes(self.provenance, now):
            yield f"From the baseline to this run, {change}."

    def check_covers(self, tasks: Sequence[TaskInfo]) -> None:
        """Each task is paired with its own earlier rate, so that must be whole and of that task."""
        lacking: dict[str, list[str]] = {}
        for info in tasks:
            old = self.scores.get(info.id)
            if old is None:
                lacking.setdefault("lacks", []).append(info.id)
            elif old.info.fingerprint not in ("", info.fingerprint):
                lacking.setdefault("has another version of", []).append(info.id)
            elif old.graded < old.planned:
                lacking.setdefault("has ungraded or missing attempts at", []).append(info.id)
        for problem, ids in lacking.items():
            advice = "finish or rerun it, or leave such tasks out with --task"
            raise InputError(f"the baseline {problem} {some(ids)}; {advice}", self.place)
