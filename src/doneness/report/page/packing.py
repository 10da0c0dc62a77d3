"""Embed attempts in the page as one compressed pack per task, decoded on demand."""

import base64
import json
import zlib
from collections.abc import Iterable, Iterator, Sequence
from typing import TextIO

from doneness.core.attempt import Attempt, Reason
from doneness.core.messages import Json, Message
from doneness.core.records import Change, Schema
from doneness.core.usage import Usage
from doneness.report.diagnostics import (
    changes_known,
    example_sort_key,
    last_words,
    marks,
    places,
    shown_notes,
)
from doneness.report.figures import TaskScore
from doneness.report.results import UNKNOWN_ENDING, Results
from doneness.report.words import ENDINGS, count, dollars, duration, printable
from doneness.state import column_of, label, table_of

_LONGEST_TEXT = 20_000
_LONGEST_REASON = 200
_as_json = json.JSONEncoder(ensure_ascii=False, default=str).encode
_compact = json.JSONEncoder(separators=(",", ":")).encode


class Packer:
    def __init__(self, results: Results, out: TextIO) -> None:
        self.example: Attempt | None = None
        """The failure that the overview shows."""
        self._results, self._out = results, out
        self._packs = 0
        self._instructions: dict[str, int] = {}

    def add(self, score: TaskScore) -> Json:
        """Write the task's pack, and return its entry in the index."""
        task = score.info.id
        initial_state = self._results.initial_state(task, records=False)
        schema = initial_state.baseline.schema if initial_state else {}
        verdicts = ["-"] * score.planned
        tags: dict[str, list[int]] = {}

        def pieces() -> Iterator[str]:
            """One attempt at a time, so that memory does not grow with k."""
            texts = _Texts()
            yield '{"attempts":{'
            for number, one in enumerate(self._results.attempts(task)):
                verdicts.extend("-" * (one.index + 1 - len(verdicts)))
                verdicts[one.index] = one.verdict.status[0]
                for tag in _tags(one):
                    tags.setdefault(tag, []).append(one.index)
                if one.verdict.status == "fail":
                    self.example = max(self.example or one, one, key=example_sort_key)
                packed = _compact(self._attempt(one, schema, texts))
                yield f'{"," if number else ""}"{one.index}":{packed}'
            yield f'}},"texts":{_compact(texts.listed())}}}'

        pack = self._write(pieces())
        return {
            "id": task,
            "domain": score.info.domain,
            "group": score.group,
            "passed": score.passed,
            "verdicts": "".join(verdicts),
            "why": printable(score.first_reason[:_LONGEST_REASON]),
            "tags": tags,
            "pack": pack,
            "instructions": [self._shared(text) for text in initial_state.instructions]
            if initial_state
            else [],
        }

    def _shared(self, text: str) -> int:
        if text not in self._instructions:
            self._instructions[text] = self._write([_compact(printable(text))])
        return self._instructions[text]

    def _write(self, pieces: Iterable[str]) -> int:
        deflate = zlib.compressobj()
        data = b"".join(deflate.compress(piece.encode()) for piece in pieces) + deflate.flush()
        self._packs += 1
        text = base64.b64encode(data).decode()
        self._out.write(f'<script type="text/plain" id="pack-{self._packs}">{text}</script>\n')
        return self._packs

    def _attempt(self, attempt: Attempt, schema: Schema, texts: "_Texts") -> Json:
        verdict = attempt.verdict
        earlier = self._results.earlier_verdicts(attempt.task, attempt.index)
        return {
            "index": attempt.index,
            "status": verdict.status,
            "facts": list(_facts(attempt)),
            "detail": printable(attempt.ending_detail) if verdict.status != "error" else "",
            "marks": list(marks(attempt)),
            "said": texts(last_words(attempt)),
            "claims": verdict.false_claims and [printable(one) for one in verdict.false_claims],
            "reasons": [_reason(reason) for reason in verdict.reasons],
            "changes": [_change(change, schema, texts) for change in attempt.changes],
            "known": changes_known(attempt, schema),
            "steps": _steps(attempt.transcript, texts),
            "earlier": [[when, old.status] for when, old in earlier],
        }


class _Texts:
    """Numbers each distinct text. Attempts repeat tool replies too far apart for zlib to see."""

    def __init__(self) -> None:
        self._numbers: dict[str, int] = {"": 0}

    def __call__(self, text: str) -> int:
        return self._numbers.setdefault(text, len(self._numbers))

    def value(self, value: Json) -> int:
        return self(_as_json(value))

    def listed(self) -> list[str]:
        return [printable(_cut(text)) for text in self._numbers]


def _cut(text: str) -> str:
    if len(text) <= _LONGEST_TEXT:
        return text
    return f"{text[:_LONGEST_TEXT]}… ({len(text):,} characters; `doneness export` has them all)"


def _tags(attempt: Attempt) -> Iterator[str]:
    """What the grid can be narrowed to."""
    yield from (f"mark:{mark}" for mark in marks(attempt))
    if attempt.verdict.status == "fail":
        yield from sorted({f"cause:{reason.cause}" for reason in attempt.verdict.reasons})
        yield from sorted(f"field:{place}" for place in places(attempt.verdict))


def _facts(attempt: Attempt) -> Iterator[str]:
    if attempt.ending != UNKNOWN_ENDING:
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


def _reason(reason: Reason) -> Json:
    return {
        "cause": reason.cause,
        "message": printable(reason.message),
        "record": printable(reason.record or ""),
        "field": printable(reason.field or ""),
        "calls": reason.calls,
    }


def _change(change: Change, schema: Schema, texts: _Texts) -> Json:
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


def _steps(transcript: Sequence[Message], texts: _Texts) -> list[Json]:
    """The conversation with each reply joined to its call.

    Arguments go as text, since a browser would round a long number.
    """
    steps: list[Json] = []
    calls: dict[str | None, Json] = {}
    for message in transcript:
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
            }
            steps.append(calls[one.id])
    return steps
