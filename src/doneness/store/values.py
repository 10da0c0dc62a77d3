"""The per-attempt summary row that the store keeps."""

from collections.abc import Mapping
from dataclasses import dataclass

from doneness.core.attempt import Attempt, Status, Verdict
from doneness.core.usage import Usage


@dataclass(frozen=True, slots=True)
class StoredResult:
    """An attempt without its transcript and changes, and so cheap to read."""

    task: str
    index: int
    verdict: Verdict
    ending: str
    usage: Mapping[str, Usage]
    seconds: float
    saw_tool_error: bool
    """Some tool answered the agent with an error."""
    calls: int

    @property
    def status(self) -> Status:
        return self.verdict.status

    @classmethod
    def of(cls, attempt: Attempt) -> "StoredResult":
        return cls(
            attempt.task,
            attempt.index,
            attempt.verdict,
            attempt.ending,
            attempt.usage,
            attempt.seconds,
            saw_tool_error=any(message.error for message in attempt.transcript),
            calls=sum(len(message.calls) for message in attempt.transcript),
        )
