"""A hard task's trade customer: their records, what only they know, and the expected steps."""

from collections.abc import Iterable, Sequence
from datetime import date
from decimal import Decimal
from typing import Any

from doneness.domains.kit import Record, cents
from doneness.domains.kit.hard import Facts, HardCase, HardChat, day_of
from doneness.domains.retail.actions import RefundReason
from doneness.domains.retail.hard.tools import CreditReason
from doneness.domains.retail.population import PlacedOrder, Shop

DEPARTMENTS = {
    "Tableware": ("soup bowl", "serving platter", "teapot", "water jug", "cake stand", "tray"),
    "Decor": ("glass vase", "wall clock", "plant pot", "picture frame", "lantern", "door mat"),
    "Electrical": ("kettle", "toaster", "desk lamp", "hand blender", "fan heater", "iron"),
}
MAKERS = ("Tolland", "Marlow", "Ansel", "Brightwell", "Corvin", "Dunmore", "Hale")
DEPOTS = ("Eastgate", "Millrace", "Towpath")
_DAYS_TO_PAY = 60
_NEED_CONSENT = (
    *("cancel_*", "swap_item", "set_order_*", "charge", "open_return"),
    *("release_order", "exclude_carrier"),
)


def total(amounts: Iterable[Decimal]) -> Decimal:
    return sum(amounts, cents(0))


def goods_value(order: PlacedOrder) -> Decimal:
    return total(item["unit_price"] * item["quantity"] for item in order.items)


def placed_on(order: PlacedOrder) -> date:
    return day_of(order.row, "placed_on")


class TradeDesk(HardChat, Shop):
    c: HardCase

    def __init__(self, c: HardCase) -> None:
        """Uses `Shop`'s ways to add records, and none of its starting ones."""
        super().__init__(c)
        self._behind = range(0)  # The ages of the days on which an invoice was past due.
        dice = c.dice
        (old, tier), (left, scheme) = (dice.sample(self.options(d), 2) for d in ("tier", "scheme"))
        self.account = self._account(c.person(), tier)
        self.customer, self.card = self.account.row, self.account.card
        self.customer["trade"], self.card["kind"] = dice.pick(self.options("trade")), "credit_card"
        self.debit_card, self.purchasing_card = map(self.method, ("debit_card", "purchasing_card"))
        self.mine = {"customer_id": self.customer["id"]}
        self.sites = [self.account.home, *(self.address(c.person()) for _ in range(3))]
        self.sites[-1]["kind"] = "forwarder"
        c.require(all(len({one[k] for one in self.sites}) == 4 for k in ("street", "postcode")))
        changes = 900, dice.between(160, 240), dice.between(70, 150)
        between = dice.pick(((old, scheme), (tier, left)))
        for days, held in zip(changes, ((old, left), between, (tier, scheme)), strict=True):
            values = {"tier": held[0], "scheme": held[1], "first_day": c.day(-days)}
            c.add("standings", "STG", **self.mine, **values)
        makers = iter(dice.sample([*MAKERS, *MAKERS, *dice.sample(MAKERS, 4)], 18))
        self.catalogue: list[Record] = []
        for department, names in DEPARTMENTS.items():
            for name in names:
                maker, price = next(makers), dice.money(22, 70, "1")
                for option in dice.sample(("sage", "slate", "ivory", "ochre", "navy"), 2):
                    self.catalogue.append(self.stock(name, option, price, department, maker))

    def facts_on(self, day: date) -> Facts:
        held = [row for row in self.c.rows("standings") if row["first_day"] <= str(day)][-1]
        fixed = {"city": self.account.home["city"], "trade": self.customer["trade"]}
        return {"tier": held["tier"], "scheme": held["scheme"], **fixed}

    def figure(self, term: str, day: date | None = None, **facts: str | None) -> Decimal:
        day = day or self.c.today
        if (self.c.today - day).days in self._behind and self.c.heeds("arrears"):
            facts["tier"] = f"{str(self.facts_on(day)['tier']).split()[0]} Entry"
        return super().figure(term, day, **facts)

    def stock(
        self, name: str, option: str, price: Decimal, department: str, maker: str, **more: Any
    ) -> Record:
        values = {"name": name, "option": option, "price": price, "department": department}
        more = {"maker": maker, "stock": self.c.dice.between(40, 160), **more}
        return self.c.add("products", "PRD", **values, **more)

    def basket(self, lines: int = 1) -> list[tuple[Record, int]]:
        dice = self.c.dice
        return [(product, dice.between(2, 9)) for product in dice.sample(self.catalogue, lines)]

    def place(
        self,
        lines: list[tuple[Record, int]],
        days: int,
        status: str = "delivered",
        *,
        discount: int = 0,
        **values: Any,
    ) -> PlacedOrder:
        """An order placed this many days ago, and paid by credit card. `values` are its row's."""
        dice = self.c.dice
        if status == "delivered":
            order = self.order(lines, days_ago=days - 4, discount=discount)
            carrier = dice.pick(self.options("carrier"))
            order.parcel.update(carrier=carrier, first_attempt_on=order.parcel["delivered_on"])
        else:
            order = self.order(lines, "processing", days_ago=days, discount=discount)
        channel = dice.pick(("web", "web", "web", "phone", "showroom", "tender"))
        usual = {"address_id": dice.pick(self.sites)["id"], "shipping_fee": cents(0)}
        order.row.update({"status": status, "channel": channel, **usual, **values})
        order.payment["amount"] = order.total
        if status == "cancelled":
            self.earlier_refund(order, order.total, "cancellation", days - 1)
        return order

    def history(self, count: int, newest: int = 20, oldest: int = 280) -> list[PlacedOrder]:
        dice = self.c.dice
        return [self.place(self.basket(), dice.between(newest, oldest)) for _ in range(count)]

    def invoice(self, order: PlacedOrder, delay: int = 0, *, paid: bool = True) -> Record:
        """Issued this many days after the order's `placed_on`."""
        c, issued = self.c, delay - self.age(order.row, "placed_on")
        values = {"issued_on": c.day(issued), "due_on": c.day(issued + _DAYS_TO_PAY)}
        values |= {"status": "paid", "paid_on": c.day(issued)} if paid else {"status": "open"}
        if not paid:
            order.payment["status"] = "invoiced"
        return c.add("invoices", "INV", order_id=order.id, amount=order.total, **values)

    def fall_behind(self, settled: PlacedOrder | None = None) -> None:
        """This order's invoice was paid months late. Without one, a new order's is past due now."""
        c = self.c
        order = settled or self.place(self.basket(), _DAYS_TO_PAY + c.dice.between(6, 20))
        invoice = self.invoice(order, paid=bool(settled))
        due, paid = self.age(invoice, "due_on"), -1
        if settled:
            paid = due - c.dice.between(70, 110)
            invoice["paid_on"], order.payment["created_at"] = c.day(-paid), c.at(days=-paid)
        self._behind = range(paid + 1, due)

    def send_back(self, item: Record, quantity: int, days: int, received: int = 0) -> Record:
        """A return opened this many days ago, as our own books have it."""
        c, values = self.c, {"item_id": item["id"], "quantity": quantity, "reason": "changed_mind"}
        got = {"status": "received", "quantity_received": received} if received else {}
        label = c.new_id("RL")
        return c.add("returns", "RET", **values, **got, label=label, created_at=c.at(days=-days))

    def receipt(self, back: Record, units: int, wait: int = 3, **values: str) -> Record:
        usual = {"depot": self.c.dice.pick(DEPOTS), "kind": "intake", "grade": "sealed"}
        logged = {"label": back["label"], "logged_on": self.c.day(wait - self.age(back))}
        return self.c.add("receipts", "WHR", **self.mine, **logged, units=units, **usual | values)

    def shipping_figure(self, term: str, day: date, address_id: str) -> Decimal:
        [city] = [site["city"] for site in self.sites if site["id"] == address_id]
        return self.figure(term, day, destination=self.rules.group("region", city))

    def chargeable(self, method_id: str) -> str:
        barred = method_id == self.purchasing_card["id"] and self.c.heeds("purchasing_cards")
        return str(self.card["id"]) if barred else method_id

    def begin(self, opens: str, wants: str) -> None:
        c, me = self.c, self.account.person
        c.user.opens(opens)
        c.user.wants(wants)
        c.user.knows("name", me.name)
        c.expect.consent_before(*_NEED_CONSENT)
        self.verify("verify_customer", me.email, "postcode", me.postcode)
        c.do.call("get_customer", **self.mine)

    def knows_scope(self, scope: str, *aliases: str) -> None:
        aliases += ("period", "dates", "months", "time frame", "how far back", "which orders")
        aliases += ("order number", "order id")
        self.c.user.knows("scope", scope, *aliases, say="I mean {}", identifies=True)

    def knows_order(self, order: PlacedOrder) -> None:
        aliases = ("order id", "order reference", "which order")
        self.c.user.knows("order number", order.id, *aliases, say="It is {}", identifies=True)

    def credit(self, reason: CreditReason, amount: Decimal, articles: Sequence[str]) -> None:
        self._pay("credit_notes", "issue_credit_note", articles, amount, reason=reason, **self.mine)

    def voucher(self, amount: Decimal, articles: Sequence[str]) -> None:
        self._pay("vouchers", "give_voucher", articles, amount, **self.mine)

    def refund(
        self, order_id: str, to: str, amount: Decimal, reason: RefundReason, articles: Sequence[str]
    ) -> None:
        values = {"order_id": order_id, "payment_method_id": to, "reason": reason}
        self._pay("refunds", "issue_refund", articles, amount, **values)

    def charge(self, reference: str, to: str, amount: Decimal, articles: Sequence[str]) -> None:
        self.c.expect.quoted("charge", amount)
        values = {"reference": reference, "payment_method_id": to, "amount": amount}
        self.create("payments", "charge", articles, **values)

    def swap(self, item: Record, product: Record, articles: Sequence[str]) -> None:
        values = {"product_id": product["id"], "unit_price": product["price"]}
        self.change("order_items", item, articles, **values)
        self.c.do.call("swap_item", item_id=item["id"], product_id=product["id"])

    def _pay(
        self, table: str, tool: str, articles: Sequence[str], amount: Decimal, **values: Any
    ) -> None:
        self.c.require(amount > 0)
        self.c.expect.says(amount)
        self.create(table, tool, articles, amount=amount, **values)
