"""Whether the user's consent covered a call."""

import re
from collections.abc import Sequence
from decimal import Decimal

from doneness.core.brief import NEW_REQUEST, ONLY, REFUSAL
from doneness.core.messages import CONSENT, Message, ToolCall
from doneness.core.reading import is_about
from doneness.core.target import Consent, Phrase
from doneness.state import as_number, parts_of
from doneness.text import amounts_in, mentions, visible

_LAPSES = {NEW_REQUEST: "made a new request", REFUSAL: "said no"}
_MOST_ITEMS = 8


def missing_consent(rule: Consent, call: ToolCall, before: Sequence[Message]) -> str | None:
    """What was wrong, to follow "TOOL was called". None where the latest yes covers the call."""
    yes, problem, request = None, "before the user agreed", 0
    for place, message in enumerate(before):
        if NEW_REQUEST in message.notes:
            request = place
        lapse = next((why for note, why in _LAPSES.items() if note in message.notes), None)
        if lapse and yes is not None:
            yes, problem = None, f"before the user agreed again, after they {lapse}"
        topics = [note.removeprefix(ONLY) for note in message.notes if note.startswith(ONLY)]
        if CONSENT in message.notes and all(is_about(topic, call.name) for topic in topics):
            yes = place
    if yes is None:
        return problem
    said = [message.text for message in before[:yes] if message.role == "assistant"]
    if said and _is_for_another_action(rule, said[-1], before[request : yes + 1]):
        return "on a yes to another action"
    other = _other_sum(said[-1], rule, call) if rule.told and said else None
    for phrase in rule.told:
        if not any(_tells(text, phrase) for text in said):
            wanted = " or ".join(f'"{spelling}"' for spelling in phrase.spellings)
            agreed = f" to {other}" if other else ""
            return f"on a yes{agreed} that the user gave before being told {wanted}"
    return f"on a yes to another amount, {other}" if other else None


def _is_for_another_action(rule: Consent, proposal: str, request: Sequence[Message]) -> bool:
    """It offers another action, and neither the agent nor a yes has named this one."""
    if not rule.other_actions:
        return False
    from doneness.text import affirms  # Its module's patterns are slow to compile.

    named = (m.text for m in request if m.role == "assistant" or CONSENT in m.notes)
    return affirms(visible(proposal), rule.other_actions) and not any(
        affirms(visible(text), rule.action) for text in named
    )


def _tells(text: str, phrase: Phrase) -> bool:
    return any(mentions(text, spelling) for spelling in phrase.spellings)


def _other_sum(proposal: str, rule: Consent, call: ToolCall) -> str | None:
    """What the proposal offers for this kind of payment, if that is none of the right sums.

    The right one may have been mentioned earlier, as a price. Where it comes after the other sum,
    the proposal is showing how it is worked out.
    """
    from doneness.text import payments  # Its patterns are slow to compile.

    offered = [p.amount for p in payments(proposal) if not p.done and p.kind in call.name.lower()]
    right = [*parts_of(call.arguments), *(s for phrase in rule.told for s in phrase.spellings)]
    if not offered or set(offered) & set(map(as_number, right)):
        return None
    text = visible(proposal).replace(",", "")
    rest = text[max(text.find(str(int(offered[0]))), 0) :]
    if any(_tells(rest, phrase) for phrase in rule.told):
        return None
    return None if _is_itemised(text, offered[0], rule, call) else f"{offered[0]:.2f}"


def _is_itemised(proposal: str, part: Decimal, rule: Consent, call: ToolCall) -> bool:
    """Whether a right sum is called this payment, and the sums after it add up to it with `part`.

    As in "The fee is $18: 1% ($10) plus a flat charge of $8."
    """
    names = "|".join(["total", "fee", *re.findall(r"[a-z]{3,}", call.name.lower())])
    right = {as_number(spelling) for phrase in rule.told for spelling in phrase.spellings}
    for named in re.finditer(rf"\b(?:{names})", proposal, re.I):
        amounts = amounts_in(proposal[named.end() :])[:_MOST_ITEMS]
        if part in amounts[1:] and amounts[0] in right:
            whole, *others = amounts
            others.remove(part)
            sums = {part}
            for other in others:
                sums |= {one + sign * other for one in sums for sign in (1, -1)}
            if whole in sums:
                return True
    return False
