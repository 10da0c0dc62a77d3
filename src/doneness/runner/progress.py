"""How far a run has come."""

from collections.abc import Iterator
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
    idle_passes: list[str] = field(default_factory=list)
    """The validated tasks that an agent passes by doing nothing."""
    reused: int = 0
    """Set where the folder held every result that was needed, so that none was played."""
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

    def notices(self) -> Iterator[str]:
        """What the figures of the run would hide."""
        if idle := sorted(self.idle_passes):
            named = ", ".join(idle[:5]) + (f" and {len(idle) - 5} more" if idle[5:] else "")
            yield (
                f"Warning: tasks that an agent passes by doing nothing: {named}. Add what it must "
                "tell (says) or call (calls)."
            )
        if self.reused:
            yield (
                f"Nothing was played: {self.reused:,} of {self.reused:,} results were reused from "
                f"{self.folder}. To play again, give another --out."
            )
