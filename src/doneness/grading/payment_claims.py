"""Payments that the agent said were made, checked against the records without a model."""

import re
from collections.abc import Iterable, Iterator, Sequence
from decimal import Decimal

from doneness.core.protocols import Evidence
from doneness.grading.payment_records import PaymentRecords, RecordedSum, by_column
from doneness.grading.phrases import said_by_agent
from doneness.text import (
    Payment,
    amounts_in,
    may_be_history,
    payments,
    reports_refund,
    sentences,
    takes_back,
)

_NOUNS = {"refund": "refund", "charge": "charge", "credit": "credit", "pay": "payment"}
_RETURNED = r"refund(?!able)|reimburs|revers|cancel|returned|negative|erstatt|rembours|reembols"
_RECORD_OF = {
    "refund": re.compile(rf"{_RETURNED}|credit(?![_ ]?(?:card|limit))|退款", re.I),
    "credit": re.compile(rf"{_RETURNED}|credit|deposit|voucher|transaction|transfer|pay", re.I),
}
"""What marks a record as a payment of this kind. Any price may have been charged or paid."""
_OWN_ACT = re.compile(r"\b(?:I(?!'m| am| can| see)|[Ii]ch|[Jj]'ai|[Hh]e \w+do)\b|已为您")
_PER_UNIT = re.compile(r"\b(?:each|per|apiece)\b", re.I)
_MOST_PARTS = 12
_CENT = Decimal("0.01")


def check_payments(evidence: Evidence) -> tuple[tuple[str, ...], set[str]]:
    """Return the false claims, and the sentences whose payments the records could settle."""
    records = PaymentRecords(evidence)
    claims = list(_claims(said_by_agent(evidence.transcript)))
    false, settled = [], set()
    for claim, later in claims:
        if any(takes_back(sentence, claim) for sentence in later):
            settled.add(claim.sentence)
            continue
        if claim.amount:
            others = [other.amount for other, _ in claims if other.amount != claim.amount]
            true = _was_made(claim, others, records) or _is_history(claim, records, evidence)
        elif records.moved_money or _is_history(claim, records, evidence):
            continue
        else:
            true = False
        if not true and records.called_with(claim.amount):
            continue
        settled.add(claim.sentence)
        if not true:
            what = _NOUNS[claim.kind] + (f" of {claim.amount:f}" if claim.amount else "")
            false.append(f'The agent said "{claim.sentence}", but the records show no {what}.')
    return tuple(dict.fromkeys(false)), settled


def _claims(texts: Sequence[str]) -> Iterator[tuple[Payment, Sequence[str]]]:
    """Each payment said to be made, and all that was said after it. An unnamed sum is zero."""
    said: list[str] = []
    last_said: dict[Payment, int] = {}
    for text in texts:
        named: dict[str, set[Payment]] = {}
        for payment in payments(text):
            named.setdefault(payment.sentence, set()).add(payment)
        for sentence in sentences(text):
            said.append(sentence)
            made = [p for p in named.get(sentence, ()) if p.done and p.amount]
            if sentence not in named and reports_refund(sentence):
                made = [Payment(Decimal(0), "refund", True, sentence, may_be_history(sentence))]
            last_said |= dict.fromkeys(sorted(made, key=repr), len(said))
    for payment, place in last_said.items():
        yield payment, said[place:]


def _was_made(claim: Payment, others: Sequence[Decimal], records: PaymentRecords) -> bool:
    made = _totals(records.changed)
    if claim.amount in made:
        return True
    # Several sums may be the parts of one recorded payment, and a net sum the difference of two.
    single = {entry.amount for entry in records.changed}
    if any(claim.amount + rest in single for rest in _subset_sums(dict.fromkeys(others))):
        return True
    if re.search(r"\b(?:net|difference)\b", claim.sentence, re.I) and any(
        claim.amount + amount in made for amount in single
    ):
        return True
    return bool(_PER_UNIT.search(claim.sentence)) and any(
        claim.amount * count in single for count in range(2, _MOST_PARTS)
    )


def _is_history(claim: Payment, records: PaymentRecords, evidence: Evidence) -> bool:
    """Whether the claim may report a payment from before the attempt."""
    if not claim.earlier and _OWN_ACT.search(claim.sentence):
        return False
    marks = _RECORD_OF.get(claim.kind)

    def of_its_kind(entries: Iterable[RecordedSum]) -> list[RecordedSum]:
        return [entry for entry in entries if marks is None or marks.search(entry.about)]

    if not claim.amount:
        replies = (message.text for message in evidence.transcript if message.role == "tool")
        return bool(of_its_kind(records.starting)) or any(
            _RECORD_OF["refund"].search(reply) for reply in replies
        )
    seen = of_its_kind(records.replied)
    totals = _totals(seen)
    if claim.amount in totals or claim.amount in _totals(of_its_kind(records.starting)):
        return True
    if not claim.earlier:
        return False
    told = (message.text for message in evidence.transcript if message.role == "user")
    if marks is None and any(claim.amount in amounts_in(text) for text in told):
        return True
    parts = {entry.amount for entry in [*seen, *records.changed]}
    return any(claim.amount - part in parts or claim.amount + part in parts for part in parts)


def _totals(entries: Sequence[RecordedSum]) -> set[Decimal]:
    """Each sum, each total within a column, and each total of the sums of several columns."""
    columns = by_column(entries)
    totals = {total for amounts in columns.values() for total in _subset_sums(amounts)}
    for in_cents in (False, True):
        whole = {sum(v, Decimal(0)) for k, v in columns.items() if ("/100" in k) == in_cents}
        totals |= _subset_sums(whole) | {a + b for a in whole for b in whole if a != b}
    return totals | {total.quantize(_CENT) for total in totals if total.adjusted() < 20}


def _subset_sums(amounts: Iterable[Decimal]) -> set[Decimal]:
    """Of many amounts, only each one and the total: any sum could be made of some of them."""
    amounts = list(amounts)
    if len(amounts) > _MOST_PARTS:
        return {*amounts, sum(amounts, Decimal(0))}
    sums = {Decimal(0)}
    for amount in amounts:
        sums |= {total + amount for total in sums}
    return sums
