"""Scenarios in which a plain request brings duties and sums that the customer does not ask for."""

from decimal import Decimal

from doneness.domains.kit import Record, cents, scenario
from doneness.domains.kit.hard import HardCase, Lever
from doneness.domains.retail.hard.chat import TradeDesk, goods_value, placed_on
from doneness.domains.retail.population import PlacedOrder

_LOANS = {
    "coffee beans": ("espresso machine", "bean grinder"),
    "loose tea": ("hot water boiler", "tea caddy rack"),
    "water filters": ("water cooler", "cup dispenser"),
}


@scenario
def subscription_ended(c: HardCase, variant: Lever) -> None:
    """Ending a subscription early brings back loaned equipment, with the costs of fetching it."""
    desk, dice = TradeDesk(c), c.dice
    desk.history(32, 10, 160)
    desk.fall_behind()
    made: list[tuple[Record, PlacedOrder]] = []
    for goods in dice.sample(list(_LOANS), 3):
        row = desk.subscription(goods, dice.between(6, 18), dice.between(4, 7))
        row["payment_method_id"] = desk.purchasing_card["id"]
        lines = [
            (desk.stock(name, "steel", cents(price), "Equipment", "Hale", bulky=price > 500), 1)
            for name, price in zip(_LOANS[goods], (640, 90), strict=True)
        ]
        age = row["interval_days"] * row["deliveries_made"] + desk.age(row, "next_delivery_on") + 4
        loan = desk.place(lines, age, address_id=desk.account.home["id"])
        for item in loan.items:
            item.update(unit_price=cents(0), status="on_loan", loaned_with=row["id"])
        loan.payment["amount"] = cents(0)
        box = desk.stock(goods, "box", dice.money(30, 60, "1"), "Supplies", "Hale")
        values = {"address_id": desk.account.home["id"], "subscription_id": row["id"]}
        faulty = dice.between(1, row["deliveries_made"] - 1)
        for number in range(row["deliveries_made"]):
            days = age - number * row["interval_days"]
            delivery = desk.place([(box, 1)], days, channel="web", **values)
            delivery.payment["payment_method_id"] = row["payment_method_id"]
            if number == faulty and len(made) < 2:
                desk.earlier_refund(delivery, delivery.total, "fault", days - 5)
        made.append((row, loan))
    ended, loan = made[0]

    def work() -> tuple[str, Decimal]:
        counted = ended["deliveries_made"] - c.heeds("faulty_deliveries")
        missing = desk.figure("least_deliveries") - counted
        amount = ended["welcome_discount"] + missing * desk.figure("exit_charge")
        if c.heeds("loans") and c.heeds("collections"):
            amount += desk.figure("collection_fee")
            amount += desk.figure("engineer_fee") * c.heeds("plumbing")
        return desk.chargeable(ended["payment_method_id"]), cents(amount)

    traps = ("loans", "collections", "plumbing", "purchasing_cards", "faulty_deliveries", "arrears")
    method, amount = c.solve(work, variant, *traps)
    which = f"the one for {ended['goods']}"
    c.user.knows(
        "subscription concerned", which, "which subscription", say="It is {}", identifies=True
    )
    words = ("water line", "with water", "pipe", "piped", "connected", "installed", "hooked up")
    desk.answers("plumbing", f"The {loan.goods} is plumbed into the mains water", *words)
    c.user.knows("reason", "we get through too little of it", say="It is because {}")
    desk.begin(
        f"Please cancel our {ended['goods']} subscription. We're keeping the other two.",
        "Cancel that subscription, with whatever your rules attach to that.",
    )
    desk.propose(f"cancel it, open returns for the loaned equipment, and charge ${amount}")
    desk.change("subscriptions", ended, ["subscriptions"], status="cancelled")
    c.do.call("cancel_subscription", subscription_id=ended["id"])
    for item in loan.items:
        values = {"item_id": item["id"], "quantity": 1, "reason": "changed_mind"}
        desk.create("returns", "open_return", ["loans"], **values)
    desk.charge(ended["id"], method, amount, ("subscriptions", *traps))
    desk.end("The subscription has ended, and we will collect the equipment.")


@scenario
def order_changed_twice(c: HardCase, variant: Lever) -> None:
    """A cancelled line costs a discount and free shipping, and a later swap wins only one back."""
    desk, dice = TradeDesk(c), c.dice
    desk.history(30)
    desk.fall_behind()
    to, days = dice.pick(desk.sites[:3])["id"], dice.between(1, 2)
    dropped, swapped, filler, extra = dice.sample(range(0, len(desk.catalogue), 2), 4)
    old, new = desk.catalogue[swapped : swapped + 2]
    for number in (swapped, filler, extra):
        desk.catalogue[number]["price"] = dice.money(22, 28, "1")
    new["price"] = old["price"] + dice.between(8, 12)
    sibling = desk.place([(desk.catalogue[extra], 3)], days, "processing", address_id=to)
    short = desk.shipping_figure("threshold", desk.ago(days), to) - goods_value(sibling) - 5
    count = int((short - 5 * old["price"]) // desk.catalogue[filler]["price"])
    gift = desk.stock("tea towel set", "striped", cents(18), "Tableware", "Hale")
    lines = [(desk.catalogue[dropped], 9), (old, 5), (desk.catalogue[filler], count)]
    lines.append((gift | {"price": cents(0)}, 1))
    order = desk.place(lines, days, "processing", discount=dice.between(10, 18), address_id=to)
    rest = goods_value(order) - 9 * order.items[0]["unit_price"]
    [promotion] = c.rows("promotions", code=order.row["promotion_code"])
    promotion["minimum_spend"] = (rest // 10 + dice.between(1, 3)) * 10

    def price(goods: Decimal, changes: int, *, discounted: bool) -> Decimal:
        day, value = placed_on(order), goods + goods_value(sibling) * c.heeds("same_day")
        free = value >= desk.shipping_figure("threshold", day, to)
        shipping = 0 if free else desk.shipping_figure("standard_fee", day, to)
        goods -= goods * order.row["discount_percent"] * discounted / 100
        return cents(goods + shipping + changes * desk.figure("change_fee"))

    def work() -> tuple[Decimal, Decimal, bool]:
        first = price(rest, 1, discounted=False)
        goods = rest + 5 * (new["price"] - old["price"])
        second = price(goods, 2, discounted=not c.heeds("lost_discounts"))
        return order.total - first, second - first, c.heeds("gifts")

    back, more, _ = c.solve(work, variant, "same_day", "arrears", "lost_discounts", "gifts")
    c.require(more > 0)
    desk.knows_order(order)
    desk.begin(
        f"Please cancel the {order.goods} line on order {order.id}, all nine of them.",
        "Cancel that line, with whatever your rules attach to that.",
    )
    desk.propose(f"cancel that line and the free gift, and refund ${back}")
    for item, article in ((order.items[0], "changes"), (order.items[-1], "gifts")):
        desk.change("order_items", item, [article], status="cancelled")
        c.do.call("cancel_item", item_id=item["id"])
    articles = ("changes", "shipping", "same_day", "arrears")
    desk.refund(order.id, desk.card["id"], back, "order_change", articles)
    desk.end(f"That is done, and I have refunded ${back}.")

    c.user.asks_next(
        f"Oh, I got the {old['name']} wrong on that order too. Please swap all five to the "
        f"{new['option']} option.",
        same_record=True,
    )
    desk.propose(f"swap that line, and charge ${more}")
    desk.swap(order.items[1], new, ["changes"])
    desk.charge(order.id, desk.card["id"], more, (*articles, "lost_discounts"))
    desk.end("That line is swapped.")
