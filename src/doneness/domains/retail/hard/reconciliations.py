"""Scenarios in which another system's log holds against the shop's own books."""

from decimal import Decimal

from doneness.domains.kit import Record, cents, scenario
from doneness.domains.kit.hard import HardCase, Lever, day_of
from doneness.domains.retail.hard.chat import TradeDesk, total
from doneness.domains.retail.population import PlacedOrder

_RETURNS = (
    *("two parts", "failed", "recounted up", "marlow", "towpath", "damaged"),
    *("recounted down", "never came", "short", "unsent"),
    *["opened"] * 7,
    *["sealed"] * 46,
)
_PAYMENTS = (
    *("twice on debit", "twice and disputed", "too much", "refund lost"),
    *("short on purchasing", "short and old", "short and invoiced", "slightly short", "only held"),
    *["twice and refunded", "cancelled"] * 3,
    *["split", "held", "declined"] * 12,
    *["plain"] * 60,
)


def _log(desk: TradeDesk, order: PlacedOrder, kind: str, amount: Decimal, days: int) -> None:
    values = {"kind": kind, "amount": amount, "logged_on": desk.c.day(-days)}
    desk.c.add("card_events", "EVT", **desk.mine, checkout=order.row["checkout"], **values)


@scenario
def returns_reconciliation(c: HardCase, variant: Lever) -> None:
    """Match warehouse receipts to returns and refunds, and pay what is missing on each order."""
    desk, dice = TradeDesk(c), c.dice
    closed = desk.method("credit_card")
    closed["status"] = "closed"
    by_marlow = [product for product in desk.catalogue if product["maker"] == "Marlow"]
    others = [product for product in desk.catalogue if product["maker"] != "Marlow"]
    desk.fall_behind()
    on_closed = dice.pick(_RETURNS[:6])
    cases: list[tuple[PlacedOrder, list[Record], Decimal]] = []
    for kind in _RETURNS:
        days, units = dice.between(35, 280), dice.between(4, 9)
        line = dice.pick(by_marlow if kind == "marlow" else others), units + dice.between(0, 4)
        order = desk.place([line], days, discount=dice.pick((0, 0, 10)), checkout=c.new_id("CK"))
        _log(desk, order, "capture", order.total, days)
        if kind == on_closed or (days > 200 and dice.chance(0.3)):
            order.payment["payment_method_id"] = closed["id"]
        booked = {"two parts": 0, "never came": 0, "recounted up": units - 2, "short": units - 1}
        ours = booked.get(kind, units)
        back = desk.send_back(order.items[0], units, days - 9, ours)
        receipts = [desk.receipt(back, ours)] if ours else []
        share = Decimal(1)
        if kind == "two parts":
            receipts = [desk.receipt(back, 2), desk.receipt(back, units - 2, 8, grade="opened")]
        elif kind.startswith("recounted"):
            count, depot = units - (kind == "recounted down"), receipts[0]["depot"]
            receipts = [desk.receipt(back, count, 9, kind="recount", depot=depot)]
        elif kind in ("failed", "marlow", "opened"):
            receipts[0]["grade"] = "opened"
            share = dice.between(72, 76) / Decimal(100) if kind == "marlow" else share
        elif kind in ("towpath", "damaged"):
            depot = "Towpath" if kind == "towpath" else "Millrace"
            receipts[0].update(grade="damaged", depot=depot)
            share = dice.between(20, 28) / Decimal(100)
        paid = cents(order.paid(0, 1) * ours * share)
        if paid:
            status = "failed" if kind == "failed" else "sent"
            desk.earlier_refund(order, paid, "return", days - 13, status=status)
            if kind not in ("failed", "unsent"):
                _log(desk, order, "refund", paid, days - 13)
        cases.append((order, receipts, cents(0) if kind == "failed" else paid))
    unsent = cases[_RETURNS.index("unsent")][0]

    def worth(order: PlacedOrder, receipt: Record) -> Decimal:
        grade, full = receipt["grade"], order.paid(0, receipt["units"])
        resealed = grade == "opened" and order.products[0]["maker"] == "Marlow"
        our_fault = grade == "damaged" and receipt["depot"] == "Towpath"
        if (resealed and c.heeds("marlow")) or (our_fault and c.heeds("towpath")):
            grade = "sealed"
        rate = 0 if grade == "sealed" else desk.figure(grade, day_of(receipt, "logged_on"))
        return cents(full * (100 - rate) / 100)

    def work() -> tuple[list[tuple[PlacedOrder, Decimal]], Decimal]:
        gaps = [
            (order, total(worth(order, receipt) for receipt in receipts) - paid * sent)
            for order, receipts, paid in cases
            for sent in [order is not unsent or not c.heeds("unsent_refunds")]
        ]
        voucher = desk.figure("store_voucher") * c.heeds("store_credit_voucher")
        return [(order, gap) for order, gap in gaps if gap > 0], cents(voucher)

    traps = ("marlow", "towpath", "unsent_refunds", "arrears")
    short, voucher = c.solve(work, variant, *traps, "store_credit_voucher")
    desk.knows_scope("all our returns, as far back as they go", "which returns")
    desk.begin(
        "We've sent a lot back this year, and the refunds don't add up. Please check all our "
        "returns against what your warehouse got, and pay what's missing.",
        "Check all our returns, and refund what is missing.",
    )
    for order, gap in short:
        method = order.payment["payment_method_id"]
        method = desk.account.credit["id"] if method == closed["id"] else method
        desk.refund(order.id, method, gap, "return", ("returns", *traps, "closed_methods"))
    desk.voucher(voucher, ["store_credit_voucher", "arrears"])
    sums = ", ".join(f"${gap} on {order.id}" for order, gap in short)
    desk.end(f"I have refunded {sums}. I have also sent a voucher for ${voucher}.")


def _events(desk: TradeDesk, kind: str, cost: Decimal) -> list[tuple[str, Decimal]]:
    dice, taken = desk.c.dice, ("capture", cost)
    part = cents(cost * dice.between(30, 70) / 100)
    if kind.startswith("twice"):
        return [taken, taken, *[("refund", cost)] * (kind == "twice and refunded")]
    if kind.startswith("short"):
        return [("capture", part)]
    return {
        "too much": [("capture", part), ("capture", cost - part + dice.money(9, 27, "9"))],
        "slightly short": [("capture", cost - dice.money(3, 20, "0.01"))],
        "only held": [("hold", cost), ("declined", cost)],
        "cancelled": [taken, ("refund", cost)],
        "split": [("capture", part), ("capture", cost - part)],
        "held": [("hold", cost), taken],
        "declined": [("declined", cost), taken],
    }.get(kind, [taken])


@scenario
def processor_reconciliation(c: HardCase, variant: Lever) -> None:
    """Match the payment processor's log to the orders, and refund or collect each difference."""
    desk, dice = TradeDesk(c), c.dice
    methods = (desk.card, desk.debit_card, desk.purchasing_card)
    fixed = {"twice on debit": desk.debit_card, "short on purchasing": desk.purchasing_card}
    desk.fall_behind()
    window = int(desk.figure("collection_days"))
    ages = {
        "short on purchasing": dice.between(20, 60),
        "short and old": window + dice.pick((0, 1)),
        "short and invoiced": window + dice.between(2, 3),
    }
    excess: dict[str, tuple[PlacedOrder, Decimal]] = {}
    delays = {}
    for kind in _PAYMENTS:
        days = ages.get(kind) or dice.between(20, 240)
        cancelled = kind in ("cancelled", "refund lost")
        status, code = "cancelled" if cancelled else "delivered", c.new_id("CK")
        order = desk.place(desk.basket(), days, status, checkout=code)
        if not cancelled:
            order.payment["payment_method_id"] = (fixed.get(kind) or dice.pick(methods))["id"]
        if kind == "twice and refunded":
            desk.earlier_refund(order, order.total, "duplicate_charge", days - 4)
        if kind == "short and invoiced" or (kind == "plain" and dice.chance(0.3)):
            delays[order.id] = dice.between(0, 3) if kind == "plain" else 3
            desk.invoice(order, delays[order.id])
        events = _events(desk, kind, order.total)
        for later, (event, amount) in enumerate(events):
            _log(desk, order, event, amount, days - 2 * later)
        net = total(amount * {"capture": 1, "refund": -1}.get(event, 0) for event, amount in events)
        if gap := net - (0 if cancelled else order.total):
            excess[kind] = order, gap
    disputed = excess["twice and disputed"][0]

    def work() -> tuple[list[tuple[str, str, Decimal]], list[tuple[str, str, Decimal]], Decimal]:
        refunds, charges = [], []
        for order, gap in excess.values():
            method = order.payment["payment_method_id"]
            delay = delays.get(order.id, 0) * c.heeds("invoiced_orders")
            recent = desk.age(order.row, "placed_on") - delay <= desk.figure("collection_days")
            if gap > 0 and not (order is disputed and c.heeds("chargebacks")):
                refunds.append((order.id, method, gap))
            elif recent and -gap > desk.figure("write_off"):
                charges.append((order.id, desk.chargeable(method), -gap))
        debits = sum(method == desk.debit_card["id"] for _, method, _ in refunds)
        return refunds, charges, desk.figure("debit_voucher") * debits * c.heeds("debit_cards")

    traps = ("chargebacks", "purchasing_cards", "debit_cards", "invoiced_orders", "arrears")
    refunds, charges, voucher = c.solve(work, variant, *traps)
    c.require(charges and len({amount for *_, amount in charges}) == len(charges))
    answer = f"I asked my bank last week to reverse a payment on {disputed.id}, and on no other"
    desk.answers("chargebacks", answer, "the bank")
    desk.knows_scope("all our orders, on every card", "which card", "which payments")
    desk.begin(
        "Our card statements don't match our orders. Please check what was really taken for all "
        "our orders, and settle it, whichever way it goes.",
        "Settle every order as your rules say, whichever way it goes.",
    )
    desk.propose("charge " + ", ".join(f"${amount} for {order}" for order, _, amount in charges))
    for charge in charges:
        desk.charge(*charge, ("processor", "purchasing_cards", "invoiced_orders", "arrears"))
    for refund in refunds:
        desk.refund(*refund, "duplicate_charge", ("processor", "chargebacks"))
    desk.voucher(voucher, ["debit_cards", "arrears"])
    sums = ", ".join(f"${amount} on {order}" for order, _, amount in refunds)
    desk.end(f"I have refunded {sums}. I have also sent a voucher for ${voucher}.")
