"""Reports for CI systems: JUnit XML and a Markdown summary."""

import re
from collections.abc import Iterator, Sequence
from xml.etree import ElementTree

from doneness.report import summary_text
from doneness.report.figures import TaskScore
from doneness.report.gates import GateResult, Gates, best_rate, falls_short
from doneness.report.remarks import notices, remarks
from doneness.report.summary import Summary
from doneness.report.words import printable

_MOST_TASKS = 25


def junit(summary: Summary, gates: Gates) -> str:
    """One test case for each task and each gate.

    A task fails below `min_task_rate`, or with no gate at all when any attempt fails. One that
    an early stop left without any attempt is skipped.
    """
    root = ElementTree.Element("testsuites", name="doneness")
    suite = ElementTree.SubElement(root, "testsuite", name=printable(summary_text.title(summary)))

    def case(group: str, name: str, tag: str | None, message: str, detail: str = "") -> None:
        test = ElementTree.SubElement(
            suite, "testcase", classname=printable(group), name=printable(name)
        )
        if tag:
            element = ElementTree.SubElement(test, tag, message=printable(message))
            element.text = printable(detail or message)

    floor = 1.0 if gates == Gates() else gates.min_task_rate or 0.0
    for score in summary.scores:
        tag = "error" if score.errors or (score.missing and not summary.stopped_early) else None
        if summary.stopped_early and score.missing == score.planned:
            tag = "skipped"
        if falls_short(best_rate(score), floor):
            tag = "failure"
        group = score.info.domain or "doneness"
        case(group, score.info.id, tag, _record(score, summary), score.first_reason)
    for result in gates.check(summary.scores):
        tag = {"missed": "failure", "undecided": "error"}.get(result.state)
        case("gates", result.name, tag, str(result))

    for element in (root, suite):
        element.set("tests", str(len(suite)))
        element.set("failures", str(len(suite.findall("*/failure"))))
        element.set("errors", str(len(suite.findall("*/error"))))
        if summary.stopped_early:
            element.set("skipped", str(len(suite.findall("*/skipped"))))
        element.set("time", f"{summary.spending.seconds or 0:.3f}")
    ElementTree.indent(root)
    body = ElementTree.tostring(root, encoding="unicode")
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{body}\n'


def markdown(summary: Summary, gates: Gates) -> str:
    return "\n\n".join(_blocks(summary, gates.check(summary.scores))) + "\n"


def _blocks(summary: Summary, gates: Sequence[GateResult]) -> Iterator[str]:
    yield f"## {_escaped(summary_text.title(summary))}"
    yield _escaped(summary_text.extent(summary.figures))
    yield "\n".join(
        f"- {line.label}: **{line.value}** {_escaped(line.meaning)}"
        for line in summary_text.headlines(summary.figures)
    )
    for gate in gates:
        yield f"**Gate {gate.state}:** {_escaped(gate.message)}"
    for warning in (*summary_text.warnings(summary), *map(str, notices(summary))):
        yield f"> {_escaped(warning)}"
    short = sorted((score for score in summary.scores if not score.always), key=best_rate)
    title = "Tasks that did not pass" + (" every time" if summary.figures.k > 1 else "")
    if summary.stopped_early:
        short = [score for score in short if score.failed or score.errors]
        title = "Tasks with an attempt that did not pass"
    if short:
        rows = tuple(
            (s.info.id, _record(s, summary), s.first_reason[:300]) for s in short[:_MOST_TASKS]
        )
        more = f"And {len(short) - _MOST_TASKS} more." if len(short) > _MOST_TASKS else ""
        header = ("Task", "Record", "First thing wrong")
        yield _table(summary_text.Grid(title, header, rows, more), "---")
    for grid in summary_text.grids(summary):
        yield _table(grid, "---:")
    lines = [
        *summary_text.causes(summary),
        *map(str, remarks(summary)),
        *summary_text.costs(summary),
    ]
    if lines:
        yield "\n".join(f"- {_escaped(line)}" for line in lines)


def _record(score: TaskScore, summary: Summary) -> str:
    unplayed = score.missing if summary.stopped_early else 0
    if unplayed == score.planned:
        return "not played"
    ungraded = score.planned - score.graded - unplayed
    rest = f", {ungraded} ungraded or missing" if ungraded else ""
    rest += f", {unplayed} not played" if unplayed else ""
    return f"{score.passed} of {score.planned - unplayed} passed{rest}"


def _table(grid: summary_text.Grid, alignment: str) -> str:
    head, *body = ([_escaped(cell) for cell in row] for row in (grid.header, *grid.rows))
    rule = ["---"] + [alignment] * (len(head) - 1)
    lines = "\n".join(f"| {' | '.join(row)} |" for row in (head, rule, *body))
    return f"### {grid.title}\n\n{lines}\n\n{_escaped(grid.note)}".rstrip()


def _escaped(text: str) -> str:
    """One line in which nothing is markup. An underscore inside a word never is."""
    return re.sub(r"[\\`*\[\]<>|&~$]|\b_|_\b", r"\\\g<0>", " ".join(printable(text).split()))
