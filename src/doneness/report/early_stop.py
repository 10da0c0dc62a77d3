"""Deciding a run's gates from part of its attempts."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from statistics import fmean

from doneness.core.errors import InputError
from doneness.core.task import TaskInfo
from doneness.report.figures import TaskScore
from doneness.report.gates import DROP, PASS_RATE, GateResult, Gates
from doneness.report.words import percent
from doneness.runner import Slot, shuffled
from doneness.stats import CONFIDENCE, MeanTest
from doneness.store import RunReader, StoredResult

_CONFIDENT = f"at {CONFIDENCE:.0%} confidence"


@dataclass(frozen=True, slots=True)
class _RateGate:
    """A gate on the mean over tasks of the pass rate, less what each task is compared with."""

    name: str
    test: MeanTest
    offset: Callable[[str], float]
    claim: str
    """With a place for "above" or "below"."""


class EarlyStop:
    """The stop rule of a gated run. Without `stop_early`, it only checks the baseline."""

    def __init__(self, gates: Gates, *, stop_early: bool) -> None:
        if stop_early and gates == Gates():
            raise InputError(
                "needs a gate: --min-rate, --min-task-rate, --min-always or --baseline",
                "--stop-early",
            )
        self.gates = gates
        """With what the sample has decided so far."""
        self.reason: str | None = None
        self._stop_early = stop_early
        self._scores: dict[str, TaskScore] = {}
        self._order: Sequence[Slot] = ()
        self._waiting: dict[Slot, str] = {}
        self._taken = self._passed = 0
        self._weights: Mapping[str, float] = {}
        self._rate_gates: list[_RateGate] = []

    def plan(
        self, tasks: Sequence[TaskInfo], planned: Mapping[str, int], seed: int
    ) -> Sequence[Slot] | None:
        gates = self.gates
        if gates.baseline:
            gates.baseline.check_covers(tasks)
        if not self._stop_early:
            return None
        self._scores = {info.id: TaskScore(info, planned[info.id], 0, 0, 0) for info in tasks}
        self._order = shuffled(planned, seed)
        # Tasks count alike, so an attempt weighs more where its task has fewer.
        mean = fmean(planned.values())
        self._weights = {task: mean / count for task, count in planned.items()}
        size, heaviest = len(self._order), max(self._weights.values())
        if gates.min_rate is not None:
            test = MeanTest(threshold=gates.min_rate, size=size, highest=heaviest)
            claim = f"the pass rate is {{}} the minimum of {percent(gates.min_rate)}"
            self._rate_gates.append(_RateGate(PASS_RATE, test, lambda _: 0, claim))
        if baseline := gates.baseline:
            # One is added to each difference, which keeps it from 0 up.
            test = MeanTest(threshold=1 - baseline.max_drop, size=size, highest=2 * heaviest)
            before = percent(fmean(map(baseline.rate, planned)))
            limit = f"the baseline's {before} less {100 * baseline.max_drop:.1f} points"
            claim = f"the pass rate is {{}} {limit}"
            self._rate_gates.append(_RateGate(DROP, test, lambda t: 1 - baseline.rate(t), claim))
        return self._order

    def add(self, result: StoredResult) -> None:
        score, status = self._scores[result.task], result.status
        self._scores[result.task] = replace(
            score,
            passed=score.passed + (status == "pass"),
            failed=score.failed + (status == "fail"),
        )
        # Short attempts finish first and fail more often, so the tests wait for the planned order.
        self._waiting[result.task, result.index] = status
        while self._taken < len(self._order) and self._order[self._taken] in self._waiting:
            slot = self._order[self._taken]
            self._taken += 1
            self._take(slot[0], self._waiting.pop(slot))
        results = self.gates.check(list(self._scores.values()))
        self.reason = None
        if missed := [each for each in results if each.state == "missed"]:
            self.reason = f"the gate on the {missed[0].name} was missed{self._doubt(missed[:1])}"
        elif all(each.state == "met" for each in results):
            self.reason = f"every gate was met{self._doubt(results)}"

    def _doubt(self, results: Sequence[GateResult]) -> str:
        return f", {_CONFIDENT}" if set(results) & set(self.gates.sampled) else ""

    def _take(self, task: str, status: str) -> None:
        """An ungraded attempt counts as a failure towards `met`, and as a pass towards `missed`."""
        self._passed += status == "pass"
        for gate in list(self._rate_gates):
            weight, offset = self._weights[task], gate.offset(task)
            gate.test.add(*(weight * (offset + x) for x in (status == "pass", status != "fail")))
            if gate.test.above or gate.test.below:
                self._rate_gates.remove(gate)
                claim = gate.claim.format("above" if gate.test.above else "below")
                sample = f"{self._passed:,} of the first {self._taken:,} attempts passed"
                message = f"{claim}, {_CONFIDENT}: {sample}."
                result = GateResult(gate.name, "met" if gate.test.above else "missed", message)
                self.gates = replace(self.gates, sampled=(*self.gates.sampled, result))


def with_sample(gates: Gates, folder: Path) -> Gates:
    """The gates, with what the attempts of a run that stopped early decide about them."""
    if gates == Gates():
        return gates
    rule = EarlyStop(gates, stop_early=True)
    with RunReader.open(folder) as run:
        rule.plan(run.tasks, run.planned, run.provenance.seed)
        for result in run.results():
            rule.add(result)
    return rule.gates
