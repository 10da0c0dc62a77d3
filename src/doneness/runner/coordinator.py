"""Handing out attempts and storing what comes back."""

import time
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from doneness.core.attempt import Attempt, Reason, Verdict
from doneness.core.errors import FatalError
from doneness.core.usage import Usage
from doneness.runner.budget import Budget, Ledger
from doneness.runner.crew import Crew, Member
from doneness.runner.orders import Halt, News, Play, WorkerLost
from doneness.runner.progress import Progress
from doneness.runner.schedule import Schedule, Slot
from doneness.store import Result, RunWriter
from doneness.store.packing import PackedAttempt, PackedScene, pack_attempt

_HOPELESS = 50
"""This many attempts in a row that stay ungraded mean that going on only burns money."""


@dataclass(frozen=True, slots=True)
class Pace:
    concurrency: int
    retries: int
    budget: Budget


class Coordinator:
    def __init__(self, run: RunWriter, crew: Crew, pace: Pace, progress: Progress) -> None:
        self._run = run
        self._crew = crew
        self._pace = pace
        self._progress = progress
        self._schedule = Schedule(run, pace.retries)
        self._ledger = Ledger(pace.budget)
        self._fingerprints = {info.id: info.fingerprint for info in run.tasks}
        self._with_scenes = run.tasks_with_scenes()
        self._alone: set[Member] = set()
        self._errors_before: set[Slot] = set()
        self._errors_in_a_row = 0
        self._take_stock()

    async def play(self) -> str | None:
        """Play until nothing is left. Returns why it stopped short, if the budget made it."""
        try:
            while True:
                self._hand_out()
                if not self._crew.running:
                    if not self._schedule.peek():
                        return None
                    if not self._ledger.allows(0):
                        return self._ledger.why_stopped()
                self._take_in(await self._crew.listen())
        finally:
            # What finished in the moment before Ctrl-C has been paid for too.
            self._store([news for _, news in self._crew.unheard()])

    def _take_stock(self) -> None:
        self._progress.planned = sum(self._run.planned.values())
        for results in (self._run.replaced(), self._run.results()):
            for result in results:
                for usage in result.usage.values():
                    self._ledger.spend(usage)
                self._count(result)
                if result.status == "error":
                    self._errors_before.add((result.task, result.index))
        self._progress.usage = self._ledger.spent
        self._progress.finished_before = self._progress.finished
        self._progress.began = time.monotonic()

    def _hand_out(self) -> None:
        crew = self._crew
        running = crew.running
        share = crew.share_of(self._pace.concurrency)
        self._alone = {member for member in self._alone if member.busy}
        members = [member for member in crew.ready if member not in self._alone]
        orders = defaultdict(list)
        while members and running < self._pace.concurrency and self._ledger.allows(running):
            slot = self._schedule.peek()
            member = min(members, key=lambda member: len(member.busy))
            if slot is None or len(member.busy) >= share:
                break
            if self._schedule.is_suspect(slot):
                if member.busy:
                    break
                members.remove(member)
                self._alone.add(member)
            self._schedule.take()
            member.busy.add(slot)
            running += 1
            task, index = slot
            with_scene = task not in self._with_scenes
            orders[member].append(Play(task, self._fingerprints[task], index, with_scene))
        for member, batch in orders.items():
            member.link.send(batch)
        self._progress.running = running

    def _take_in(self, heard: Sequence[tuple[Member, News | Exception]]) -> None:
        self._store([news for _, news in heard])
        for member, news in heard:
            if isinstance(news, Usage):
                self._ledger.spend(news)
                self._progress.usage = self._ledger.spent
            elif isinstance(news, PackedAttempt):
                member.busy.remove((news.result.task, news.result.index))
                self._finished(news.result)
            elif isinstance(news, WorkerLost):
                self._lost(member, news)
            elif isinstance(news, Halt):
                raise news.error
            elif isinstance(news, Exception):
                raise news

    def _store(self, heard: Sequence[News | Exception]) -> None:
        scenes = [news for news in heard if isinstance(news, PackedScene)]
        attempts = [news for news in heard if isinstance(news, PackedAttempt)]
        if scenes or attempts:
            self._run.add_packed(attempts, scenes)
            self._with_scenes.update(scene.task for scene in scenes)

    def _finished(self, result: Result) -> None:
        slot = (result.task, result.index)
        self._count(result)
        if result.status != "error":
            self._schedule.forget(slot)
            self._errors_in_a_row = 0
        elif self._schedule.again_after_error(slot):
            self._progress.retried += 1
        else:
            self._progress.errors += 1
            # Errors met before do not count, or a stretch of broken tasks would bar the rest.
            self._errors_in_a_row += slot not in self._errors_before
            if self._errors_in_a_row >= _HOPELESS and self._schedule.peek():
                last = " ".join(reason.message for reason in result.verdict.reasons)
                raise FatalError(f"{_HOPELESS} attempts in a row were ungraded. The last: {last}")

    def _count(self, result: Result) -> None:
        self._ledger.settle(result.usage, graded=result.status != "error")
        self._progress.passed += result.status == "pass"
        self._progress.failed += result.status == "fail"

    def _lost(self, member: Member, loss: WorkerLost) -> None:
        for slot in sorted(member.busy, reverse=True):
            if not self._schedule.again_after_loss(slot):
                reason = Reason("error", f"Every worker that played this attempt died: {loss}.")
                self._store([pack_attempt(Attempt(*slot, Verdict("error", (reason,))))])
                self._progress.errors += 1
        member.busy.clear()
        self._crew.replace(member, loss)
