"""Audit results: findings, per-task reports and the suite's report."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass, field
from typing import Literal, TypeAlias

from doneness.core.messages import Json

Kind: TypeAlias = Literal[
    "invalid",
    "solution",
    "nothing",
    "replay",
    "clock",
    "order",
    "wording",
    "conversation",
    "survivor",
    "judge_only",
    "unproven",
    "ungraded",
]
Severity: TypeAlias = Literal["ungraded", "broken", "weak", "sound"]

_WEAK = ("survivor", "judge_only", "unproven")
_WORST_FIRST: tuple[Severity, ...] = ("broken", "ungraded", "weak")


@dataclass(frozen=True, slots=True)
class Finding:
    kind: Kind
    message: str
    fields: tuple[str, ...] = ()
    """For a survivor, the `table.column` or `table` that nothing checks."""

    @property
    def severity(self) -> Severity:
        """`broken` if the verdict on right work is unreliable; `weak` if wrong work can pass."""
        if self.kind == "ungraded":
            return "ungraded"
        return "weak" if self.kind in _WEAK else "broken"


@dataclass(slots=True)
class TaskReport:
    task: str
    source: str = ""
    findings: list[Finding] = field(default_factory=list)
    mutants: Counter[str] = field(default_factory=Counter)
    """By fate: `caught`, `survived`, `accepted` by the target, `no_effect` or `ungraded`."""
    rewrites: int = 0
    """Reorderings and rewordings that reached the solution's end state."""
    conversations: Counter[str] = field(default_factory=Counter)
    """The mutants and rewrites that changed the conversation, by the kind of change."""
    missing_rules: set[str] = field(default_factory=set)
    """What the solution does, and no rule requires. The author may have meant that."""
    accepted: set[str] = field(default_factory=set)
    """Fields and tables where the target allows more than the solution does."""
    free_text: set[str] = field(default_factory=set)
    """Fields that took other words unchecked."""

    @property
    def status(self) -> Severity:
        found = {finding.severity for finding in self.findings}
        return next((severity for severity in _WORST_FIRST if severity in found), "sound")

    @property
    def unchecked(self) -> set[str]:
        return {name for finding in self.findings for name in finding.fields}


@dataclass(frozen=True, slots=True)
class Report:
    suite: str
    tasks: Sequence[TaskReport]

    def count(self, status: Severity) -> int:
        return sum(task.status == status for task in self.tasks)

    @property
    def mutants(self) -> Counter[str]:
        return sum((task.mutants for task in self.tasks), Counter())

    def to_json(self) -> Json:
        fates = ("caught", "survived", "accepted", "no_effect", "ungraded")
        return {
            "suite": self.suite,
            "tasks": len(self.tasks),
            **{status: self.count(status) for status in ("sound", *_WORST_FIRST)},
            "mutants": {fate: self.mutants[fate] for fate in fates},
            "rewrites": sum(task.rewrites for task in self.tasks),
            "unchecked": tasks_by_field(task.unchecked for task in self.tasks),
            "accepted": tasks_by_field(task.accepted for task in self.tasks),
            "free_text": tasks_by_field(task.free_text for task in self.tasks),
            "conversations": dict(sum((task.conversations for task in self.tasks), Counter())),
            "missing_rules": {
                rule: [task.task for task in self.tasks if rule in task.missing_rules]
                for rule in tasks_by_field(task.missing_rules for task in self.tasks)
            },
            "findings": [
                {"task": task.task, "severity": finding.severity, **asdict(finding)}
                for task in self.tasks
                for finding in task.findings
            ],
        }


def tasks_by_field(fields: Iterable[set[str]]) -> dict[str, int]:
    return dict(Counter(name for names in fields for name in sorted(names)).most_common())
