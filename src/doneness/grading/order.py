"""Order rules and required calls: the one place where the path to an outcome counts."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase

from doneness.core.attempt import Reason
from doneness.core.messages import Json, Message, ToolCall, is_error
from doneness.core.protocols import Evidence
from doneness.core.records import ColumnType
from doneness.core.target import CallTo, Consent, Expected, IdentityCheck, OneOf, Target
from doneness.grading.consent import missing_consent
from doneness.state import matches, show_fields, significant
from doneness.text import mentions


@dataclass(frozen=True, slots=True)
class _Made:
    """A call that was answered."""

    call: ToolCall
    before: Sequence[Message]
    refused: bool
    happened: bool
    """It succeeded, or it wrote in spite of its reply, as a wrong PIN raises a count of tries."""


def call_fits(pattern: CallTo, call: ToolCall) -> bool:
    return fnmatchcase(call.name, pattern.tool) and _fits(pattern.arguments, call.arguments)


def _fits(expected: Expected, actual: Json) -> bool:
    """At any depth, a further field does not take a call out of a rule."""
    if isinstance(expected, Mapping) and isinstance(actual, Mapping):
        return all(_fits(item, actual.get(name)) for name, item in expected.items())
    return matches(expected, actual, _kind(expected, actual))


def _kind(expected: Expected, actual: Json) -> ColumnType:
    """Servers take 1042 for "1042", so an agent must not slip past a rule by quoting a number."""
    options = expected.options if isinstance(expected, OneOf) else (expected,)
    if any(isinstance(option, bool) for option in options):
        return "boolean"  # A query or a form spells it as text, such as True or 1.
    numeric = any(
        isinstance(v, int | float) and not isinstance(v, bool) for v in (*options, actual)
    )
    return "number" if numeric else "any"


def out_of_order(target: Target, evidence: Evidence, history: int) -> Iterator[Reason]:
    """The first `history` messages came before the attempt: only their words count."""
    if not target.order and not target.calls:
        return
    made = list(_calls_made(evidence, history))
    for rule in target.order:
        for place, each in enumerate(made):
            if not each.happened or not call_fits(rule.then, each.call):
                continue
            if isinstance(rule.first, Consent):
                problem = missing_consent(rule.first, each.call, each.before)
            elif any(_meets(rule.first, earlier) for earlier in made[: place + 1]):
                break
            else:
                problem = f"before {_in_words(rule.first)}"
            if problem:
                text = f"{each.call.name} was called {problem}."
                yield Reason("order", text, calls=(each.call.id,))
    for required in target.calls:
        if not any(_meets(required, each) for each in made):
            yield Reason("order", f"The agent never made {_in_words(required)}.")


def _calls_made(evidence: Evidence, history: int) -> Iterator[_Made]:
    transcript = evidence.transcript
    calls = {c.id: (c, n) for n, m in enumerate(transcript) if n >= history for c in m.calls}
    changes = significant(evidence.baseline.schema, [*evidence.changes, *evidence.undone])
    wrote = {call_id for change in changes for call_id in change.calls}
    for reply in transcript[history:]:
        if reply.call_id in calls:
            call, place = calls[reply.call_id]
            failed = reply.error is not None or is_error(reply.text)
            happened = not failed or call.id in wrote
            refused = failed and not (happened and "fault:lost-reply" in reply.notes)
            yield _Made(call, transcript[:place], refused, happened)


def _meets(wanted: CallTo | IdentityCheck, made: _Made) -> bool:
    if isinstance(wanted, CallTo):
        return not made.refused and call_fits(wanted, made.call)
    if (made.refused and not wanted.may_fail) or not call_fits(wanted.call, made.call):
        return False
    said = [message.text for message in made.before if message.role == "user"]
    values = (made.call.arguments.get(name) for name in wanted.from_user)
    return all(any(_gives(text, value) for text in said) for value in values)


def _gives(text: str, value: Json) -> bool:
    """Also with other spaces or dashes, as in a postcode or a phone number."""
    characters = re.findall(r"[^\W_]", str(value)) if value is not None else []
    if not characters or len(characters) > len(text):
        return False
    spaced = r"[\W_]{0,2}".join(characters)
    return mentions(text, str(value)) or bool(re.search(rf"(?i)(?<!\w){spaced}(?!\w)", text))


def _in_words(wanted: CallTo | IdentityCheck) -> str:
    if isinstance(wanted, CallTo):
        arguments = f" with {show_fields(wanted.arguments)}" if wanted.arguments else ""
        return f"a successful {wanted.tool}{arguments}"
    call = (
        f"a call to {wanted.call.tool}" if wanted.may_fail else f"a successful {wanted.call.tool}"
    )
    return f"{call} for this caller, with the {' and '.join(wanted.from_user)} that the user gave"
