"""Export attempts as JSON lines, CSV, or the results of ThinkingBox or tau2-bench."""

import csv
import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import asdict
from fnmatch import fnmatchcase
from typing import TextIO

from doneness.core.attempt import EQUIVALENT, Attempt, Reason, Verdict, traceparent_of
from doneness.core.messages import Json, Message
from doneness.core.task import TaskInfo
from doneness.core.usage import Usage
from doneness.report.diagnostics import is_silent_failure, last_words
from doneness.report.results import Results
from doneness.report.words import printable

_CSV_COLUMNS = (
    "task",
    "attempt",
    "verdict",
    "domain",
    "scenario",
    "agent",
    "agent_scripted",
    "ending",
    "silent_failure",
    "causes",
    "reasons",
    "said",
    "false_claims",
    "flags",
    "calls",
    "changes",
    "input_tokens",
    "output_tokens",
    "cost",
    "seconds",
)
_FORMULA = re.compile('(?:^|(?<=;))(?=[ "]*[-=+@\uff1d\uff0b\uff0d\uff20])')
"""A spreadsheet that splits at `;` sees no quotes, and starts a cell after any semicolon."""
_LONGEST_CELL = 32_000
"""Excel holds 32,767 characters in a cell, and spills the rest into rows of their own."""


def write_json_lines(results: Results, out: TextIO) -> None:
    for info, attempt in _attempts(results):
        line = _finite(_line(results, info, attempt))
        out.write(json.dumps(line, separators=(",", ":"), allow_nan=False) + "\n")


def write_csv(results: Results, out: TextIO) -> None:
    writer = csv.writer(out, lineterminator="\n", quoting=csv.QUOTE_NONNUMERIC)
    writer.writerow(_CSV_COLUMNS)
    for info, attempt in _attempts(results):
        verdict, used = attempt.verdict, sum(attempt.usage.values(), Usage())
        line = _line(results, info, attempt)
        priced = used.cost is not None and ("agent" in attempt.usage or line["agent_scripted"])
        own = attempt.usage.get("agent", Usage())
        counted = own.input_tokens or own.output_tokens or line["agent_scripted"]
        row = line | {
            "causes": " ".join(dict.fromkeys(reason.cause for reason in verdict.reasons)),
            "reasons": "\n".join(reason.message for reason in verdict.reasons),
            "said": last_words(attempt),
            "false_claims": "\n".join(verdict.false_claims or ()),
            "flags": " ".join(verdict.flags),
            "calls": sum(len(message.calls) for message in attempt.transcript),
            "changes": len(attempt.changes),
            "input_tokens": used.input_tokens if counted else "unknown",
            "output_tokens": used.output_tokens if counted else "unknown",
            "cost": used.cost if priced else "unknown",
        }
        writer.writerow(_cell(row[name]) for name in _CSV_COLUMNS)


def write_thinkingbox(results: Results, out: TextIO) -> None:
    """Write ThinkingBox rows. Missing attempts become errors, so that `tb agg` sees them."""
    from doneness.suites.thinkingbox import result_row

    unplayed = Verdict("error", (Reason("error", "The run stopped before this attempt."),))
    for info in results.tasks:
        initial_state = results.initial_state(info.id, records=False)
        attempts = {
            n: Attempt(info.id, n, unplayed) for n in range(results.planned.get(info.id, 0))
        }
        attempts |= {attempt.index: attempt for attempt in results.attempts(info.id)}
        for attempt in attempts.values():
            row = _finite(
                result_row(info, attempt, initial_state.instructions if initial_state else ())
            )
            out.write(json.dumps(row, separators=(",", ":")) + "\n")


def write_tau2(results: Results, out: TextIO, globs: Sequence[str] = ()) -> None:
    """Write a result file of tau2-bench, with the tasks that are or fit any of the globs."""
    from doneness.suites.tau2 import results_document

    ids = [info.id for info in results.tasks]
    chosen = [i for i in ids if any(i == glob or fnmatchcase(i, glob) for glob in globs or "*")]
    attempts = [attempt for task in chosen for attempt in results.attempts(task)]
    out.write(json.dumps(_finite(results_document(results.provenance, attempts))) + "\n")


def _attempts(results: Results) -> Iterator[tuple[TaskInfo, Attempt]]:
    for info in results.tasks:
        for attempt in results.attempts(info.id):
            yield info, attempt


def _line(results: Results, info: TaskInfo, attempt: Attempt) -> dict[str, Json]:
    verdict, origin = attempt.verdict, results.provenance
    return {
        "task": attempt.task,
        "attempt": attempt.index,
        "verdict": verdict.status,
        "reasons": [asdict(reason) for reason in verdict.reasons],
        "transcript": [_message(message) for message in attempt.transcript],
        "changes": [{"kind": change.kind, **asdict(change)} for change in attempt.changes],
        "equivalent": EQUIVALENT in verdict.flags,
        "domain": info.domain,
        "scenario": info.scenario,
        "agent": origin and origin.agent.name,
        "agent_scripted": origin and origin.agent.scripted,
        "undone": [{"kind": change.kind, **asdict(change)} for change in attempt.undone],
        "ending": attempt.ending,
        "ending_detail": attempt.ending_detail,
        "flags": verdict.flags,
        "silent_failure": is_silent_failure(attempt),
        "false_claims": verdict.false_claims,
        "usage": {role: asdict(used) for role, used in attempt.usage.items()},
        "seconds": round(attempt.seconds, 4),
        "conversation_id": attempt.conversation_id,
        "traceparent": attempt.conversation_id and traceparent_of(attempt.conversation_id),
    }


def _message(message: Message) -> dict[str, Json]:
    calls = [
        {name: value for name, value in asdict(call).items() if value is not None}
        for call in message.calls
    ]
    optional = {
        "calls": calls,
        "call_id": message.call_id,
        "error": message.error,
        "reasoning": message.reasoning,
        "tokens": message.tokens,
        "notes": message.notes,
        "actions": [_message(action) for action in message.actions],
    }
    return {"role": message.role, "text": message.text} | {k: v for k, v in optional.items() if v}


def _finite(value: Json) -> Json:
    """JSON has no word for NaN or infinity, which backends do hold, so they become text."""
    return json.loads(json.dumps(value), parse_constant=str)


def _cell(value: Json) -> Json:
    """Text on one line, with an apostrophe wherever a spreadsheet could start a formula."""
    if not isinstance(value, str):
        return value
    return _FORMULA.sub("'", " ".join(printable(value).split()))[:_LONGEST_CELL]
