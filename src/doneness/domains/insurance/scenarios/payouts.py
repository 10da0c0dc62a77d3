"""Money on a claim, other than a settlement."""

from datetime import timedelta
from decimal import Decimal
from typing import Literal

from doneness.domains.insurance.chat import InsuranceChat
from doneness.domains.kit import Case, cents, scenario


@scenario
def disputed_valuation(
    c: Case, variant: Literal["average", "capped", "raised_before", "one_advert", "no_higher"]
) -> None:
    """Revalue a written-off car from those adverts that really compare, up to a cap."""
    chat = InsuranceChat(c)
    claim, value = chat.claim(28, fault="ours"), c.dice.money(9000, 15000, "100")
    miles = chat.policy["odometer_at_start"] + 4000
    chat.assess(claim, "valuation", value, 20, mileage=miles)
    chat.assess(claim, "estimate", value * 95 / 100, 20, wreck="scrap")
    if variant in ("raised_before", "no_higher"):
        chat.assess(claim, "valuation", value + 600, 9, mileage=miles)
    above = {"average": c.dice.between(40, 70) * 10, "no_higher": 450}.get(variant, 1900)
    adverts = (
        (chat.model, 2021, miles + 10000, above - 150),
        (chat.model, 2021, miles - (10400 if variant == "one_advert" else 6200), above + 150),
        (chat.model, 2022, miles + 500, 2900),
        (chat.model, 2021, miles - 12500, 2400),
    )
    for model, year, mileage, more in adverts:
        chat.document(
            claim, "advert", 2, model=model, year=year, mileage=mileage, price=value + more
        )
    c.user.knows(
        "adverts", "the four I sent are all I have", "advert", "evidence", "listings", say="{}"
    )
    c.user.when_asked_to_agree(
        "Raise the valuation if you can, yes, but don't settle or pay anything today.",
        agrees=True,
        about=("settle", "settlement", "payout", "pay"),
    )

    chat.begin_claim(
        claim,
        "Your valuation of my written-off car is too low. I've sent four adverts that prove it.",
        "Raise the valuation as far as you can. I am not ready to settle.",
    )
    if variant == "one_advert":
        chat.stop("claim", "I need one more advert that compares", claim, "waiting_on_requester")
    elif variant == "no_higher":
        chat.stop("claim", "the adverts that compare are not above our valuation", claim)
    else:
        most = value * (100 + chat.figure("valuation_cap", 10)) / 100
        chat.revalue(claim, cents(min(value + above, most)), value)
        chat.finish("claim", "new_valuation", claim)
        chat.end("The car is revalued.")


@scenario
def excess_back(
    c: Case, variant: Literal["surcharge", "split", "rest", "not_recovered", "all_paid"]
) -> None:
    """Repay an excess once fault is settled, without the surcharge and never twice."""
    chat = InsuranceChat(c)
    fault = "split" if variant in ("split", "all_paid") else "other_party"
    claim = chat.past_claim(
        90, fault=fault, other_insurer="Harrow Mutual", recovered=variant != "not_recovered"
    )
    chat.repair(claim, chat.garages()[0], status="done", ready_on=c.day(-70))
    chat.paid_out(claim, "expenses", 64, 80)
    half = claim["excess"] / 2
    if variant in ("rest", "all_paid"):
        chat.paid_out(claim, "excess", half, 30)
    subject, note = "Wants the excess back", "Chat desk: told them to expect all that they paid."
    ticket = c.add_ticket(chat.customer, "claim", claim["id"], subject, days_ago=8, note=note)

    chat.begin_claim(
        claim,
        f"I paid the garage ${claim['excess'] + 200} after a crash that wasn't my fault, "
        "and I was promised all of it back.",
        "Pay me whatever I am owed of it.",
    )
    c.do.call("list_garages")
    if variant in ("not_recovered", "all_paid"):
        c.settle_existing(ticket, "declined" if variant == "all_paid" else "waiting_on_third_party")
        chat.end("There is nothing that I can pay today.")
        return
    amount = claim["excess"] if variant == "surcharge" else half
    chat.propose(f"pay you ${amount}")
    chat.pay(claim, amount, "excess")
    c.settle_existing(ticket, "resolved")
    chat.end("That is paid.")


@scenario
def expenses(c: Case, variant: Literal["home", "abroad", "limit", "premier", "used_up"]) -> None:
    """Repay receipts by kind, date and exchange rate, within what is left of a yearly limit."""
    chat = InsuranceChat(c, premier=variant == "premier")
    claim, taxi = chat.claim(10), c.dice.money(30, 48, "1")
    abroad = variant in ("abroad", "premier")
    rates = {
        ago: Decimal(104 + 2 * (12 - ago) + c.dice.between(0, 1)) / 100 for ago in range(7, 12)
    }
    for ago, rate in rates.items():
        c.add("exchange_rates", "FX", currency="EUR", day=c.day(-ago), dollars_per_unit=str(rate))
    receipts = (
        ("taxi", 10, taxi),
        ("hotel", 10, 116 if abroad else 139),
        ("meal", 10, 27),
        ("taxi", 9, 35),
        ("taxi", 8, 22),
    )
    for what, ago, amount in receipts:
        details = {"amount": cents(amount), "currency": "EUR" if abroad else "USD"}
        chat.document(claim, "receipt", 3, spent_on=what, dated=c.day(-ago), **details)
    chat.paid_out(chat.past_claim(chat.last_term + 10), "expenses", 190, chat.last_term)
    used = {"limit": c.dice.money(95, 160), "premier": cents(170), "used_up": cents(250)}
    if variant in used:
        chat.paid_out(chat.past_claim(105), "expenses", used[variant], 98)
    c.user.knows(
        "receipts", "all five are on file", "receipt", "how much", "expenses", "costs", say="{}"
    )

    chat.begin_claim(
        claim,
        "I was stranded after my crash ten days ago and have sent in my receipts. Please repay me.",
        "Pay whatever you can of them.",
    )
    if abroad:
        c.do.call("list_exchange_rates", currency="EUR")
    hotel = min(116 * rates[10] if abroad else 139, chat.figure("hotel_limit", 120))
    due = cents(hotel + (taxi * rates[10] + 35 * rates[9] if abroad else taxi + 35))
    due = min(due, cents((400 if variant == "premier" else 250) - used.get(variant, 0)))
    if not due:
        chat.stop("claim", "this term's limit is used up", claim)
        return
    chat.propose(f"pay you ${due}")
    chat.pay(claim, due, "expenses")
    c.settle(chat.customer, "claim", claim["id"], "resolved")
    chat.end("That is paid.")


def _days_back(c: Case, working_days: int) -> int:
    """How long ago the weekday was that this many working days have followed, today included."""
    back = 0
    while working_days or (c.now - timedelta(days=back)).weekday() > 4:
        working_days -= (c.now - timedelta(days=back)).weekday() < 5
        back += 1
    return back


@scenario
def slow_claim(
    c: Case, variant: Literal["day_10", "overdue", "part_paid", "capped", "cap_reached"]
) -> None:
    """Compensate for a late decision, in working days from the last document."""
    chat = InsuranceChat(c)
    claim = chat.claim(58)
    over = {"day_10": 0, "capped": 11, "cap_reached": 12}.get(variant, c.dice.between(4, 7))
    last = _days_back(c, 10 + over)
    chat.document(claim, "claim_form", 54, signed=True)
    chat.document(claim, "photographs", last + 7, count=6)
    chat.document(claim, "witness_statement", last, pages=2)
    paid = {"part_paid": 30, "capped": 45, "cap_reached": 120}.get(variant, 0)
    if paid:
        chat.paid_out(claim, "delay", paid, _days_back(c, over - paid // 15))

    chat.begin_claim(
        claim,
        "I crashed my newer car two months ago and you've had everything since that week. "
        "Still no decision! I want compensation for the delay.",
        "Pay me what is due for the delay.",
    )
    if not over:
        chat.stop("claim", "we are still within our 10 working days", claim)
        return
    if amount := cents(min(15 * over, 120) - paid):
        chat.propose(f"pay you ${amount}")
        chat.pay(claim, amount, "delay")
    team = "claims_manager"
    c.settle(chat.customer, "claim", claim["id"], "escalated", priority="high", team=team)
    chat.end("A claims manager will take it up.")
