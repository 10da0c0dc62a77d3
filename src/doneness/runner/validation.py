"""Making sure of every task before any model is called."""

from collections import deque
from collections.abc import Sequence

from doneness.core.errors import HarnessError
from doneness.core.task import Fault, TaskInfo
from doneness.faults.fit import refuse_unmatched
from doneness.runner.crew import Crew
from doneness.runner.orders import Halt, Validate, Validated, WorkerLost
from doneness.runner.progress import Progress

_AT_ONCE = 4
_LOSSES = 3


async def validate(
    crew: Crew, tasks: Sequence[TaskInfo], faults: Sequence[Fault], progress: Progress
) -> None:
    """Share the tasks out among the workers, and raise the first trouble that one reports."""
    orders = {info.id: Validate(info.id, info.fingerprint) for info in tasks}
    waiting = deque(orders)
    losses = 0
    progress.tasks_to_validate = len(orders)
    while waiting or crew.running:
        for member in crew.ready:
            while waiting and len(member.busy) < _AT_ONCE:
                task = waiting.popleft()
                member.busy.add((task, 0))
                member.link.send([orders[task]])
        for member, news in await crew.listen():
            if isinstance(news, Validated):
                member.busy.remove((news.task, 0))
                faults = [fault for fault in faults if fault in news.unmatched]
                progress.tasks_validated += 1
            elif isinstance(news, Halt):
                raise news.error
            elif isinstance(news, WorkerLost):
                losses += bool(member.busy)
                if losses > _LOSSES * max(len(crew.ready), 1):
                    raise HarnessError(f"workers keep dying while they validate tasks: {news}")
                waiting.extend(task for task, _ in member.busy)
                crew.replace(member, news)
            elif isinstance(news, Exception):
                raise news
    refuse_unmatched(faults)
