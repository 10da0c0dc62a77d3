"""Sending attempts to workers, and storing the results."""

import time
from collections import defaultdict
from collections.abc import Sequence

from doneness.core.errors import FatalError
from doneness.core.usage import Usage
from doneness.episode import ungraded_attempt
from doneness.runner.budget import BudgetTracker
from doneness.runner.commands import Event, Halt, Play, WorkerLost
from doneness.runner.config import Resources
from doneness.runner.progress import Progress
from doneness.runner.schedule import Schedule
from doneness.runner.stop_rule import Slot, StopRule
from doneness.runner.worker_pool import PooledWorker, WorkerPool
from doneness.store import PackedAttempt, PackedInitialState, RunWriter, StoredResult, pack_attempt

_MOST_ERRORS_IN_A_ROW = 50
"""This many attempts in a row that stay ungraded mean that going on only wastes money."""
_RAMP = 3
"""Under a stop rule, each finished attempt lets this many more run at once."""


class Coordinator:
    def __init__(
        self,
        run: RunWriter,
        pool: WorkerPool,
        resources: Resources,
        progress: Progress,
        *,
        rule: StopRule | None,
        order: Sequence[Slot] | None,
    ) -> None:
        self._run = run
        self._pool = pool
        self._concurrency = resources.concurrency or 1
        self._progress = progress
        self._schedule = Schedule(run, resources.retries, order)
        self._rule = rule if order else None
        self._budget = BudgetTracker(resources.budget, agent_alone=_agent_alone_spends(run))
        self._fingerprints = {info.id: info.fingerprint for info in run.tasks}
        self._with_initial_states = run.tasks_with_initial_states()
        self._isolated: set[PooledWorker] = set()
        self._errors_before: set[Slot] = set()
        self._errors_in_a_row = 0
        self._count_stored()

    async def play(self) -> str | None:
        """Play until nothing is left. Returns why it stopped short, if the budget made it."""
        try:
            while True:
                self._dispatch()
                if not self._pool.running:
                    if not self._schedule.peek() or not self._wants(0):
                        return None
                    if not self._budget.allows(0):
                        return self._budget.why_stopped()
                self._handle(await self._pool.events())
        finally:
            # What finished in the moment before Ctrl-C has been paid for too.
            self._store([event for _, event in self._pool.pending_events()])

    def _count_stored(self) -> None:
        self._progress.planned = sum(self._run.planned.values())
        for results in (self._run.replaced(), self._run.results()):
            for result in results:
                for usage in result.usage.values():
                    self._budget.spend(usage)
                self._count(result)
                if result.status == "error":
                    self._errors_before.add((result.task, result.index))
        self._progress.usage = self._budget.spent
        self._progress.finished_before = self._progress.finished
        self._progress.began = time.monotonic()

    def _wants(self, running: int) -> bool:
        """Attempts under way are never cut short, so under a stop rule they start few at first."""
        if self._rule and (self._rule.reason or running > _RAMP * self._progress.finished):
            return False
        return running < self._concurrency

    def _dispatch(self) -> None:
        pool = self._pool
        running = pool.running
        share = pool.share_of(self._concurrency)
        self._isolated = {worker for worker in self._isolated if worker.busy}
        workers = [worker for worker in pool.ready if worker not in self._isolated]
        commands = defaultdict(list)
        while workers and self._wants(running) and self._budget.allows(running):
            slot = self._schedule.peek()
            worker = min(workers, key=lambda worker: len(worker.busy))
            if slot is None or len(worker.busy) >= share:
                break
            if self._schedule.is_suspect(slot):
                if worker.busy:
                    break
                workers.remove(worker)
                self._isolated.add(worker)
            self._schedule.take()
            worker.busy.add(slot)
            running += 1
            task, index = slot
            with_initial_state = task not in self._with_initial_states
            commands[worker].append(Play(task, self._fingerprints[task], index, with_initial_state))
        for worker, batch in commands.items():
            worker.link.send(batch)
        self._progress.running = running

    def _handle(self, events: Sequence[tuple[PooledWorker, Event | Exception]]) -> None:
        self._store([event for _, event in events])
        for worker, event in events:
            if isinstance(event, Usage):
                self._budget.spend(event)
                self._progress.usage = self._budget.spent
            elif isinstance(event, PackedAttempt):
                worker.busy.remove((event.result.task, event.result.index))
                self._finished(event.result)
            elif isinstance(event, WorkerLost):
                self._lost(worker, event)
            elif isinstance(event, Halt):
                raise event.error
            elif isinstance(event, Exception):
                raise event

    def _store(self, events: Sequence[Event | Exception]) -> None:
        initial_states = [event for event in events if isinstance(event, PackedInitialState)]
        attempts = [event for event in events if isinstance(event, PackedAttempt)]
        if initial_states or attempts:
            self._run.add_packed(attempts, initial_states)
            self._with_initial_states.update(initial_state.task for initial_state in initial_states)

    def _finished(self, result: StoredResult) -> None:
        slot = (result.task, result.index)
        self._count(result)
        if result.status != "error":
            self._schedule.forget(slot)
            self._errors_in_a_row = 0
        elif self._schedule.again_after_error(slot):
            self._progress.retried += 1
            return
        else:
            self._progress.errors += 1
            # Errors met before do not count, or a stretch of broken tasks would bar the rest.
            self._errors_in_a_row += slot not in self._errors_before
            if self._errors_in_a_row >= _MOST_ERRORS_IN_A_ROW and self._schedule.peek():
                last = " ".join(reason.message for reason in result.verdict.reasons)
                raise FatalError(
                    f"{_MOST_ERRORS_IN_A_ROW} attempts in a row were ungraded. The last: {last}"
                )
        if self._rule:
            self._rule.add(result)

    def _count(self, result: StoredResult) -> None:
        self._budget.settle(result.usage, graded=result.status != "error")
        self._progress.passed += result.status == "pass"
        self._progress.failed += result.status == "fail"

    def _lost(self, worker: PooledWorker, loss: WorkerLost) -> None:
        for slot in sorted(worker.busy, reverse=True):
            if not self._schedule.again_after_loss(slot):
                cause = f"Every worker that played this attempt died: {loss}."
                packed = pack_attempt(ungraded_attempt(*slot, cause))
                self._store([packed])
                if self._rule:
                    self._rule.add(packed.result)
                self._progress.errors += 1
        worker.busy.clear()
        self._pool.replace(worker, loss)


def _agent_alone_spends(run: RunWriter) -> bool:
    origin = run.provenance
    others = not origin.user.scripted or origin.judge or "reader" in origin.settings
    return not origin.agent.scripted and not others
