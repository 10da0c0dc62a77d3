"""An attempt as the data that the page's script shows."""

from collections.abc import Container, Iterator

from doneness.core.attempt import NORMAL_ENDINGS, UNDONE, Attempt, Reason
from doneness.core.messages import Json
from doneness.core.records import Change, Schema
from doneness.core.usage import Usage
from doneness.models import CUT_OFF
from doneness.report.blame import narrowed_reasons
from doneness.report.diagnostics import (
    calls_not_run,
    changes_known,
    last_words,
    marks,
    replies_noted,
    shown_messages,
    shown_notes,
)
from doneness.report.page.packs import Texts
from doneness.report.results import UNKNOWN_ENDING, Results
from doneness.report.struck_calls import Writers, unrecovered
from doneness.report.words import ENDINGS, LOST_CHANGE, count, dollars, duration, printable
from doneness.state import column_of, label, table_of


def attempt_data(
    attempt: Attempt, *, results: Results, schema: Schema, writers: Writers, texts: Texts
) -> dict[str, Json]:
    verdict = attempt.verdict
    struck = unrecovered(attempt) if verdict.status == "fail" else []
    reasons = [
        _reason(one, writers.would_have_made(one, struck))
        for one in narrowed_reasons(attempt, schema)
    ]
    undone = attempt.undone if UNDONE in verdict.flags else ()
    earlier = results.earlier_verdicts(attempt.task, attempt.index)
    return {
        "index": attempt.index,
        "status": verdict.status,
        "facts": list(_facts(attempt)),
        "detail": printable(attempt.ending_detail) if verdict.status != "error" else "",
        "marks": [*marks(attempt), *([LOST_CHANGE] if any(r["struck"] for r in reasons) else [])],
        "said": texts(last_words(attempt)),
        "claims": verdict.false_claims and [printable(one) for one in verdict.false_claims],
        "reasons": reasons,
        "rubrics": [printable(one) for one in verdict.rubrics_met],
        "changes": [_change(change, schema, texts) for change in attempt.changes],
        "undone": [_change(change, schema, texts) for change in undone],
        "known": changes_known(attempt, schema),
        "steps": _steps(attempt, {call.id for call in struck}, texts),
        "earlier": [[when, old.status] for when, old in earlier],
    }


def _facts(attempt: Attempt) -> Iterator[str]:
    if attempt.ending in NORMAL_ENDINGS and replies_noted(attempt, CUT_OFF):
        yield "Ended after a reply was cut off by max_tokens"
    elif attempt.ending != UNKNOWN_ENDING:
        yield ENDINGS.get(attempt.ending) or f"Ending: {printable(attempt.ending)}"
    if attempt.transcript:
        yield count(sum(len(message.calls) for message in attempt.transcript), "call")
    if attempt.seconds:
        yield duration(attempt.seconds)
    if attempt.usage:
        used = sum(attempt.usage.values(), Usage())
        yield count(used.input_tokens + used.output_tokens, "token")
        if "agent" in attempt.usage:
            yield f"cost {dollars(used.cost)}"


def _reason(reason: Reason, struck: list[str]) -> Json:
    return {
        "cause": reason.cause,
        "message": printable(reason.message),
        "record": printable(reason.record or ""),
        "field": printable(reason.field or ""),
        "calls": [*reason.calls, *struck],
        "struck": struck,
    }


def _change(change: Change, schema: Schema, texts: Texts) -> Json:
    table = table_of(schema, change.table)
    before, after = change.before or {}, change.after or {}
    fields = [
        [
            printable(name),
            None if change.before is None else texts.value(before.get(name)),
            None if change.after is None else texts.value(after.get(name)),
            table.ignored or column_of(table, name).ignored,
        ]
        for name in {**before, **after}
        if before.get(name) != after.get(name) and (name not in table.key or (before and after))
    ]
    record = printable(label(schema, change.table, change.row))
    return {
        "record": record,
        "name": record if table.key else printable(change.table),
        "kind": change.kind,
        "fields": fields,
        "calls": change.calls,
    }


def _steps(attempt: Attempt, struck: Container[str], texts: Texts) -> list[Json]:
    """The conversation with each reply joined to its call.

    Arguments go as text, since a browser would round a long number.
    """
    steps: list[Json] = []
    calls: dict[str | None, Json] = {}
    not_run = calls_not_run(attempt)
    for message in shown_messages(attempt):
        remarks = [printable(note) for note in shown_notes(message)]
        notes = {"notes": remarks} if remarks else {}
        if message.role == "tool":
            reply = {"reply": texts(message.text), "error": message.error, **notes}
            if call := calls.pop(message.call_id, None):
                call.update(reply)
            else:
                steps.append({"kind": "tool", "text": texts(message.text), **notes})
            continue
        if message.reasoning:
            steps.append({"kind": "reasoning", "text": texts(message.reasoning)})
        if message.text or notes or not message.calls:
            kind = "user" if message.role == "user" else "agent"
            steps.append({"kind": kind, "text": texts(message.text), **notes})
        for one in message.calls:
            arguments = [[printable(k), texts.value(v)] for k, v in one.arguments.items()]
            calls[one.id] = {
                "kind": "call",
                "id": one.id,
                "name": printable(one.name),
                "arguments": [["(unreadable)", texts(one.raw)]] if one.raw else arguments,
                **({"byUser": True} if message.role == "user" else {}),
                **({"unrecovered": True} if one.id in struck else {}),
                **({"notRun": True} if one.id in not_run else {}),
            }
            steps.append(calls[one.id])
    return steps
