"""Recognising a task that an agent passes by doing nothing."""

from doneness.core.task import Task


def passes_idle(task: Task, *, judged: bool) -> bool:
    """Read from the target alone. What Python checks accept, only the audit can find out."""
    target = task.target
    if target is None or task.checks or target.says or target.calls or (judged and task.rubrics):
        return False
    return any(not (each.changed or each.created or each.deleted) for each in target.outcomes)
