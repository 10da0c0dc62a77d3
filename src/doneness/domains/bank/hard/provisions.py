"""The articles that define an ingredient of other articles, and the records that decide them."""

from calendar import monthrange
from collections.abc import Sequence
from datetime import date, datetime, timedelta
from decimal import Decimal

from doneness.domains.bank.hard.chat import HardBank
from doneness.domains.bank.ledger import total
from doneness.domains.kit import Record, plain
from doneness.domains.kit.hard import day_of


def earn_upgrade(bank: HardBank, pot: Record | None = None) -> None:
    """A large move to savings, made since the last change of plan."""
    c = bank.c
    c.require(not bank.customer["plan"].endswith("Select"))
    pot = pot or bank.savings("Holiday", c.dice.pick(bank.options("product")))
    days, amount = c.dice.between(46, 65), c.dice.money(1000, 1400, "50")
    ends = {"from_account_id": bank.id, "to_account_id": pot["id"]}
    c.add("moves", "MOV", amount=amount, created_at=c.at(days=-days), **ends)
    bank.upgraded_after = bank.ago(days)


def log_payments(bank: HardBank, late: Sequence[Record] = ()) -> dict[str, date]:
    """Logs every card payment so far. Gives, by id, the day on which each late one was made."""
    c, made = bank.c, {}
    for payment in c.rows("transactions", kind="card_payment"):
        days = c.dice.between(10, 26) if payment in late else c.dice.between(0, 3)
        at = datetime.fromisoformat(payment["created_at"]) - timedelta(days, minutes=30)
        known = {key: payment[key] for key in ("card_id", "merchant_reference")}
        c.add("authorisations", "AUT", authorised_at=plain(at), **known)
        if payment in late:
            made[payment["id"]] = at.date()
    return made


def payment_date(bank: HardBank, payment: Record, made: dict[str, date]) -> date:
    if payment["id"] in made and bank.c.heeds("late_payments"):
        return made[payment["id"]]
    return day_of(payment)


def past_dispute(
    bank: HardBank, payment: Record, amount: Decimal, status: str, reason: str = "not_received"
) -> None:
    """Opened two days after the payment reached the statement."""
    days = bank.age(payment) - 2
    values = {"amount": amount, "status": status, "created_at": bank.c.at(days=-days)}
    bank.c.add("disputes", "DSP", transaction_id=payment["id"], reason=reason, **values)
    if status == "upheld":
        bank.entry("credits", "CRD", amount, max(days - 12, 0), reason="settlement")


def fraud_order(bank: HardBank, status: str) -> None:
    """A card that was ordered for fraud, on the day of a dispute with this status."""
    days, amount = bank.c.dice.between(100, 340), bank.c.dice.money(40, 160)
    payment = bank.payment("Voltique", amount, days + 2, card_id=bank.other_card["id"])
    past_dispute(bank, payment, amount, status, "fraud")
    bank.card_order(bank.other_card, "fraud", days, "delivered")


def order_reason(bank: HardBank, order: Record) -> str:
    c = bank.c
    rejected = c.heeds("rejected_orders") and any(
        day_of(dispute) == day_of(order)
        and c.rows("transactions", id=dispute["transaction_id"], card_id=order["card_id"])
        for dispute in c.rows("disputes", status="rejected")
    )
    return "lost" if rejected and order["reason"] == "fraud" else str(order["reason"])


def hold_money(bank: HardBank) -> Decimal:
    """Adds authorisations that are not on the statement. Gives the sum of those that hold money."""
    c, held = bank.c, Decimal(0)
    for days in (c.dice.between(1, 3), c.dice.between(4, 6), c.dice.between(10, 20)):
        amount, card = c.dice.money(30, 240, "0.05"), c.dice.pick((bank.card, bank.other_card))
        log = {"merchant_reference": f"M{c.dice.digits(6)}", "authorised_at": c.at(days=-days)}
        c.add("authorisations", "AUT", card_id=card["id"], held=amount, **log)
        held += amount if days <= 7 else 0
    return held


def earmark(bank: HardBank, pot: Record, status: str = "active") -> None:
    payee, dice = bank.add_payee(bank.c.person().name), bank.c.dice
    amount = dice.money(90, 280, "5")
    bank.standing_order(payee, pot["name"], dice.between(2, 27), amount=amount, status=status)


def balance_of(bank: HardBank, pot: Record) -> Decimal:
    orders = bank.c.rows("standing_orders", label=pot["name"], status="active")
    return bank.balances[pot["id"]] - total(orders if bank.c.heeds("earmarked") else [])


def kind_of(bank: HardBank, pot: Record) -> str:
    paid = any(bank.age(row) <= 35 for row in bank.c.rows("transactions", kind="salary"))
    kind: str = pot["kind"]
    return kind if paid or not bank.c.heeds("plain_kinds") else f"{kind.split()[0]} Saver"


def bill_plan(bank: HardBank) -> date:
    """Adds the last three bills for the plan. Gives the date of the latest."""
    day = bank.c.dice.between(3, 27)
    dates = [one for n in range(100) if (one := bank.ago(n)).day == day][:3]
    bank.c.require(dates[0] != bank.c.today)
    for one in dates:
        bank.fee("plan", bank.figure("plan_price", one), (bank.c.today - one).days)
    return dates[0]


def unused_days(bank: HardBank, billed: date) -> tuple[int, int]:
    """The days of this month after today, and all of its days."""
    first = billed if bank.c.heeds("billing_month") else bank.c.today.replace(day=1)
    days = monthrange(first.year, first.month)[1]
    return days - 1 - (bank.c.today - first).days, days
