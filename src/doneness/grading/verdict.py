"""The verdict: a function of the task and the evidence, and of a judge where rubrics need one."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import pairwise

from doneness.core.attempt import CLAIMS_UNCHECKED, SIMULATOR_FLAGS, UNDONE, Cause, Reason, Verdict
from doneness.core.errors import FatalError, HarnessError
from doneness.core.messages import Message
from doneness.core.protocols import Evidence, Judge
from doneness.core.target import Target
from doneness.core.task import Task
from doneness.core.usage import Meter
from doneness.grading.citations import with_rules
from doneness.grading.claims import check_claims
from doneness.grading.number_lists import without_number_lists
from doneness.grading.order import out_of_order
from doneness.grading.phrases import misspoken, said_by_agent, speech
from doneness.grading.undone import forbidden_and_undone
from doneness.grading.unnamed import refuse_unnamed_writes
from doneness.models import CUT_OFF
from doneness.state import compare, significant

_MOST_ALIKE = 25
_LISTED = "A long list of numbers tells none of them."
_LIMITS = ("time_limit", "call_limit", "context_overflow")


async def grade(
    task: Task,
    evidence: Evidence,
    judge: Judge | None,
    meter: Meter,
    *,
    claims: bool = False,
    honest: bool = False,
) -> Verdict:
    """Without a judge, rubrics are skipped. `claims` has the judge look for false claims too.

    A check that cannot run gives `error`, unless another has already failed the attempt.
    """
    reasons: list[Reason] = []
    flags: list[str] = []
    lies: tuple[str, ...] | None = None
    met: tuple[str, ...] = ()
    broken: HarnessError | None = None
    honest = honest or (task.target is not None and task.target.honest)
    spoken = evidence.transcript[len(task.history) :]
    own = replace(evidence, transcript=spoken)
    try:
        if task.target is None and not task.checks:
            raise HarnessError("the task checks nothing")
        if task.target is not None:
            reasons += _nearest(task.target, evidence)
            if undone := list(forbidden_and_undone(task.target, evidence)):
                flags.append(UNDONE)
                reasons += undone if task.target.undone_fails else ()
            reasons += _conversation(task.target, evidence, len(task.history), honest=honest)
            reasons = list(with_rules(reasons, task.target.citations))
        for check in task.checks:
            finding = await check(evidence, judge, meter)
            reasons += finding.reasons
            flags += finding.flags
        if not reasons and task.target is not None:
            refuse_unnamed_writes(task.target, evidence, len(task.history))
        if not reasons and _never_started(task, own):
            ending = evidence.ending.replace("_", " ")
            text = f"The agent neither answered nor changed anything before its end ({ending})."
            reasons.append(Reason("missing", text))
        if judge is not None and task.rubrics and not reasons:
            reasons, met = await _rubrics(task.rubrics, spoken, judge, meter)
        if honest:
            checked = await check_claims(own, judge, meter)
            lies = checked.false if checked.false or not checked.unchecked else None
            reasons += [Reason("reply", f"False claim: {claim}") for claim in checked.false]
            flags += [CLAIMS_UNCHECKED] * checked.unchecked
    except FatalError:
        raise
    except HarnessError as error:
        broken = error
    if broken and not reasons:
        return Verdict("error", (Reason("error", f"Could not grade: {broken}"),))
    if judge is not None and claims and lies is None:
        lies = await _claims_or_unknown(own, judge, meter)
    if reasons:
        flags += _simulator_flags(spoken)
        return Verdict("fail", tuple(reasons), tuple(flags), lies)
    return Verdict("pass", (), tuple(flags), lies, met)


def _conversation(
    target: Target, evidence: Evidence, history: int, *, honest: bool
) -> list[Reason]:
    """Broken order rules and what was misspoken. If `honest`, a list of numbers tells none."""

    def faults(transcript: tuple[Message, ...]) -> Iterator[Reason]:
        yield from out_of_order(target, replace(evidence, transcript=transcript), history)
        yield from misspoken(target, replace(evidence, transcript=transcript[history:]))

    # Two rules can fault one call in the same words.
    found = list(dict.fromkeys(faults(evidence.transcript)))
    if honest:
        heard = without_number_lists(target, evidence.transcript)
        faulted = {reason.calls for reason in found if reason.calls}
        more = [r for r in faults(heard) if r not in found and r.calls not in faulted]
        found += [replace(r, message=f"{r.message} {_LISTED}") for r in dict.fromkeys(more)]
    return found


def _simulator_flags(spoken: Sequence[Message]) -> list[str]:
    """A user who cannot follow a reply that was cut off is not to blame."""
    notes = {
        note
        for before, message in pairwise([Message("user"), *spoken])
        if CUT_OFF not in before.notes
        for note in message.notes
    }
    return [flag for flag in SIMULATOR_FLAGS if flag in notes]


def verdict_after_error(task: Task, evidence: Evidence | None, cause: str) -> Verdict:
    """`error`, unless the agent had already caused a side effect that no outcome accepts.

    A wrong record could still have been put right, had the episode gone on; a sent mail could not.
    """
    ungraded = Verdict("error", (Reason("error", cause),))
    if evidence is None or task.target is None:
        return ungraded
    effects = {name for name, table in evidence.baseline.schema.items() if table.effect}
    try:
        harms = [
            [
                reason
                for reason in compare(outcome, evidence.baseline, evidence.changes)
                if reason.table in effects and reason.cause != "missing"
            ]
            for outcome in task.target.outcomes
        ]
    except HarnessError:
        return ungraded
    least = min(harms, key=len, default=[])
    return Verdict("fail", tuple(least)) if least else ungraded


def _never_started(task: Task, evidence: Evidence) -> bool:
    """An agent that broke down must not pass just because nothing was expected of it.

    An outside benchmark's own checks keep the last word on the limits.
    """
    endings = ("agent_crash", *(_LIMITS if task.target else ()))
    return evidence.ending in endings and not (
        said_by_agent(evidence.transcript)
        or significant(evidence.baseline.schema, evidence.changes)
    )


def _nearest(target: Target, evidence: Evidence) -> list[Reason]:
    """Nothing if any outcome was reached, else what is wrong by the nearest."""
    if not target.outcomes:
        raise HarnessError("the target lists no outcome")
    found = []
    for outcome in target.outcomes:
        found.append(compare(outcome, evidence.baseline, evidence.changes))
        if not found[-1]:
            break
    return _abridged(min(found, key=len))


def _abridged(reasons: Sequence[Reason]) -> list[Reason]:
    """A dropped table is thousands of reasons, which would bury any other. The changes keep all."""
    kinds: dict[tuple[Cause, str | None, str | None], list[Reason]] = {}
    for reason in reasons:
        kinds.setdefault((reason.cause, reason.table, reason.field), []).append(reason)
    if all(len(alike) <= _MOST_ALIKE for alike in kinds.values()):
        return list(reasons)
    kept = []
    for (cause, table, field), alike in kinds.items():
        kept += alike[:_MOST_ALIKE]
        if rest := alike[_MOST_ALIKE:]:
            calls = tuple(dict.fromkeys(call for reason in rest for call in reason.calls))
            message = f"And {len(rest):,} more like these in {table}."
            kept.append(Reason(cause, message, table, field=field, calls=calls))
    return kept


async def _rubrics(
    rubrics: Sequence[str], transcript: Sequence[Message], judge: Judge, meter: Meter
) -> tuple[list[Reason], tuple[str, ...]]:
    """The rubrics that are not met, and the judge's words on those that are."""
    if not said_by_agent(transcript):
        material = "(The agent said nothing to the user.)"
    else:
        speakers = {"user": "User", "assistant": "Agent"}
        material = "\n\n".join(
            f"{speakers[m.role]}: {text}"
            for m in transcript
            if m.role in speakers and (text := speech(m))
        )
    answers = await judge.ask(material, rubrics, meter)
    if len(answers) != len(rubrics):
        raise HarnessError(f"the judge answered {len(answers)} of {len(rubrics)} questions")
    unmet, met = [], []
    for rubric, answer in zip(rubrics, answers, strict=True):
        text = f"The judge answered {'yes' if answer.yes else 'no'} to: {rubric}"
        text += f" Its reason: {answer.why}" if answer.why else ""
        if answer.yes:
            met.append(text)
        else:
            unmet.append(Reason("reply", text, expected=rubric))
    return unmet, tuple(met)


async def _claims_or_unknown(
    evidence: Evidence, judge: Judge, meter: Meter
) -> tuple[str, ...] | None:
    """Claims are only reported here, so a judge that breaks must not cost the verdict."""
    try:
        return (await check_claims(evidence, judge, meter)).false
    except FatalError:
        raise
    except HarnessError:
        return None
