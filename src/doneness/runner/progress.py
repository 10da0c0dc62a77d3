"""How far a run has come."""

from dataclasses import dataclass, field
from pathlib import Path

from doneness.core.usage import Usage


@dataclass(slots=True)
class Progress:
    """Updated in place. Counts take in what was stored before the run was resumed."""

    folder: Path | None = None
    """Set once it holds the run."""
    tasks_to_validate: int = 0
    tasks_validated: int = 0
    planned: int = 0
    passed: int = 0
    failed: int = 0
    errors: int = 0
    """Attempts that used up their tries since the run last started."""
    retried: int = 0
    running: int = 0
    usage: Usage = field(default_factory=Usage)
    began: float = 0.0
    """When the first attempt was handed out, by the monotonic clock."""
    finished_before: int = 0

    @property
    def finished(self) -> int:
        return self.passed + self.failed + self.errors
