"""The summary as sentences and table rows, shared by the terminal, Markdown and HTML."""

from collections.abc import Iterator
from dataclasses import dataclass

from doneness.core.attempt import NORMAL_ENDINGS
from doneness.report.figures import Figures
from doneness.report.summary import Summary
from doneness.report.words import (
    CAUSES,
    ENDINGS,
    count,
    dollars,
    duration,
    listing,
    percent,
    some,
    span,
)
from doneness.store import Party

_CUT_SHORT = ENDINGS.keys() - NORMAL_ENDINGS - {"error"}


@dataclass(frozen=True, slots=True)
class Remark:
    topic: str
    text: str
    mark: str = ""
    """What the page calls the attempts that this is about."""

    def __str__(self) -> str:
        return f"{self.topic}: {self.text}"


@dataclass(frozen=True, slots=True)
class Headline:
    label: str
    value: str
    meaning: str


@dataclass(frozen=True, slots=True)
class Grid:
    """A small table. The first column names the row, and the others hold figures."""

    title: str
    header: tuple[str, ...]
    rows: tuple[tuple[str, ...], ...]
    note: str = ""


def agent_label(agent: Party) -> str:
    return f"{agent.name} (scripted agent, not a model)" if agent.scripted else agent.name


def title(summary: Summary) -> str:
    origin = summary.provenance
    return f"{agent_label(origin.agent)} on {origin.suite_name}" if origin else "Outside trials"


def _tries(figures: Figures) -> str:
    """A replay may give some tasks fewer attempts than others."""
    even = figures.attempts + figures.missing == figures.tasks * figures.k
    return f"{'' if even else 'up to '}{count(figures.k, 'attempt')}"


def extent(figures: Figures) -> str:
    graded = figures.passed + figures.failed
    planned = figures.attempts + figures.missing
    outcomes = [f"{figures.passed:,} passed", f"{figures.failed:,} failed"]
    outcomes.append(count(figures.errors, "error"))
    if figures.missing:
        outcomes.append(f"{figures.missing:,} missing")
    return (
        f"{count(figures.tasks, 'task')}, {_tries(figures)} each; "
        f"{graded:,} of {planned:,} graded: {', '.join(outcomes)}"
    )


def headlines(figures: Figures) -> tuple[Headline, Headline, Headline]:
    if figures.pass_at_1 is None:
        rate = f"because {figures.unknown['pass_at_1']}"
    elif figures.pass_at_1_ci:
        rate = f"of attempts pass; 95% interval {span(figures.pass_at_1_ci)}"
    else:
        rate = f"of attempts pass; {figures.unknown['pass_at_1_ci']}"
    tries = _tries(figures)
    once, always = (
        f"{n:,} of {figures.tasks:,}" for n in (figures.solved_once, figures.solved_always)
    )
    return (
        Headline("Per attempt", percent(figures.pass_at_1), rate),
        Headline("At least once", once, f"tasks passed at least once in {tries}"),
        Headline("Every time", always, f"tasks passed every time in {tries}"),
    )


def warnings(summary: Summary) -> Iterator[str]:
    """Yield warnings about missing and ungraded attempts."""
    figures = summary.figures
    if figures.missing:
        short = some([score.info.id for score in summary.scores if score.missing], 3)
        missing = count(figures.missing, "attempt is", "attempts are")
        yield f"Incomplete: {missing} missing, at {short}."
    if figures.errors:
        first = f" The first: {summary.first_error[:300]}" if summary.first_error else ""
        yield (
            f"Incomplete: {count(figures.errors, 'attempt is', 'attempts are')} ungraded. An error "
            f"is neither a pass nor a failure, and is left out of the rates.{first}"
        )


def remarks(summary: Summary) -> Iterator[Remark]:
    figures, findings = summary.figures, summary.findings
    if figures.failed and findings.silent_failures is not None:
        yield Remark(
            "Silent failures",
            f"{findings.silent_failures:,} of {count(figures.failed, 'failure')} ended normally, "
            "with no error in the last tool reply.",
            "silent failure" if findings.silent_failures else "",
        )
    if findings.false_claims is not None:
        yield Remark(
            "False claims",
            f"{findings.false_claims:,} of {count(findings.claims_checked, 'attempt')} that the "
            "judge read told the user something that the records contradict.",
            "false claim" if findings.false_claims else "",
        )
    if findings.duplicated_effects:
        repeats = count(findings.duplicated_effects, "failure")
        text = f"{repeats} repeated a call, and both calls changed the records."
        yield Remark("Duplicated effects", text, "duplicated effect")
    if findings.user_stuck:
        stuck = count(findings.user_stuck, "failure")
        text = f"{stuck} came after a question that the scripted user could not answer."
        yield Remark("User stuck", f"{text} Try a model as user: --user MODEL.", "user stuck")
    if findings.equivalent:
        matching = count(findings.equivalent, "failure matches", "failures match")
        text = f"{matching} the target once generated ids are renamed."
        yield Remark("Equivalent", text, "equivalent")
    if findings.faults:
        yield Remark("Injected faults", f"{listing(findings.faults)}.", "injected fault")
    if findings.guard:
        yield Remark("Guard decisions", f"{listing(findings.guard)}.")
    if cut := {name: n for name, n in findings.endings.items() if name in _CUT_SHORT}:
        yield Remark("Cut short", f"{listing(cut).replace('_', ' ')}.")
    if findings.errors_retried:
        retried = count(findings.errors_retried, "try", "tries")
        yield Remark("Errors retried", f"{retried} ended in an error, and a later one took over.")
    if figures.solved_always:
        yield Remark(
            "A clean record is no proof",
            f"{summary.clean_record} of {summary.clean_record} still allows a failure rate of "
            f"{percent(summary.clean_record_bound)} (one-sided, 95%).",
        )


def causes(summary: Summary) -> Iterator[str]:
    findings = summary.findings
    if findings.causes:
        named = {name: findings.causes.get(cause, 0) for cause, name in CAUSES.items()}
        ranked = {name: n for name, n in sorted(named.items(), key=lambda item: -item[1]) if n}
        yield f"Failures by cause: {listing(ranked)}."
    if findings.fields:
        yield f"Most often wrong: {listing(dict(list(findings.fields.items())[:5]))}."


def costs(summary: Summary) -> Iterator[str]:
    spending = summary.spending
    for role, used in spending.usage.items():
        tokens = f"{used.input_tokens:,} tokens in, {used.output_tokens:,} out"
        yield f"{role.capitalize()}: {tokens}, cost {dollars(used.cost)}."
    if spending.cost_per_success:
        yield (
            f"The agent costs {dollars(spending.cost_per_success)} per success"
            + (
                f" and {dollars(spending.cost_per_always_solved)} per always-solved task."
                if spending.cost_per_always_solved
                else "."
            )
        )
    if spending.seconds and summary.figures.attempts:
        yield f"Time per attempt: {duration(spending.seconds / summary.figures.attempts)}."


def domain_grid(summary: Summary) -> Grid:
    header = ("Domain", "Tasks", "Per attempt", "95% interval", "At least once", "Every time")
    rows = tuple(
        (
            name,
            f"{one.tasks:,}",
            percent(one.pass_at_1),
            span(one.pass_at_1_ci) if one.pass_at_1_ci else "-",
            f"{one.solved_once:,}",
            f"{one.solved_always:,}",
        )
        for name, one in summary.domains.items()
    )
    return Grid("By domain", header, rows)


def usage_grid(summary: Summary) -> Grid:
    header = ("Role", "Requests", "Tokens in", "Cached", "Tokens out", "Cost")
    rows = tuple(
        (
            role.capitalize(),
            *(f"{n:,}" for n in (u.requests, u.input_tokens, u.cached_tokens, u.output_tokens)),
            dollars(u.cost),
        )
        for role, u in summary.spending.usage.items()
    )
    return Grid("Tokens", header, rows, "Costs per success and per task are the agent's alone.")


def estimate_grid(figures: Figures, heading: str = "Estimates over k attempts") -> Grid:
    few = figures.k <= 5
    ks = [k for k in figures.pass_at_k if few or k in (1, 2, 5, 10, 20, 50, figures.k)]
    curves = {
        "pass@k (unbiased)": figures.pass_at_k,
        "pass^k (unbiased)": figures.pass_hat_k,
        "pass^k (plug-in, biased)": figures.pass_hat_k_plugin,
    }
    rows = tuple((name, *(percent(curve[k]) for k in ks)) for name, curve in curves.items())
    why = figures.unknown.get("pass_at_k")
    header = ("Estimate", *(f"k={k}" for k in ks))
    return Grid(heading, header, rows, f"Unknown because {why}." if why else "")


def grids(summary: Summary) -> Iterator[Grid]:
    if len(summary.domains) > 1:
        yield domain_grid(summary)
    if summary.figures.k > 1:
        yield estimate_grid(summary.figures)
    if summary.errors_as_failures:
        yield estimate_grid(summary.errors_as_failures, "With errors counted as failures")
