"""Diagnostics of an attempt that need no judge, such as silent failures."""

from doneness.core.attempt import NORMAL_ENDINGS, Attempt, Verdict
from doneness.core.messages import DONE, Message, ToolCall
from doneness.core.records import Schema


def is_silent_failure(attempt: Attempt) -> bool:
    """Whether the attempt failed, yet ended normally with no error in the last tool reply."""
    if attempt.verdict.status != "fail" or attempt.ending not in NORMAL_ENDINGS:
        return False
    replies = [message for message in attempt.transcript if message.role == "tool"]
    return not replies or replies[-1].error is None


def has_duplicated_effect(attempt: Attempt) -> bool:
    """Whether the attempt failed, and both a call and its repeat changed the records.

    A repeat has the same tool and arguments. After a lost reply the tool is enough for that tool's
    next call, if the verdict blames either: a model rewords its free text when it tries again.
    """
    if attempt.verdict.status != "fail":
        return False
    wrote = {call for change in attempt.changes for call in change.calls}
    extra = {call for r in attempt.verdict.reasons if r.cause == "extra" for call in r.calls}
    lost = {m.call_id for m in attempt.transcript if "fault:lost-reply" in m.notes}
    earlier: dict[str, list[ToolCall]] = {}
    for call in (c for message in attempt.transcript for c in message.calls if c.id in wrote):
        same_tool = earlier.setdefault(call.name, [])
        if any(other.arguments == call.arguments for other in same_tool):
            return True
        if same_tool and same_tool[-1].id in lost and extra & {same_tool[-1].id, call.id}:
            return True
        same_tool.append(call)
    return False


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


def shown_notes(message: Message) -> list[str]:
    """Return the message's notes, without the scripted user's internal ones."""
    return [note for note in message.notes if not note.startswith("script:")]


def places(verdict: Verdict) -> set[str]:
    """Return where the reasons point: `table.field`, or the table for a whole row."""
    return {f"{r.table}.{r.field}" if r.field else r.table for r in verdict.reasons if r.table}
