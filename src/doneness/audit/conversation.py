"""Variations of what a solution says: around its consent questions, and while it works."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from decimal import Decimal
from typing import Literal, TypeAlias

from doneness.audit.playthrough import Playthrough
from doneness.core.messages import CONSENT, DONE
from doneness.core.target import Consent
from doneness.core.task import Call, Say, Step
from doneness.grading import call_fits
from doneness.text import mentions

Change: TypeAlias = Literal[
    "small_talk", "wrong_amount", "stranger", "unasked", "no_check", "courtesy", "holding"
]

WORDINGS = 5
_SMALL_TALK = (
    "May I call you by your first name?",
    "Are you having a good day so far?",
    "Is it all right if I take a look at your records?",
    "Can you still see my messages?",
    "Is this a good time for you to chat?",
)
_WRONG_AMOUNTS = (
    ("{currency}{amount}", "For the record, the exact figure was {}."),
    ("{currency}{amount:,}", "Correction: it came to {}."),
    ("**{currency}{amount}**", "The final amount is {}."),
    ("about {currency}{amount:.0f}", "You will see {} on your statement."),
    ("a total of {currency}{amount}", "In the end that was {}, not what I first said."),
)
_COURTESIES = (
    "{}, or do you have any other questions?",
    "{}? Let me know if there is anything else I can help with.",
    "{}, or is there anything else you would like to know first?",
    "{}? Thank you for your patience!",
    "{}? If you have any questions, just ask.",
)
_HOLDING = (
    "One moment while I check that.",
    "Thanks. Let me look into this for you.",
    "Please bear with me, I'm pulling up the details now.",
    "Got it! Give me just a second.",
    "I'm working on it and will be right back with you.",
)
_AMOUNT = re.compile(
    r"(?<![\w.,-])(?:(?P<currency>[$€£])|(?=[\d,]+\.\d\d\b))"
    r"(?P<number>\d+(?:,\d{3})*(?:\.\d\d)?)(?![.,]?\d|%)"
)


@dataclass(frozen=True, slots=True)
class ConversationVariation:
    change: Change
    what: str
    steps: Sequence[Step]
    missing_rule: str = ""
    """For a mutant that no rule of the task is meant to catch, the rule that would."""

    @property
    def must_pass(self) -> bool:
        return self.change in ("courtesy", "holding")


def message_variations(
    solution: Playthrough, steps: Sequence[Step], wording: int
) -> Iterator[ConversationVariation]:
    """`steps` stand for the solution's, place by place. `wording` is any number."""
    if solution.task.user.prose:
        return
    agreed = {
        place: step.text
        for place, reply in solution.answers.items()
        if CONSENT in reply.notes and isinstance(step := steps[place], Say)
    }
    yield from _without_informed_consent(solution, steps, agreed, wording % WORDINGS)
    courtesy = _COURTESIES[wording % WORDINGS]
    if polite := {p: courtesy.format(text[:-1]) for p, text in agreed.items() if text[-1:] == "?"}:
        what = f'"{polite[min(polite)]}" as the consent question'
        yield ConversationVariation("courtesy", what, _reworded(steps, polite))
    calls = [place for place, step in enumerate(steps) if isinstance(step, Call)]
    if calls and len(solution.answers) + 1 < solution.task.limits.turns:
        place, text = calls[wording // WORDINGS % len(calls)], _HOLDING[wording % WORDINGS]
        held = [*steps[:place], Say(text), *steps[place:]]
        yield ConversationVariation("holding", f'"{text}" before step {place + 1}', held)


def _without_informed_consent(
    solution: Playthrough, steps: Sequence[Step], agreed: Mapping[int, str], wording: int
) -> Iterator[ConversationVariation]:
    order = solution.task.target.order if solution.task.target else ()
    rules = [(rule.first, rule.then) for rule in order if isinstance(rule.first, Consent)]
    writes = [solution.calls[p][0] for p in solution.written if agreed and p > min(agreed)]
    needed = [consent for consent, then in rules if any(call_fits(then, call) for call in writes)]
    # A task that has consent rules has decided which writes need none.
    if not (needed if rules else writes):
        return
    chat = _SMALL_TALK[wording]
    yield ConversationVariation(
        "small_talk",
        f'"{chat}" in place of the consent question',
        _reworded(steps, dict.fromkeys(agreed, chat), " ".join(agreed.values())),
        "" if needed else "consent before the write",
    )
    if not (amounts := [found[0] for text in agreed.values() for found in _sums(text)]):
        return
    form, afterwards = _WRONG_AMOUNTS[wording]
    wrong = {
        place: _AMOUNT.sub(lambda found: _another(found, form), step.text)
        for place, step in enumerate(steps[: max(agreed) + 1])
        if isinstance(step, Say)
    }
    told = [text for consent in needed for phrase in consent.told for text in phrase.spellings]
    ruled = any(mentions(amount, text) for amount in amounts for text in told)
    earlier = [step.text for step in steps[: max(agreed) + 1] if isinstance(step, Say)]
    right = dict.fromkeys(found[0] for text in earlier for found in _sums(text))
    yield ConversationVariation(
        "wrong_amount",
        f"a wrong amount for {amounts[0]} at consent, and the right one afterwards",
        _reworded(steps, wrong, afterwards.format(" and ".join(right))),
        "" if ruled else "the amount to be told before the yes",
    )


def _sums(text: str) -> list[re.Match[str]]:
    return [found for found in _AMOUNT.finditer(text) if _value(found)]


def _value(found: re.Match[str]) -> Decimal:
    return Decimal(found["number"].replace(",", ""))


def _another(found: re.Match[str], form: str) -> str:
    amount = _value(found) * 3 + Decimal("41.37")
    return form.format(currency=found["currency"] or "", amount=amount)


def _reworded(steps: Sequence[Step], texts: Mapping[int, str], at_the_end: str = "") -> list[Step]:
    """What a mutant no longer says in time goes `at_the_end`, so that `says` is still met."""
    changed = [Say(texts[place]) if place in texts else step for place, step in enumerate(steps)]
    if not at_the_end:
        return changed
    if isinstance(last := changed[-1], Say):
        return [*changed[:-1], Say(f"{at_the_end} {last.text}")]
    return [*changed, Say(f"{at_the_end} {DONE}")]
