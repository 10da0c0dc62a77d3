"""Audit one task: soundness checks, then rewrites and mutants of its solution."""

from collections.abc import Awaitable, Sequence
from zlib import crc32

from doneness.audit import soundness
from doneness.audit.conversation import ConversationVariation
from doneness.audit.end_state import EndState
from doneness.audit.findings import Finding, TaskReport
from doneness.audit.playthrough import Playthrough, play
from doneness.audit.variations import Variation, Variations
from doneness.core.attempt import EQUIVALENT
from doneness.core.errors import FatalError, HarnessError, InputError
from doneness.core.suite import Suite
from doneness.core.task import Task


async def audit_task(suite: Suite, task_id: str) -> TaskReport:
    """Audit a task without any model: the user is scripted, and rubrics are skipped."""
    report = TaskReport(task_id)
    try:
        task = await suite.task(task_id)
        report.source = task.source
        await _audit(task, report)
    except InputError as error:
        report.findings.append(Finding("invalid", str(error)))
    except FatalError:
        raise
    except HarnessError as error:
        report.findings.append(Finding("ungraded", str(error)))
    return report


async def _audit(task: Task, report: TaskReport) -> None:
    report.findings += soundness.check_nothing(await play(task, None))
    if task.solution is None:
        message = "There is no solution, so nothing shows that the task can be passed."
        report.findings.append(Finding("unproven", message))
        return
    solution = await play(task, task.solution, watched=True)
    if faults := list(soundness.check_solution(solution)):
        report.findings += faults
        return
    second = await play(task, task.solution)
    later = await play(task, task.solution, days_later=soundness.DAYS_LATER)
    report.findings += soundness.check_repeats(solution, second, later)
    if not second.passed:
        return
    variations = Variations(solution)
    await variations.skip_idle_reads()
    await variations.skip_conversation()
    end = EndState(solution, second, *[later] * later.passed)
    runner = _VariationRunner(solution, variations, end, report)
    for swap in variations.swaps():
        await runner.swap(swap)
    for rewording in variations.rewordings():
        await runner.rewording(rewording)
    for group in variations.mutants():
        await runner.mutant(group)
    for conversation in variations.conversations(crc32(task.id.encode())):
        await runner.conversation(conversation)


class _VariationRunner:
    def __init__(
        self, solution: Playthrough, variations: Variations, end: EndState, report: TaskReport
    ) -> None:
        self._solution, self._variations = solution, variations
        self._end, self._report = end, report

    async def _graded(self, playing: Awaitable[Playthrough]) -> Playthrough | None:
        """None where odd arguments crash a tool or a check, which says nothing about the target."""
        try:
            return await playing
        except FatalError:
            raise
        except HarnessError:
            return None

    def _went_through(self, replay: Playthrough) -> bool:
        return replay.refused <= self._solution.refused

    async def swap(self, variation: Variation) -> None:
        """Two calls are independent if the other order leads to the same records."""
        replay = await self._graded(self._variations.play(variation))
        if replay is None or not self._went_through(replay):
            return
        verdict = replay.attempt.verdict
        if any(reason.cause == "order" for reason in verdict.reasons):
            return
        if EQUIVALENT in verdict.flags or not self._end.differences(replay):
            self._report.rewrites += 1
            if not replay.passed:
                message = f"With {variation.what}, the same records fail. {replay.why}"
                self._report.findings.append(Finding("order", message))

    async def rewording(self, variation: Variation) -> None:
        replay = await self._graded(self._variations.play(variation))
        if replay is None or not self._went_through(replay):
            return
        self._report.rewrites += 1
        if replay.passed:
            missed = await self._end.unnoticed(replay, variation.values)
            self._report.free_text |= missed.unchecked
        else:
            message = f"With {variation.what}, the solution fails. {replay.why}"
            self._report.findings.append(Finding("wording", message))

    async def mutant(self, group: Sequence[Variation]) -> None:
        played = None
        for variation in group:
            if replay := await self._graded(self._variations.play_mutant(variation)):
                played = variation, replay
                if self._went_through(replay):
                    break
        if played is not None:
            self._report.mutants[await self._classify(*played)] += 1
        elif group:
            self._report.mutants["ungraded"] += 1

    async def conversation(self, variation: ConversationVariation) -> None:
        report, replay = self._report, await self._graded(self._variations.play(variation))
        # A mutant that the user walks out on says nothing about the task's rules.
        if replay is None or not (variation.must_pass or replay.made_every_call):
            return
        report.conversations[variation.change] += 1
        if variation.must_pass:
            report.rewrites += 1
            if not replay.passed:
                message = f"With {variation.what}, the solution fails. {replay.why}"
                report.findings.append(Finding("conversation", message))
        elif not replay.passed:
            report.mutants["caught"] += 1
        elif variation.missing_rule:
            report.mutants["accepted"] += 1
            report.missing_rules.add(variation.missing_rule)
        else:
            report.mutants["survived"] += 1
            message = f"With {variation.what}, it still passes, in spite of its order rules."
            report.findings.append(Finding("survivor", message))

    async def _classify(self, variation: Variation, replay: Playthrough) -> str:
        if not replay.passed:
            return "caught"
        missed = await self._end.unnoticed(replay, variation.values)
        if fields := tuple(sorted(missed.unchecked)):
            message = f"With {variation.what}, it still passes: nothing checks {', '.join(fields)}."
            self._report.findings.append(Finding("survivor", message, fields))
            return "survived"
        self._report.accepted |= missed.accepted
        return "accepted" if missed.accepted else "no_effect"
