"""Validating every task before any model is called."""

from collections import deque
from collections.abc import Sequence

from doneness.core.errors import HarnessError
from doneness.core.task import Fault, TaskInfo
from doneness.faults import refuse_unmatched
from doneness.runner.commands import Halt, Validate, Validated, WorkerLost
from doneness.runner.progress import Progress
from doneness.runner.worker_pool import WorkerPool

_AT_ONCE = 4
_LOSSES = 3


async def validate(
    pool: WorkerPool, tasks: Sequence[TaskInfo], faults: Sequence[Fault], progress: Progress
) -> None:
    """Share the tasks out among the workers, and raise the first error that one reports."""
    commands = {info.id: Validate(info.id, info.fingerprint) for info in tasks}
    waiting = deque(commands)
    losses = 0
    progress.tasks_to_validate = len(commands)
    while waiting or pool.running:
        for worker in pool.ready:
            while waiting and len(worker.busy) < _AT_ONCE:
                task = waiting.popleft()
                worker.busy.add((task, 0))
                worker.link.send([commands[task]])
        for worker, event in await pool.events():
            if isinstance(event, Validated):
                worker.busy.remove((event.task, 0))
                faults = [fault for fault in faults if fault in event.unmatched]
                progress.tasks_validated += 1
                progress.idle_passes += [event.task] * event.passes_idle
            elif isinstance(event, Halt):
                raise event.error
            elif isinstance(event, WorkerLost):
                losses += bool(worker.busy)
                if losses > _LOSSES * max(len(pool.ready), 1):
                    raise HarnessError(f"workers keep dying while they validate tasks: {event}")
                waiting.extend(task for task, _ in worker.busy)
                pool.replace(worker, event)
            elif isinstance(event, Exception):
                raise event
    refuse_unmatched(faults)
