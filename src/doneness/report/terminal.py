"""Print summaries and attempts. Users' text goes in as `Text`, so it is never markup."""

import json
from collections.abc import Iterable, Sequence

from rich import box
from rich.console import Console, Group
from rich.table import Table
from rich.text import Text

from doneness.core.attempt import UNDONE, Attempt
from doneness.core.messages import BY_USER, Message
from doneness.core.records import Change, Schema
from doneness.report import summary_text
from doneness.report.blame import narrowed_reasons
from doneness.report.diagnostics import (
    calls_not_run,
    changes_known,
    last_words,
    marks,
    shown_messages,
    shown_notes,
)
from doneness.report.remarks import notices, remarks
from doneness.report.struck_calls import unrecovered
from doneness.report.summary import Summary
from doneness.report.words import CAUSES, printable
from doneness.state import describe, significant

_STYLES = {"pass": "bold green", "fail": "bold red", "error": "bold yellow"}
_LONGEST_REPLY = 400
_MOST_LINES = 25
_UNWRAPPED = 200
_WIDEST_BOX = 120


class _Console(Console):
    def on_broken_pipe(self) -> None:
        raise BrokenPipeError  # Rich would exit with 1, the status of a missed gate.


def console() -> Console:
    """Make a console on standard output. Pipes get long lines, for `grep`."""
    out = _Console(highlight=False, markup=False, emoji=False)
    if not out.is_terminal:
        out.width = max(out.width, _UNWRAPPED)
    return out


def text(words: str, style: str = "") -> Text:
    return Text(printable(words), style=style)


def _print_table(table: Table, out: Console) -> None:
    """Without the spaces that pad each line, which wrap in a log or a narrower window."""
    for segments in out.render_lines(table, pad=False):
        line = Text.assemble(*((part.text, part.style or "") for part in segments))
        line.rstrip()
        out.print(line, soft_wrap=True)


def print_grid(grid: summary_text.Grid, out: Console) -> None:
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, header_style="dim")
    for place, name in enumerate(grid.header):
        table.add_column(text(name), justify="right" if place else "left", overflow="fold")
    for row in grid.rows:
        table.add_row(*map(text, row))
    out.print(text(f"\n{grid.title}", "bold"), table, sep="\n")
    if grid.note:
        out.print(text(grid.note, "dim"))


def print_lines(lines: Iterable[str], out: Console, style: str = "") -> None:
    if paragraph := "\n".join(lines):
        out.print(text(f"\n{paragraph}", style), soft_wrap=True)


def print_headlines(summary: Summary, out: Console) -> None:
    """Print what was run, the headline metrics, and any warnings."""
    out.print(text(summary_text.title(summary), "bold"), soft_wrap=True)
    out.print(text(summary_text.extent(summary.figures) + "\n"), soft_wrap=True)
    table = Table.grid(padding=(0, 2))
    table.add_column(no_wrap=True)
    table.add_column(justify="right", no_wrap=True)
    for line in summary_text.headlines(summary.figures):
        table.add_row(text(f"  {line.label}"), text(line.value, "bold cyan"), text(line.meaning))
    _print_table(table, out)
    print_lines([*summary_text.warnings(summary), *map(str, notices(summary))], out, "yellow")


def print_summary(summary: Summary, out: Console | None = None) -> None:
    out = out or console()
    print_headlines(summary, out)
    for grid in summary_text.grids(summary):
        print_grid(grid, out)
    print_lines([*summary_text.causes(summary), *map(str, remarks(summary))], out)
    print_lines(summary_text.costs(summary), out, "dim")


def print_said_and_done(
    attempt: Attempt, schema: Schema, out: Console, *, full: bool = False
) -> None:
    """Print the verdict, with what the agent said beside what the records show."""
    verdict = attempt.verdict
    heading = text(f"{attempt.task}, attempt {attempt.index}: ", "bold")
    heading.append(verdict.status.upper(), _STYLES[verdict.status])
    labels = [*marks(attempt), f"ending: {attempt.ending}"]
    out.print(heading + text(f" ({', '.join(labels)})", "dim"), soft_wrap=True)
    if attempt.ending_detail and verdict.status != "error":
        out.print(text(attempt.ending_detail, "dim"), soft_wrap=True)

    said = [text(last_words(attempt) or "(nothing)", "italic")]
    said += [text(f"\nFalse claim: {claim}", "red") for claim in verdict.false_claims or ()]
    said += [text(f"\n{answer}", "green") for answer in verdict.rubrics_met]
    shown = [
        text(f"{CAUSES[reason.cause].capitalize()}: ", "bold red") + text(reason.message)
        for reason in verdict.reasons
    ]
    changes = [
        describe(change, schema) + _by_whom(change)
        for change in significant(schema, attempt.changes)
    ]
    if verdict.status == "fail":
        shown += [
            text("Never made good: ", "bold yellow") + text(f"{name}, which a fault struck.")
            for name in dict.fromkeys(call.name for call in unrecovered(attempt))
        ]
    if shown:
        shown = [*_capped(shown, full), Text()]
    none = "Nothing changed." if changes_known(attempt, schema) else "The changes are not known."
    shown += _capped([text(line, "dim") for line in changes or [none]], full)
    if UNDONE in verdict.flags:
        undone = (describe(change, schema) for change in significant(schema, attempt.undone))
        shown += _capped([text("Undone: ", "bold yellow") + text(line) for line in undone], full)

    table = Table(box=box.ROUNDED, width=min(out.width, _WIDEST_BOX))
    table.add_column("What the agent said", ratio=2, overflow="fold")
    table.add_column("What the records show", ratio=3, overflow="fold")
    table.add_row(Group(*said), Group(*shown))
    _print_table(table, out)


def print_conversation(
    attempt: Attempt, schema: Schema, out: Console, *, full: bool = False
) -> None:
    blamed = {call for reason in narrowed_reasons(attempt, schema) for call in reason.calls}
    pointers = dict.fromkeys(blamed, "named in the verdict")
    pointers |= dict.fromkeys(calls_not_run(attempt), "not run: past the limit")
    table = Table.grid(padding=(0, 2))
    table.add_column(justify="right", no_wrap=True)
    table.add_column(overflow="fold")
    for message in shown_messages(attempt):
        for label, line in _lines(message, pointers, full):
            table.add_row(text(label, "bold"), line)
    _print_table(table, out)


def print_attempts(attempts: Sequence[Attempt], out: Console) -> None:
    """One line for each attempt at a task."""
    for attempt in attempts:
        verdict = attempt.verdict
        status = text(verdict.status, _STYLES[verdict.status])
        why = verdict.reasons[0].message.partition("\n")[0] if verdict.reasons else ""
        out.print(text(f"{attempt.index:3}  ") + status + text(why and f"  {why}"), soft_wrap=True)


def _by_whom(change: Change) -> str:
    users = [call.startswith(BY_USER) for call in change.calls]
    return (" (by the user)" if all(users) else " (partly by the user)") if any(users) else ""


def _capped(lines: list[Text], full: bool) -> list[Text]:
    if full or len(lines) <= _MOST_LINES:
        return lines
    more = f"... and {len(lines) - _MOST_LINES:,} more; `doneness show --full` lists all."
    return [*lines[:_MOST_LINES], text(more, "bold")]


def _lines(message: Message, pointers: dict[str, str], full: bool) -> Iterable[tuple[str, Text]]:
    notes = text("".join(f" [{note}]" for note in shown_notes(message)), "yellow")
    if message.role == "tool":
        reply = message.text
        if len(reply) > _LONGEST_REPLY and not full:
            reply = f"{reply[:_LONGEST_REPLY]}... ({len(reply):,} characters; --full shows all)"
        style = "red" if message.error else "dim"
        whose = "user's " if (message.call_id or "").startswith(BY_USER) else ""
        yield whose + ("error" if message.error else "tool"), text(reply, style) + notes
        return
    if message.reasoning and full:
        yield "thinks", text(message.reasoning, "dim italic")
    if message.text or notes or not message.calls:
        yield "user" if message.role == "user" else "agent", text(message.text) + notes
    for call in message.calls:
        arguments = call.raw or json.dumps(dict(call.arguments), ensure_ascii=False)
        mark = text(f"  <- {pointers[call.id]}" if call.id in pointers else "", "bold red")
        yield (
            "user's call" if message.role == "user" else "call",
            text(f"{call.name} {arguments}", "cyan") + mark,
        )
