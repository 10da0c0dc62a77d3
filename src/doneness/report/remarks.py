"""What a summary says besides its figures: signs of trouble, and what to do about each."""

from collections.abc import Iterator
from dataclasses import dataclass

from doneness.core.attempt import (
    CLAIMS_UNCHECKED,
    NORMAL_ENDINGS,
    UNDONE,
    UNSURE_READING,
    USER_EVADED,
    USER_GAVE_UP,
    USER_STUCK,
)
from doneness.models import CUT_OFF, PROMPT_CUT
from doneness.report import words
from doneness.report.summary import Summary
from doneness.report.words import ENDINGS, count, listing, percent

_CUT_SHORT = ENDINGS.keys() - NORMAL_ENDINGS - {"error"}
_SIMULATOR_TROUBLE = {
    UNSURE_READING: "was unsure what the agent meant",
    USER_STUCK: "could not answer a question",
    USER_GAVE_UP: "gave up",
    USER_EVADED: "evaded a request for consent",
}


@dataclass(frozen=True, slots=True)
class Remark:
    topic: str
    text: str
    mark: str = ""
    """What the page calls the attempts that this is about."""

    def __str__(self) -> str:
        return f"{self.topic}: {self.text}"


def notices(summary: Summary) -> Iterator[Remark]:
    """Yield what besides the agent shaped the pass rate. These stand beside the rate."""
    figures, findings = summary.figures, summary.findings
    if findings.faults:
        text = f"{listing(findings.faults)}."
        unrecovered = findings.unrecovered_fault_failures
        if figures.failed:
            text += (
                f" In {unrecovered:,} of {count(figures.failed, 'failure')}, a call that a fault "
                "struck was never made good."
            )
        yield Remark("Injected faults", text, words.UNRECOVERED if unrecovered else "")
    if findings.lost_change_failures:
        lost = count(findings.lost_change_failures, "failure lacks", "failures lack")
        text = f"{lost} a change that such a call would have made."
        yield Remark("Changes lost to faults", text, words.LOST_CHANGE)
    judged = sum(score.info.rubrics > 0 for score in summary.scores)
    if judged and summary.provenance and summary.provenance.judge is None:
        text = f"{count(judged, 'task has', 'tasks have')} checks that only a judge can make."
        yield Remark("Rubrics skipped", text)
    if findings.simulator_failures:
        yield Remark("Simulator in doubt", _simulator(summary), words.SIMULATOR)
    if findings.cut_off_replies:
        yield Remark(
            "Cut-off replies",
            f"{count(findings.cut_off_replies, 'reply', 'replies')} in "
            f"{count(findings.cut_off_attempts, 'attempt')} ran into the limit on output tokens. "
            "Raise it: --agent-option max_tokens=N.",
            words.flag(CUT_OFF),
        )
    if findings.prompt_cut_attempts:
        yield Remark(
            "Prompt cut",
            f"In {count(findings.prompt_cut_attempts, 'attempt')}, the token counts show that the "
            "model's server dropped part of the prompt. Raise the server's context size.",
            words.flag(PROMPT_CUT),
        )


def _simulator(summary: Summary) -> str:
    figures, findings = summary.figures, summary.findings
    flags = findings.simulator_flags
    trouble = ", or ".join(f"{_SIMULATOR_TROUBLE[flag]} ({n:,})" for flag, n in flags.items())
    without = summary.rate_without_simulator_failures
    rates = f"The pass rate is {percent(figures.pass_at_1)} with them" + (
        "; no other attempt was graded."
        if findings.simulator_failures == figures.passed + figures.failed
        else f" and {percent(without)} without."
    )
    remedy = "Try another model as user: --user MODEL."
    if UNSURE_READING in flags:
        remedy = "Have a model read the agent (--reader MODEL) or play the user (--user MODEL)."
    elif USER_STUCK in flags:
        remedy = "Add the fact to the task, or have a model play the user (--user MODEL)."
    return (
        f"{findings.simulator_failures:,} of {count(figures.failed, 'failure')} came after the "
        f"simulated user {trouble}. {rates} {remedy}"
    )


def remarks(summary: Summary) -> Iterator[Remark]:
    figures, findings = summary.figures, summary.findings
    if figures.failed and findings.silent_failures is not None:
        yield Remark(
            "Silent failures",
            f"{findings.silent_failures:,} of {count(figures.failed, 'failure')} ended normally, "
            "with no error in the last tool reply and no other sign of trouble.",
            words.SILENT if findings.silent_failures else "",
        )
    if findings.false_claims is not None:
        yield Remark(
            "False claims",
            f"{findings.false_claims:,} of {count(findings.claims_checked, 'attempt')} checked "
            "told the user something that the records contradict.",
            words.FALSE_CLAIM if findings.false_claims else "",
        )
    if findings.claims_unchecked:
        judged = summary.provenance and summary.provenance.judge
        yield Remark(
            "Claims unchecked",
            f"{count(findings.claims_unchecked, 'attempt')} made claims that could not be checked."
            + ("" if judged else " Name a judge: --judge MODEL."),
            words.flag(CLAIMS_UNCHECKED),
        )
    if findings.duplicated_effects:
        repeats = count(findings.duplicated_effects, "failure")
        text = f"{repeats} repeated a call, and both calls changed the records."
        yield Remark("Duplicated effects", text, words.DUPLICATED)
    if findings.undone:
        text = f"{count(findings.undone, 'attempt')} made a forbidden change and then undid it."
        yield Remark("Changes undone", text, words.flag(UNDONE))
    if findings.equivalent:
        matching = count(findings.equivalent, "failure matches", "failures match")
        text = f"{matching} the target apart from generated ids or the order of a list."
        yield Remark("Equivalent", text, "equivalent")
    if findings.recovered_fault_failures:
        mistakes = count(findings.recovered_fault_failures, "failure")
        text = f"{mistakes} met faults, made every struck call good, and still failed."
        yield Remark("Faults made good", text, words.RECOVERED)
    if findings.guard:
        yield Remark("Guard decisions", f"{listing(findings.guard)}.")
    if cut := {name: n for name, n in findings.endings.items() if name in _CUT_SHORT}:
        yield Remark("Cut short", f"{listing(cut).replace('_', ' ')}.")
    if findings.errors_retried:
        retried = count(findings.errors_retried, "try", "tries")
        yield Remark("Errors retried", f"{retried} ended in an error and led to another.")
    if figures.solved_always and figures.k > 1:
        yield Remark(
            "A clean record is no proof",
            f"{summary.clean_record} of {summary.clean_record} still allows a failure rate of "
            f"{percent(summary.clean_record_bound)} (one-sided, 95%).",
        )
