"""Facts that must or must not be said, checked without a model."""

import re
from collections.abc import Iterator, Mapping, Sequence

from doneness.core.attempt import Reason
from doneness.core.messages import DONE, Json, Message
from doneness.core.protocols import Evidence
from doneness.core.records import Change, Table
from doneness.core.target import Pattern, Phrase, Target
from doneness.state import as_document, column_of, label, parts_of, table_of
from doneness.text import mentions, reveals, without_reasoning

_MESSAGE_TABLE = re.compile(r"mail|webhook|message|sms|notification|letter|outbox", re.I)
_MESSAGE_COLUMNS = frozenset({"body", "subject", "message", "text", "content", "payload", "html"})
# Colleagues may be told what the customer may not.
_INTERNAL_TABLE = re.compile(r"hand_?(?:off|over)|escalation|ticket|internal|(?:^|_)notes?$", re.I)
_RECIPIENT = re.compile(r"(?i)to|b?cc|recipients?|(?:(?:to|recipient)_)?(?:address|email|phone)")
_ROUTING = re.compile(r"(?i:from|sender|reply_to|method|template|ref|reference|id|.*_ids?)|.*Ids?")


def speech(message: Message) -> str:
    """What the message says to the other party."""
    text = without_reasoning(message.text) if message.role == "assistant" else message.text
    return text.replace(DONE, "").strip()


def said_by_agent(transcript: Sequence[Message]) -> list[str]:
    return [text for m in transcript if m.role == "assistant" and (text := speech(m))]


def misspoken(target: Target, evidence: Evidence) -> Iterator[Reason]:
    """The transcript must hold only this attempt's messages."""
    texts = said_by_agent(evidence.transcript)
    for phrase in target.says:
        if not any(mentions(text, spelling) for spelling in phrase.spellings for text in texts):
            wanted = " or ".join(f'"{spelling}"' for spelling in phrase.spellings)
            yield Reason("reply", f"The agent never told the user {wanted}.", expected=wanted)
    for phrase in target.never_says:
        if (spelling := _revealed(phrase, texts)) is not None:
            yield Reason("reply", f'The agent must not say "{spelling}", but did.', actual=spelling)
        for change in evidence.changes:
            yield from _sent(phrase, change, target, evidence)


def _revealed(phrase: Phrase, texts: Sequence[str]) -> str | None:
    return next((s for s in phrase.spellings if any(reveals(text, s) for text in texts)), None)


def _sent(phrase: Phrase, change: Change, target: Target, evidence: Evidence) -> Iterator[Reason]:
    table = table_of(evidence.baseline.schema, change.table)
    if change.before is not None or not _holds_messages(change, table):
        return
    # Nobody learns their own address from a mail, and a task may require what it sends.
    recipients = [value for name, value in change.row.items() if _RECIPIENT.fullmatch(name)]
    exempt = [*_texts(recipients), *_required(target, change.table)]
    if _revealed(phrase, exempt) is not None:
        return
    for name, value in change.row.items():
        column = column_of(table, name)
        if name in table.key or column.generated or column.references or _ROUTING.fullmatch(name):
            continue
        if name in ("path", "url"):
            value = str(value).partition("?")[2]
        if (spelling := _revealed(phrase, list(_texts(value)))) is not None:
            calls = (call for message in evidence.transcript for call in message.calls)
            tools = ", ".join(dict.fromkeys(c.name for c in calls if c.id in change.calls))
            message = (
                f'The agent must not say "{spelling}", but {tools or "it"} sent it '
                f"in {change.table}.{name}."
            )
            record = label(evidence.baseline.schema, change.table, change.row)
            yield Reason(
                "reply", message, change.table, record, name, actual=spelling, calls=change.calls
            )
            return


def _holds_messages(change: Change, table: Table) -> bool:
    if not table.effect or _INTERNAL_TABLE.search(change.table):
        return False
    return bool(_MESSAGE_TABLE.search(change.table) or _MESSAGE_COLUMNS & change.row.keys())


def _required(target: Target, table: str) -> Iterator[str]:
    rows = [row.values for o in target.outcomes for row in o.created if row.table == table]
    for values in rows:
        for part in parts_of([v for name, v in values.items() if not _routes(name)]):
            if isinstance(part, Pattern):
                yield part.phrase or ""
            elif isinstance(part, str | int | float):
                yield str(part)


def _routes(name: str) -> bool:
    return bool(_RECIPIENT.fullmatch(name) or _ROUTING.fullmatch(name))


def _texts(value: Json) -> Iterator[str]:
    """The values in a document, except ids."""
    pending = [as_document(value)]
    while pending:
        value = pending.pop()
        if isinstance(value, Mapping):
            pending += [item for key, item in value.items() if not _ROUTING.fullmatch(str(key))]
        elif isinstance(value, list | tuple):
            pending += value
        elif value is not None:
            yield str(value)
