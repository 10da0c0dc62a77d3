"""The summary as sentences and table rows, shared by the terminal, Markdown and HTML."""

from collections.abc import Iterator
from dataclasses import dataclass

from doneness.report.figures import Figures
from doneness.report.summary import Summary
from doneness.report.words import CAUSES, count, dollars, duration, listing, percent, some, span
from doneness.store import Party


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
        outcomes.append(
            f"{figures.missing:,} {'not played' if figures.stopped_early else 'missing'}"
        )
    return (
        f"{count(figures.tasks, 'task')}, {_tries(figures)} each; "
        f"{graded:,} of {planned:,} graded: {', '.join(outcomes)}"
    )


def shows_repeats(figures: Figures) -> bool:
    """Whether "at least once" and "every time" say anything: k is above 1, and was played."""
    return figures.k > 1 and not figures.stopped_early


def headlines(figures: Figures) -> tuple[Headline, ...]:
    if figures.pass_at_1 is None:
        rate = f"because {figures.unknown['pass_at_1']}"
    elif figures.pass_at_1_ci:
        rate = f"of attempts pass; 95% interval {span(figures.pass_at_1_ci)}"
    else:
        rate = f"of attempts pass; {figures.unknown['pass_at_1_ci']}"
    per_attempt = Headline("Per attempt", percent(figures.pass_at_1), rate)
    if not shows_repeats(figures):
        return (per_attempt,)
    tries = _tries(figures)
    once, always = (
        f"{n:,} of {figures.tasks:,}" for n in (figures.solved_once, figures.solved_always)
    )
    return (
        per_attempt,
        Headline("At least once", once, f"tasks passed at least once in {tries}"),
        Headline("Every time", always, f"tasks passed every time in {tries}"),
    )


def warnings(summary: Summary) -> Iterator[str]:
    """Yield warnings about missing and ungraded attempts."""
    figures = summary.figures
    if figures.stopped_early:
        yield f"Stopped early: {figures.stopped_early}. {_saving(summary)}"
    elif figures.missing:
        short = some([score.info.id for score in summary.scores if score.missing], 3)
        missing = count(figures.missing, "attempt is", "attempts are")
        yield f"Incomplete: {missing} missing, at {short}."
    if figures.errors:
        first = f" The first: {summary.first_error[:300]}" if summary.first_error else ""
        yield (
            f"Incomplete: {count(figures.errors, 'attempt is', 'attempts are')} ungraded. An error "
            f"is neither a pass nor a failure, and is left out of the rates.{first}"
        )


def _saving(summary: Summary) -> str:
    """Tokens and cost are scaled up from the attempts that were played."""
    figures, spending = summary.figures, summary.spending
    scale = figures.missing / max(figures.attempts, 1)
    tokens = sum(used.input_tokens + used.output_tokens for used in spending.usage.values())
    saved = [f"{tokens * scale:,.0f} tokens"] if tokens else []
    saved += [dollars(spending.cost * scale)] if spending.cost else []
    return (
        f"{figures.missing:,} of {figures.attempts + figures.missing:,} attempts were not played"
        + (f", which saved about {' and '.join(saved)}." if saved else ".")
    )


def causes(summary: Summary) -> Iterator[str]:
    findings = summary.findings
    if findings.causes:
        named = {name: findings.causes.get(cause, 0) for cause, name in CAUSES.items()}
        ranked = {name: n for name, n in sorted(named.items(), key=lambda item: -item[1]) if n}
        yield f"Failures by cause: {listing(ranked)}."
    if most := list(findings.fields.items())[:5]:
        yield f"Most often wrong: {listing({place(summary, name): n for name, n in most})}."


def place(summary: Summary, name: str) -> str:
    """A table's count is of missing and extra rows alone, not a total over its fields."""
    return f"{name} (whole rows)" if name in summary.whole_rows else name


def costs(summary: Summary) -> Iterator[str]:
    spending = summary.spending
    for role, used in spending.usage.items():
        tokens = f"{used.input_tokens:,} tokens in, {used.output_tokens:,} out"
        if not used.input_tokens and not used.output_tokens:
            tokens = "tokens unknown"
        yield f"{role.capitalize()}: {tokens}, cost {dollars(used.cost)}."
    if spending.cost_per_success:
        yield (
            f"The agent costs {dollars(spending.cost_per_success)} per success"
            + (
                f" and {dollars(spending.cost_per_always_solved)} per always-solved task."
                if spending.cost_per_always_solved and summary.figures.k > 1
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
            f"{one.solved_always or 0:,}",
        )
        for name, one in sorted(summary.domains.items(), key=lambda item: _worst_first(*item))
    )
    shown = len(header) if shows_repeats(summary.figures) else -2
    return Grid("By domain", header[:shown], tuple(row[:shown] for row in rows))


def _worst_first(name: str, figures: Figures) -> tuple[float, str]:
    return 2 if figures.pass_at_1 is None else figures.pass_at_1, name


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


def shows_errors_as_failures(summary: Summary) -> bool:
    """With no graded attempt, the table would give a score of 0% to an agent that never played."""
    figures = summary.figures
    return bool(figures.errors and figures.passed + figures.failed and not summary.stopped_early)


def grids(summary: Summary) -> Iterator[Grid]:
    if not summary.figures.passed + summary.figures.failed:
        return
    if len(summary.domains) > 1:
        yield domain_grid(summary)
    if shows_repeats(summary.figures):
        yield estimate_grid(summary.figures)
    if summary.errors_as_failures and shows_errors_as_failures(summary):
        yield estimate_grid(summary.errors_as_failures, "With errors counted as failures")
