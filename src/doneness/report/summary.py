"""Summarise a run. Attempts are streamed, so memory grows only with the tasks."""

from collections import Counter
from collections.abc import Container, Mapping
from dataclasses import asdict, dataclass, field
from statistics import fmean

from doneness import stats
from doneness.core.attempt import (
    CLAIMS_UNCHECKED,
    EQUIVALENT,
    SIMULATOR_FLAGS,
    UNDONE,
    USER_STUCK,
    Attempt,
)
from doneness.core.messages import Json
from doneness.core.task import TaskInfo
from doneness.core.usage import UNREPORTED, Usage
from doneness.models import CUT_OFF, PROMPT_CUT
from doneness.report import words
from doneness.report.diagnostics import is_simulator_failure, marks, places, replies_noted
from doneness.report.figures import Figures, TaskScore, figures_of
from doneness.report.results import UNKNOWN_ENDING, Results
from doneness.report.struck_calls import Write, Writers, missing_write, unrecovered
from doneness.store import Provenance

_COMMONEST = 12


@dataclass(frozen=True, slots=True)
class Findings:
    """Counts of attempts, but for `faults`, `guard` and `cut_off_replies`. None is unknown."""

    silent_failures: int | None
    duplicated_effects: int | None
    false_claims: int | None
    claims_checked: int
    user_stuck: int
    equivalent: int
    errors_retried: int
    causes: Mapping[str, int]
    fields: Mapping[str, int]
    endings: Mapping[str, int]
    faults: Mapping[str, int]
    guard: Mapping[str, int]
    simulator_failures: int
    simulator_flags: Mapping[str, int]
    unrecovered_fault_failures: int
    lost_change_failures: int
    recovered_fault_failures: int
    cut_off_replies: int
    cut_off_attempts: int
    prompt_cut_attempts: int
    undone: int
    claims_unchecked: int


@dataclass(frozen=True, slots=True)
class Spending:
    """Usage, time and costs in US dollars (None if unknown). Unit costs are the agent's only."""

    usage: Mapping[str, Usage]
    seconds: float | None
    cost: float | None
    cost_per_success: float | None
    cost_per_always_solved: float | None


@dataclass(frozen=True, slots=True)
class Summary:
    provenance: Provenance | None
    figures: Figures
    errors_as_failures: Figures | None
    """None where there are no errors."""
    domains: Mapping[str, Figures]
    scores: tuple[TaskScore, ...]
    findings: Findings
    spending: Spending
    first_error: str = ""
    rate_without_simulator_failures: float | None = None
    """The pass rate per attempt, over the tasks that have an attempt left."""
    whole_rows: frozenset[str] = frozenset()
    """The keys of `findings.fields` that name a table, not a field."""
    writers: Writers = field(default_factory=Writers, compare=False)

    @property
    def stopped_early(self) -> str | None:
        return self.figures.stopped_early

    @property
    def clean_record(self) -> int:
        """The fewest attempts at any always-passed task: k, except in an uneven replay."""
        return min((score.passed for score in self.scores if score.always), default=self.figures.k)

    @property
    def clean_record_bound(self) -> float | None:
        """The 95% upper bound on the failure rate after `clean_record` passes."""
        return stats.failure_bound(self.clean_record) if self.figures.k else None

    def to_json(self) -> dict[str, Json]:
        origin = self.provenance
        return {
            **_figures_json(self.figures),
            "suite": origin and origin.suite_name,
            "agent": origin and origin.agent.name,
            "agent_scripted": origin and origin.agent.scripted,
            "user": origin and origin.user.name,
            "judge": origin.judge.name if origin and origin.judge else None,
            "clean_record_bound": self.clean_record_bound,
            "pass_at_1_without_simulator_failures": self.rate_without_simulator_failures,
            "errors_as_failures": self.errors_as_failures
            and _figures_json(self.errors_as_failures),
            "domains": {name: _figures_json(one) for name, one in self.domains.items()},
            **asdict(self.findings),
            **asdict(self.spending),
        }


def summarise(results: Results, *, only: Container[str] | None = None) -> Summary:
    """Summarise every task, or those in `only`."""
    infos = [info for info in results.tasks if only is None or info.id in only]
    tally = _Tally()
    for info in infos:
        for attempt in results.attempts(info.id):
            tally.add(attempt)
    for task in tally.struck_tasks:
        if initial_state := results.initial_state(task, records=False):
            tally.writers.learn_read_only(initial_state.tools)
    for replaced in results.replaced():
        if only is None or replaced.task in only:
            tally.retried += 1
            tally.spend(replaced.usage, replaced.seconds)

    planned = results.planned
    # With no plan, as on a server, a task that nobody asked for is no part of the run.
    tasks = [info for info in infos if planned or info.id in tally.by_task]
    made = (counts.total() for counts in tally.by_task.values())
    k = max([*(planned.get(info.id, 0) for info in tasks), *made], default=0)
    scores = tuple(tally.score(info, planned.get(info.id, k)) for info in tasks)
    stopped_early = results.provenance.stopped_early if results.provenance else None
    figures = figures_of(scores, k, stopped_early)
    by_domain: dict[str, list[TaskScore]] = {}
    for score in scores:
        if score.info.domain:
            by_domain.setdefault(score.info.domain, []).append(score)
    strict = [score.with_errors_failed() for score in scores]
    left = ((score.passed, score.graded - tally.in_doubt[score.info.id]) for score in scores)
    rates = [passed / graded for passed, graded in left if graded]
    return Summary(
        results.provenance,
        figures,
        figures_of(strict, k, stopped_early) if figures.errors else None,
        {
            name: figures if len(some) == len(scores) else figures_of(some, k, stopped_early)
            for name, some in by_domain.items()
        },
        scores,
        tally.findings(ours=results.provenance is not None),
        tally.spending(figures, results.provenance),
        tally.first_error,
        fmean(rates) if rates and figures.pass_at_1 is not None else None,
        frozenset(tally.whole_rows),
        tally.writers,
    )


class _Tally:
    def __init__(self) -> None:
        self.by_task: dict[str, Counter[str]] = {}
        self.first_error = ""
        self.retried = 0
        self.in_doubt: Counter[str] = Counter()
        """Simulator failures by task."""
        self.whole_rows: set[str] = set()
        self.writers = Writers()
        self.struck_tasks: set[str] = set()
        self._struck: Counter[tuple[frozenset[str], frozenset[Write]]] = Counter()
        """Failures by their unrecovered tools and missing writes."""
        self._marks: Counter[str] = Counter()
        self._first_reasons: dict[str, str] = {}
        self._diagnostics: Counter[str] = Counter()
        self._causes: Counter[str] = Counter()
        self._fields: Counter[str] = Counter()
        self._endings: Counter[str] = Counter()
        self._notes: dict[str, Counter[str]] = {"fault": Counter(), "guard": Counter()}
        self._usage: dict[str, Usage] = {}
        self._unreported = 0
        self._seconds = 0.0

    def add(self, attempt: Attempt) -> None:
        verdict = attempt.verdict
        self.by_task.setdefault(attempt.task, Counter())[verdict.status] += 1
        if verdict.reasons:
            self._first_reasons.setdefault(attempt.task, verdict.reasons[0].message)
            if verdict.status == "error" and not self.first_error:
                self.first_error = verdict.reasons[0].message
        if verdict.status == "fail":
            self._causes.update({reason.cause for reason in verdict.reasons})
            self._fields.update(places(verdict))
            self._diagnostics.update(set(verdict.flags) & {*SIMULATOR_FLAGS, EQUIVALENT})
            self.in_doubt[attempt.task] += is_simulator_failure(attempt)
            self.whole_rows.update(r.table for r in verdict.reasons if r.table and not r.field)
            if struck := frozenset(call.name for call in unrecovered(attempt)):
                missing = frozenset(filter(None, map(missing_write, verdict.reasons)))
                self._struck[struck, missing] += 1
                self.struck_tasks.add(attempt.task)
        self.writers.learn(attempt)
        self._marks.update(set(marks(attempt)))
        self._diagnostics[CUT_OFF] += replies_noted(attempt, CUT_OFF)
        if verdict.false_claims is not None:
            self._diagnostics["checked"] += 1
            self._diagnostics["false"] += bool(verdict.false_claims)
        if attempt.ending != UNKNOWN_ENDING:
            self._endings[attempt.ending] += 1
        for message in attempt.transcript:
            for note in message.notes:
                kind, _, name = note.partition(":")
                if kind in self._notes:
                    self._notes[kind][name] += 1
        self._unreported += verdict.status != "error" and "agent" not in attempt.usage
        self.spend(attempt.usage, attempt.seconds)

    def spend(self, usage: Mapping[str, Usage], seconds: float) -> None:
        self._seconds += seconds
        for role, used in usage.items():
            self._usage[role] = self._usage.get(role, Usage()) + used

    def score(self, info: TaskInfo, planned: int) -> TaskScore:
        counts = self.by_task.get(info.id, Counter())
        reason = self._first_reasons.get(info.id, "")
        return TaskScore(info, planned, counts["pass"], counts["fail"], counts["error"], reason)

    def findings(self, *, ours: bool) -> Findings:
        found, seen = self._diagnostics, bool(self._endings)
        marked = self._marks
        return Findings(
            silent_failures=marked[words.SILENT] if seen else None,
            duplicated_effects=marked[words.DUPLICATED] if ours else None,
            false_claims=found["false"] if found["checked"] else None,
            claims_checked=found["checked"],
            user_stuck=found[USER_STUCK],
            equivalent=found[EQUIVALENT],
            errors_retried=self.retried,
            causes=_ranked(self._causes),
            fields=_ranked(self._fields, _COMMONEST),
            endings=_ranked(self._endings),
            faults=_ranked(self._notes["fault"]),
            guard=_ranked(self._notes["guard"]),
            simulator_failures=self.in_doubt.total(),
            simulator_flags={flag: found[flag] for flag in SIMULATOR_FLAGS if found[flag]},
            unrecovered_fault_failures=marked[words.UNRECOVERED],
            lost_change_failures=sum(
                failures
                for (struck, missing), failures in self._struck.items()
                if any(self.writers.among(struck, write) for write in missing)
            ),
            recovered_fault_failures=marked[words.RECOVERED],
            cut_off_replies=found[CUT_OFF],
            cut_off_attempts=marked[words.flag(CUT_OFF)],
            prompt_cut_attempts=marked[words.flag(PROMPT_CUT)],
            undone=marked[words.flag(UNDONE)],
            claims_unchecked=marked[words.flag(CLAIMS_UNCHECKED)],
        )

    def spending(self, figures: Figures, origin: Provenance | None) -> Spending:
        # A team's own agent calls its model out of our sight, which does not make it free.
        free = origin is not None and origin.agent.scripted
        if self._unreported and "agent" in self._usage:
            self._usage["agent"] += UNREPORTED
        agent = self._usage.get("agent", Usage(cost=0.0 if free else None)).cost
        total = None if agent is None else sum(self._usage.values(), Usage()).cost

        def per(units: int | None) -> float | None:
            return agent / units if agent is not None and units else None

        usage = dict(sorted(self._usage.items()))
        seconds = self._seconds or None
        return Spending(usage, seconds, total, per(figures.passed), per(figures.solved_always))


def _ranked(counts: Counter[str], most: int | None = None) -> dict[str, int]:
    return dict(sorted(counts.items(), key=lambda item: (-item[1], item[0]))[:most])


def _figures_json(figures: Figures) -> dict[str, Json]:
    data = asdict(figures)
    data["pass_at_1_ci"] = figures.pass_at_1_ci and list(figures.pass_at_1_ci)
    for name in ("pass_at_k", "pass_hat_k", "pass_hat_k_plugin"):
        data[name] = {str(k): value for k, value in data[name].items()}
    return data
