"""Scenarios in which months of orders are checked against figures that changed over time."""

from collections import Counter, defaultdict
from datetime import date, timedelta
from decimal import Decimal

from doneness.domains.kit import Record, cents, scenario
from doneness.domains.kit.hard import HardCase, Lever, day_of
from doneness.domains.retail.hard.chat import TradeDesk, goods_value, placed_on, total
from doneness.domains.retail.population import PlacedOrder


def _period(desk: TradeDesk, what: str) -> tuple[range, str]:
    """The ages in days that the customer asks about, and their words for them."""
    dice, today = desk.c.dice, desk.c.today
    first, last = date(2026, 2, dice.between(5, 25)), date(2026, 9, dice.between(10, 25))
    words = f"{what} from {first} to {last}, both days included"
    desk.knows_scope(f"all {words}")
    return range((today - last).days, (today - first).days + 1), words


def _ages(desk: TradeDesk, period: range, count: int) -> list[int]:
    """Those on either side of the period's ends come first."""
    ends = [period[0] - 1, period[0], period[-1], period[-1] + 1]
    return ends + [desk.c.dice.between(period[0] - 8, period[-1] + 8) for _ in range(count - 4)]


@scenario
def price_drop_review(c: HardCase, variant: Lever) -> None:
    """Check months of order lines against the price history, and credit the drops."""
    desk, dice = TradeDesk(c), c.dice
    period, words = _period(desk, "orders placed")
    prices: dict[str, dict[int, Decimal]] = {}  # By product, and by age of the first day.
    for product in desk.catalogue:
        usual, history = product["price"], prices.setdefault(product["id"], {})
        for days in (700, *sorted(dice.sample(range(15, period[-1]), 3), reverse=True)):
            product["price"] = history[days] = usual + dice.between(-10, 8)
            values = {"price": product["price"], "first_day": c.day(-days)}
            c.add("list_prices", "LP", product_id=product["id"], **values)

    def price(product: Record, days: int) -> Decimal:
        history = prices[product["id"]]
        return history[min(age for age in history if age >= days)]

    orders = []
    delays: dict[str, int] = {}  # By order, the days until its invoice was issued.
    for number, days in enumerate(_ages(desk, period, 68)):
        lines = [(p | {"price": price(p, days)}, n) for p, n in desk.basket(dice.between(2, 4))]
        status = "cancelled" if number % 16 == 15 else "delivered"
        order = desk.place(lines, days, status, discount=dice.pick((0, 0, 0, 5)))
        orders += [order] * (status == "delivered" and days in period)
    days = period[-1] + 10
    desk.fall_behind(
        desk.place([(p | {"price": price(p, days)}, n) for p, n in desk.basket()], days)
    )

    def drop(order: PlacedOrder, line: int) -> Decimal:
        delay, product = delays.get(order.id, 0) * c.heeds("invoiced_orders"), order.products[line]
        days, history = desk.age(order.row, "placed_on") - delay, prices[product["id"]]
        day = desk.ago(days)
        last = days - desk.figure("protection_days", day)
        lowest = min(
            [price(product, days), *(history[age] for age in history if last <= age < days)]
        )
        fall = order.paid(line, 1) - lowest
        return fall if fall > 0 and fall >= desk.figure("least_drop", day) else cents(0)

    for order in (one for one in orders if desk.age(one.row, "placed_on") in period[3:]):
        before = [drop(order, line) for line in range(len(order.items))]
        delays[order.id] = dice.pick((2, 3, 3))
        if dice.chance(0.3) or before != [drop(order, line) for line in range(len(before))]:
            desk.invoice(order, delays[order.id])
        else:
            del delays[order.id]
    every = [(order, line) for order in orders for line in range(len(order.items))]
    longest = desk.rules.topics["prices"].terms["protection_days"].range[1]
    soon_changed = [
        (order, line)
        for order, line in every
        for days in [desk.age(order.row, "placed_on")]
        if any(0 < days - age <= longest + 3 for age in prices[order.products[line]["id"]])
    ]
    fallen = [(order, line) for order, line in soon_changed if drop(order, line)]
    c.require(len(fallen) >= 8)
    returned: dict[str, int] = {}
    for order, line in (*dice.sample(fallen, 3), *dice.sample(every, 9)):
        item, days = order.items[line], desk.age(order.row, "placed_on") - 8
        if item["id"] not in returned:
            units = returned[item["id"]] = dice.between(1, item["quantity"])
            desk.receipt(desk.send_back(item, units, days, units), units)
            desk.earlier_refund(order, order.paid(line, units), "return", days - 4)
    order, line = dice.pick(fallen)
    resold = order.products[line]["name"]

    def due(order: PlacedOrder, line: int) -> Decimal:
        product, item = order.products[line], order.items[line]
        consigned = product["maker"] == "Tolland" and order.row["channel"] != "showroom"
        if (consigned and c.heeds("tolland")) or (product["name"] == resold and c.heeds("resale")):
            return cents(0)
        kept: int = item["quantity"] - returned.get(item["id"], 0) * c.heeds("returned_units")
        return drop(order, line) * kept

    paid = {}
    for order, line in dice.sample(fallen, 3):
        if order.id not in paid and (part := cents(due(order, line) / 2)):
            paid[order.id] = part
            days = desk.age(order.row, "placed_on") - 36
            desk.earlier_refund(order, part, "price_adjustment", days)

    def work() -> Decimal:
        sums = {key: -part for key, part in paid.items()}
        for order, line in soon_changed:
            sums[order.id] = sums.get(order.id, 0) + due(order, line)
        return total(amount for amount in sums.values() if amount > 0)

    traps = ("tolland", "resale", "returned_units", "invoiced_orders", "arrears")
    amount = c.solve(work, variant, *traps)
    answer = f"Every {resold} was bought to sell on, and nothing else was"
    desk.answers("resale", answer, "sell", "sold", "selling", "own rooms")
    desk.begin(
        f"We've bought a lot from you this year, all for our own rooms apart from every {resold}, "
        f"which we sell at our front desk. Your prices keep dropping just after we buy. Please go "
        f"through our {words}, and credit what we're due.",
        "Check all those orders for price drops, and credit what we're due.",
    )
    desk.credit("price_adjustment", amount, ("price_drops", *traps))
    desk.end(f"I have issued a credit note for ${amount}.")


@scenario
def late_delivery_review(c: HardCase, variant: Lever) -> None:
    """Credit months of late parcels, and act on a carrier that keeps failing."""
    desk, dice = TradeDesk(c), c.dice
    period, words = _period(desk, "parcels promised for a day")
    worst, late, delays = dice.pick(desk.options("carrier")), [], {}
    desk.fall_behind(desk.place(desk.basket(), period[-1] + 14))
    for number, days in enumerate(_ages(desk, period, 150)):
        order = desk.place(desk.basket(), days + 4)
        if days in period[2:] and dice.chance(0.2):
            delays[order.id] = dice.between(0, 2)
            desk.invoice(order, delays[order.id])
        if number < 34:
            delay = dice.between(1, 10)
            tried, came = (c.day(n - days) for n in (dice.between(0, delay - 1), delay))
            tried = tried if dice.chance(0.3) else came
            order.parcel.update(delivered_on=came, last_scan_on=came, first_attempt_on=tried)
            order.parcel["carrier"] = worst if dice.chance(0.45) else order.parcel["carrier"]
            late += [order] * (days in period)
    waiting = [desk.place(desk.basket(), days, "processing") for days in (1, 2)]
    desk.place(desk.basket(), 1, "processing", shipping="express", shipping_fee=cents(15))

    def earned(order: PlacedOrder) -> Decimal:
        if order.row["address_id"] == desk.sites[-1]["id"] and c.heeds("forwarders"):
            return cents(0)
        parcel, tried = order.parcel, day_of(order.parcel, "first_attempt_on")
        came = tried if tried.weekday() < 5 and c.heeds("attempts") else None
        moved = delays.get(order.id, 0) * c.heeds("promised_days")
        day = day_of(parcel, "promised_on") + timedelta(moved)
        days = ((came or day_of(parcel, "delivered_on")) - day).days
        grace, daily, most = (
            desk.figure(term, day, carrier=parcel["carrier"])
            for term in ("grace_days", "daily_amount", "late_cap")
        )
        return min(days * daily, most) if days > grace else cents(0)

    paid = {order.id: cents(earned(order) / 2) for order in dice.sample(late, 4) if earned(order)}
    for order in (order for order in late if order.id in paid):
        days = desk.age(order.parcel, "delivered_on") - 2
        desk.earlier_refund(order, paid[order.id], "late_delivery", days)

    def work() -> tuple[Decimal, list[str], bool]:
        owed = [(order, amount) for order in late if (amount := earned(order))]
        counts = Counter(order.parcel["carrier"] for order, _ in owed)
        failing = sorted(name for name, n in counts.items() if n >= desk.figure("strikes"))
        amount = total(max(amount - paid.get(order.id, 0), cents(0)) for order, amount in owed)
        return amount, failing, c.heeds("after_exclusion")

    traps = ("forwarders", "attempts", "promised_days", "arrears")
    amount, failing, _ = c.solve(work, variant, *traps, "after_exclusion")
    c.require(failing)
    desk.begin(
        f"So many of our deliveries have come late this year. Please check all our {words}, and "
        "put it right.",
        "Credit what we're due for those parcels, with whatever your rules attach to that.",
    )
    desk.propose(f"stop using {' and '.join(failing)}, and switch two orders to express for free")
    desk.credit("late_delivery", amount, ("lateness", *traps))
    for name in failing:
        articles = ("failing_carriers", "lateness", *traps)
        desk.create("carrier_exclusions", "exclude_carrier", articles, **desk.mine, carrier=name)
    for order in waiting:
        desk.change("orders", order.row, ["after_exclusion"], shipping="express")
        c.do.call("set_order_shipping", order_id=order.id, shipping="express")
    desk.end(f"That is done, and I have issued a credit note for ${amount}.")


@scenario
def shipping_fee_review(c: HardCase, variant: Lever) -> None:
    """Check months of shipping fees against thresholds that moved, and credit the overcharges."""
    desk, dice = TradeDesk(c), c.dice
    period, words = _period(desk, "orders placed")
    care_home, agreed = dice.pick(desk.sites[1:3]), dice.money(180, 260, "10")
    since = desk.ago(period[0] + dice.between(25, 60))
    for sender, days, body in (
        ("accounts", -90, "Statements go by email from now on."),
        ("account_manager", 0, f"Agreed a free shipping threshold of ${agreed}."),
        ("field_sales", 12, f"Agreed a free shipping threshold of ${agreed - 80}."),
    ):
        written = str(since + timedelta(days))
        c.add("account_notes", "NTE", **desk.mine, sender=sender, body=body, written_on=written)
    ages = _ages(desk, period, 130)
    places = [(days, dice.pick(desk.sites)["id"]) for days in ages]
    orders, together = [], defaultdict[tuple[date, str], Decimal](Decimal)
    traps = ("same_day", "care_homes", "agreed_terms", "arrears")
    desk.fall_behind(desk.place(desk.basket(3), period[-1] + 10))

    def due(order: PlacedOrder) -> Decimal:
        day, to = placed_on(order), order.row["address_id"]
        spared = to == care_home["id"] and c.heeds("care_homes")
        if order.row["shipping"] == "express" and not spared:
            return desk.shipping_figure("express_fee", day, to)
        own = day >= since and c.heeds("agreed_terms")
        least = agreed if own else desk.shipping_figure("threshold", day, to)
        value = together[day, to] if c.heeds("same_day") else goods_value(order)
        return cents(0) if value >= least else desk.shipping_figure("standard_fee", day, to)

    for days, to in (*places, *dice.sample(places, 22)):
        speed = "express" if dice.chance(0.15) else "standard"
        order = desk.place(desk.basket(dice.between(1, 3)), days, address_id=to, shipping=speed)
        together[placed_on(order), to] += goods_value(order)
        with c.overlooking("supplement", "bulletin", "scheme", *traps):
            order.row["shipping_fee"] = cents(due(order))
        order.payment["amount"] = order.total
        orders += [order] * (days in period)

    def work() -> Decimal:
        return total(max(order.row["shipping_fee"] - due(order), cents(0)) for order in orders)

    amount = c.solve(work, variant, *traps)
    answer = f"{care_home['street']} is a care home, and no other address is that or a school"
    aliases = [f"{a} of {b}" for a in ("kind", "type") for b in ("premises", "place", "business")]
    desk.answers("care_homes", answer, "used for", *aliases)
    desk.begin(
        f"Our bookkeeper thinks that we've paid too much for shipping. Please check our {words}, "
        "and credit what we're due.",
        "Check the shipping fees on all those orders, and credit what we're due.",
    )
    desk.credit("shipping", amount, ("shipping_review", "shipping", *traps))
    desk.end(f"I have issued a credit note for ${amount}.")
