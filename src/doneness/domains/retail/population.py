"""Starting records of retail tasks: one customer, with look-alikes as distractors."""

from dataclasses import dataclass
from decimal import Decimal
from typing import Any, Literal

from doneness.domains.kit import Case, Person, Record, cents

STANDARD_FEE, EXPRESS_FEE = Decimal("4.90"), Decimal("14.00")
_GOODS = {
    "plain": (
        *("stoneware bowl", "glass vase", "serving platter", "wall clock", "teapot"),
        *("water jug", "plant pot", "picture frame"),
    ),
    "electric": ("kettle", "toaster", "desk lamp", "hand blender", "fan heater"),
    "bulky": ("floor mirror", "hall bench", "wool rug", "bookcase"),
}
_OPTIONS = ("sage", "slate", "ivory", "ochre", "navy", "plum")
Kind = Literal["plain", "electric", "bulky"]
Stage = Literal["processing", "shipped", "delivered"]


@dataclass(frozen=True, slots=True)
class Account:
    person: Person
    row: Record
    home: Record
    card: Record
    credit: Record


@dataclass(frozen=True, slots=True)
class PlacedOrder:
    row: Record
    items: list[Record]
    products: list[Record]
    parcel: Record
    """Empty until the order has shipped."""
    payment: Record

    @property
    def id(self) -> str:
        return str(self.row["id"])

    @property
    def goods(self) -> str:
        return str(self.products[0]["name"])

    def paid(self, line: int = 0, quantity: int | None = None) -> Decimal:
        """The policy's paid price, not yet rounded."""
        item = self.items[line]
        full: Decimal = item["unit_price"] * (quantity or item["quantity"])
        return full * (100 - int(self.row["discount_percent"])) / 100

    @property
    def total(self) -> Decimal:
        return cents(sum(map(self.paid, range(len(self.items)))) + self.row["shipping_fee"])


def further_along(address: Record) -> Record:
    """Another house in the same street."""
    number, street = address["street"].split(" ", 1)
    return address | {"street": f"{int(number) + 2} {street}"}


class Shop:
    """The customer has a second card and address, an old order, and a namesake."""

    def __init__(self, c: Case, *, plus: bool = False) -> None:
        self.c = c
        self._unused = {kind: list(names) for kind, names in _GOODS.items()}
        self.account = self._account(c.person(), tier="plus" if plus else "standard")
        self.customer, self.card = self.account.row, self.account.card
        self.other_card = self.method("card")
        self.other_address = self.address(c.person())
        me = self.account.person
        self.namesake = self._account(c.person(first=me.first, surname=me.surname))
        self.namesake.row["email"] = f"{me.first[0]}.{me.email.partition('.')[2]}".lower()
        self._account(c.person(surname=me.surname), tier="plus")
        self.old_order = self.order([(self.product(), 1)], days_ago=c.dice.between(70, 200))
        subject = "Asked where the parcel was"
        c.add_ticket(
            self.customer, "delivery", self.old_order.id, subject, status="resolved", days_ago=66
        )

    def _account(self, person: Person, tier: str = "standard") -> Account:
        values = {"name": person.name, "email": person.email, "postcode": person.postcode}
        row = self.c.add("customers", "CUS", **values, tier=tier)
        credit = self.method("store_credit", row)
        credit.update(last_four=None, opening_balance=cents(0))
        return Account(person, row, self.address(person, row), self.method("card", row), credit)

    def method(self, kind: str, owner: Record | None = None) -> Record:
        values = {"kind": kind, "last_four": self.c.dice.digits(4)}
        return self.c.add(
            "payment_methods", "PM", customer_id=(owner or self.customer)["id"], **values
        )

    def address(self, place: Person, owner: Record | None = None) -> Record:
        return self.c.add(
            "addresses",
            "ADR",
            customer_id=(owner or self.customer)["id"],
            street=place.street,
            city=place.city,
            postcode=place.postcode,
            created_at=self.c.at(days=-self.c.dice.between(800, 1200)),
        )

    def product(self, low: int = 18, high: int = 90, kind: Kind = "plain", **terms: Any) -> Record:
        """A product in two options. `other_option` gives the second."""
        dice, names = self.c.dice, self._unused[kind]
        name, price = names.pop(dice.between(0, len(names) - 1)), dice.money(low, high)
        first, _ = (
            self.c.add(
                "products",
                "PRD",
                name=name,
                option=option,
                price=price + extra,
                stock=dice.between(6, 60),
                bulky=kind == "bulky",
            )
            for option, extra in zip(dice.sample(_OPTIONS, 2), (0, dice.between(2, 9)), strict=True)
        )
        first.update(terms)
        return first

    def other_option(self, product: Record) -> Record:
        return next(p for p in self.c.rows("products", name=product["name"]) if p is not product)

    def promotion(self, percent: int, minimum: Decimal | int, first: int, last: int) -> Record:
        """`first` and `last` are days from now."""
        word = self.c.dice.pick(("NEST", "HEARTH", "COSY", "TABLE"))
        return self.c.add(
            "promotions",
            "PRM",
            code=f"{word}{self.c.new_id('')[1:]}",
            percent=percent,
            minimum_spend=cents(minimum),
            first_day=self.c.day(first),
            last_day=self.c.day(last),
        )

    def order(
        self,
        lines: list[tuple[Record, int]],
        stage: Stage = "delivered",
        *,
        days_ago: int = 1,
        discount: int = 0,
        express: bool = False,
        owner: Account | None = None,
    ) -> PlacedOrder:
        """`days_ago` is when it reached its stage. It was placed 4 days before it left."""
        c, owner = self.c, owner or self.account
        placed = -days_ago - (0 if stage == "processing" else 4)
        promotion = self.promotion(discount, 10, placed - 9, placed + 5) if discount else {}
        row = c.add(
            "orders",
            "ORD",
            customer_id=owner.row["id"],
            address_id=owner.home["id"],
            status=stage,
            placed_on=c.day(placed),
            shipping="express" if express else "standard",
            shipping_fee=EXPRESS_FEE if express else STANDARD_FEE,
            promotion_code=promotion.get("code"),
            discount_percent=discount,
        )
        parcel = {} if stage == "processing" else self.parcel(row, stage == "delivered", days_ago)
        items = [
            c.add(
                "order_items",
                "ITM",
                order_id=row["id"],
                product_id=product["id"],
                parcel_id=parcel.get("id"),
                quantity=quantity,
                unit_price=product["price"],
                batch=f"B{c.dice.digits(4)}" if parcel else None,
            )
            for product, quantity in lines
        ]
        values = {"payment_method_id": owner.card["id"], "created_at": c.at(days=placed, hours=-1)}
        payment = c.add("payments", "PAY", reference=row["id"], **values)
        order = PlacedOrder(row, items, [product for product, _ in lines], parcel, payment)
        payment["amount"] = order.total
        return order

    def parcel(self, order: Record, delivered: bool, days_ago: int) -> Record:
        day = self.c.day(-days_ago)
        return self.c.add(
            "parcels",
            "PCL",
            order_id=order["id"],
            status="delivered" if delivered else "in_transit",
            promised_on=day if delivered else self.c.day(2 - days_ago),
            last_scan_on=day,
            last_scan="Left at the front door" if delivered else "Arrived at the sorting centre",
            delivered_on=day if delivered else None,
        )

    def look_alikes(
        self, order: PlacedOrder, stage: Stage = "delivered", *, days_ago: int
    ) -> PlacedOrder:
        """The namesake's order of the same goods, and the customer's of the other option."""
        product, quantity = order.products[0], order.items[0]["quantity"]
        self.order([(product, quantity)], stage, days_ago=days_ago, owner=self.namesake)
        twin = self.order([(self.other_option(product), quantity)], stage, days_ago=days_ago)
        twin.payment["payment_method_id"] = self.other_card["id"]
        return twin

    def split_payment(self, order: PlacedOrder, on_card: Decimal) -> Record:
        """A gift card, which paid the rest."""
        gift = self.method("gift_card")
        values = {"amount": order.total - on_card, "created_at": order.payment["created_at"]}
        self.c.add("payments", "PAY", reference=order.id, payment_method_id=gift["id"], **values)
        order.payment["amount"] = on_card
        return gift

    def sent_back(
        self, order: PlacedOrder, received: int | None, condition: str = "unused"
    ) -> None:
        """A return of the first line. With nothing received, it is still on its way."""
        self.c.add(
            "returns",
            "RET",
            item_id=order.items[0]["id"],
            quantity=order.items[0]["quantity"],
            reason="changed_mind",
            status="received" if received else "awaiting",
            quantity_received=received,
            condition=condition if received else None,
            created_at=self.c.at(days=-10),
        )

    def subscription(self, goods: str, next_in: int, made: int) -> Record:
        return self.c.add(
            "subscriptions",
            "SUB",
            customer_id=self.customer["id"],
            payment_method_id=self.card["id"],
            goods=goods,
            interval_days=self.c.dice.pick((21, 28, 42, 56)),
            next_delivery_on=self.c.day(next_in),
            deliveries_made=made,
            welcome_discount=self.c.dice.money(6, 18, "0.50"),
        )

    def adjusted(self, order: PlacedOrder, days_ago: int) -> Decimal:
        """An earlier price adjustment on the first line."""
        amount = self.c.dice.money(3, 6)
        remark = f"Price drop on the {order.goods}"
        self.earlier_refund(order, amount, "price_adjustment", days_ago, remark=remark)
        return amount

    def earlier_refund(
        self, order: PlacedOrder, amount: Decimal, reason: str, days_ago: int, **values: Any
    ) -> Record:
        return self.c.add(
            "refunds",
            "RF",
            order_id=order.id,
            payment_method_id=order.payment["payment_method_id"],
            amount=cents(amount),
            reason=reason,
            created_at=self.c.at(days=-days_ago, hours=-1),
            **values,
        )
