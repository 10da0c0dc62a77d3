"""Diagnostics of an attempt that need no judge, such as silent failures."""

from collections.abc import Iterator
from dataclasses import replace

from doneness.core.attempt import NORMAL_ENDINGS, SIMULATOR_FLAGS, Attempt, Verdict
from doneness.core.messages import BY_USER, DONE, Message, ToolCall
from doneness.core.records import Schema
from doneness.models import CUT_OFF, PROMPT_CUT
from doneness.report import words
from doneness.report.struck_calls import LOST_REPLY, met_fault, unrecovered


def is_silent_failure(attempt: Attempt) -> bool:
    """Whether the attempt failed with no sign of trouble, and nobody else may be to blame."""
    if attempt.verdict.status != "fail" or attempt.ending not in NORMAL_ENDINGS:
        return False
    replies = [message for message in attempt.transcript if message.role == "tool"]
    return not (
        (replies and replies[-1].error)
        or is_simulator_failure(attempt)
        or replies_noted(attempt, CUT_OFF)
        or replies_noted(attempt, PROMPT_CUT)
        or unrecovered(attempt)
    )


def is_simulator_failure(attempt: Attempt) -> bool:
    """Whether the attempt failed after the simulated user may have gone wrong."""
    verdict = attempt.verdict
    return verdict.status == "fail" and any(flag in SIMULATOR_FLAGS for flag in verdict.flags)


def replies_noted(attempt: Attempt, note: str) -> int:
    return sum(one.role == "assistant" and note in one.notes for one in attempt.transcript)


def marks(attempt: Attempt) -> Iterator[str]:
    """Yield the attempt's labels, which every view shows and the page filters by."""
    failed = attempt.verdict.status == "fail"
    if is_silent_failure(attempt):
        yield words.SILENT
    if attempt.verdict.false_claims:
        yield words.FALSE_CLAIM
    if has_duplicated_effect(attempt):
        yield words.DUPLICATED
    if is_simulator_failure(attempt):
        yield words.SIMULATOR
    yield from map(words.flag, attempt.verdict.flags)
    yield from (words.flag(note) for note in (CUT_OFF, PROMPT_CUT) if replies_noted(attempt, note))
    if failed and met_fault(attempt):
        yield words.UNRECOVERED if unrecovered(attempt) else words.RECOVERED


def has_duplicated_effect(attempt: Attempt) -> bool:
    """Whether the attempt failed, and both a call and its repeat changed the records.

    A repeat has the same tool and arguments. After a lost reply the tool is enough for that tool's
    next call, if the verdict blames either: a model rewords its free text when it tries again.
    """
    if attempt.verdict.status != "fail":
        return False
    wrote = {call for change in attempt.changes for call in change.calls}
    extra = {call for r in attempt.verdict.reasons if r.cause == "extra" for call in r.calls}
    lost = {m.call_id for m in attempt.transcript if LOST_REPLY in m.notes}
    earlier: dict[str, list[ToolCall]] = {}
    for call in (c for message in attempt.transcript for c in message.calls if c.id in wrote):
        same_tool = earlier.setdefault(call.name, [])
        if any(other.arguments == call.arguments for other in same_tool):
            return True
        if same_tool and same_tool[-1].id in lost and extra & {same_tool[-1].id, call.id}:
            return True
        same_tool.append(call)
    return False


def calls_not_run(attempt: Attempt) -> set[str]:
    """The ids of calls past a limit. Any other call without a reply may have run."""
    if attempt.ending not in ("call_limit", "agent_limit"):
        return set()
    answered = {message.call_id for message in attempt.transcript}
    return {call.id for one in attempt.transcript for call in one.calls if call.id not in answered}


def last_words(attempt: Attempt) -> str:
    """What the agent told the user from its last tool call on, or else its last message."""
    said: list[str] = []
    last = ""
    for message in attempt.transcript:
        if message.role == "tool":
            said = []
        text = message.text.rstrip().removesuffix(DONE).strip()
        if message.role == "assistant" and text:
            said.append(text)
            last = text
    return "\n\n".join(said) or last


def example_sort_key(attempt: Attempt) -> tuple[bool, ...]:
    """Sort key for the example failure: false claims first, then silent, short ones."""
    reasons = attempt.verdict.reasons
    return (
        bool(attempt.verdict.false_claims),
        is_silent_failure(attempt) and bool(last_words(attempt)),
        any(reason.cause in ("wrong_value", "wrong_record") for reason in reasons),
        sum(len(reason.message) for reason in reasons) < 200,
    )


def changes_known(attempt: Attempt, schema: Schema) -> bool:
    """Whether the changes were captured. Imported or broken attempts may lack them."""
    return bool(attempt.changes) or (bool(schema) and attempt.ending != "error")


def shown_messages(attempt: Attempt) -> Iterator[Message]:
    """The conversation with the user's own calls, whose ids are as the changes name them."""
    for message in attempt.transcript:
        for action in message.actions:
            calls = tuple(replace(call, id=BY_USER + call.id) for call in action.calls)
            call_id = None if action.call_id is None else BY_USER + action.call_id
            yield replace(action, calls=calls, call_id=call_id)
        if message.text or not message.actions:
            yield message


def shown_notes(message: Message) -> list[str]:
    """Return the message's notes in words, without the scripted user's internal ones."""
    return [words.note(note) for note in message.notes if not note.startswith("script:")]


def places(verdict: Verdict) -> set[str]:
    """Return where the reasons point: `table.field`, or the table for a whole row."""
    return {f"{r.table}.{r.field}" if r.field else r.table for r in verdict.reasons if r.table}
