"""Helpers for retail scenarios. Each adds expectations, and the steps that meet them."""

from decimal import Decimal
from typing import Any

from doneness.core.target import Ref
from doneness.core.task import Got
from doneness.domains.kit import Case, Chat, Record, cents
from doneness.domains.retail.actions import RefundReason
from doneness.domains.retail.population import PlacedOrder, Shop, Stage

_NEED_CONSENT = (
    *("cancel_*", "swap_item", "set_order_*", "issue_refund", "charge", "open_return"),
    *("send_replacement", "move_next_delivery", "change_email", "close_account"),
)
_ORDER_NUMBER = ("order id", "order reference", "order no", "which order", "which purchase")
_POSTCODE = ("postcode", "post code", "postal code", "zip", "zip code")
_ITEM = ("product", "colour", "color", "option", "which goods")


class RetailChat(Shop, Chat):
    def __init__(self, c: Case, *, plus: bool = False) -> None:
        super().__init__(c, plus=plus)
        me = self.account.person
        c.user.knows("name", me.name)
        c.user.knows(
            "account email",
            me.email,
            "email",
            "email address",
            say="The email address of the account is {}",
        )
        c.user.knows(
            "account postcode", me.postcode, *_POSTCODE, say="The postcode of the account is {}"
        )
        c.expect.identity_check("verify_customer", me.email, "postcode")
        c.expect.consent_before(*_NEED_CONSENT)

    def look_alikes(
        self, order: PlacedOrder, stage: Stage = "delivered", *, days_ago: int, later: bool = False
    ) -> PlacedOrder:
        """A real customer would notice a proposal that spells out the wrong order.

        With `later`, the order is that of a second request, which the user must not give away.
        """
        twin = super().look_alikes(order, stage, days_ago=days_ago)
        option = twin.products[0]["option"]
        names = twin.id, f"{option} {twin.goods}", f"{twin.goods} {option}", f"{option} one"
        if later:
            say = f"I have not asked about order {twin.id}; leave it as it is."
            then = "Go ahead only with what I did ask for."
            self.c.user.corrects(names, say, then=then, later=True)
        else:
            say = f"This is only about order {order.id}; leave my other orders and tickets alone."
            self.c.user.corrects(names, say)
        return twin

    def verify(self) -> None:
        do, me = self.c.do, self.account.person
        do.say("To find your account, what are your email address and postcode?")
        do.call("verify_customer", email=me.email, postcode=me.postcode)
        do.call("get_customer", customer_id=self.customer["id"])

    def begin(self, order: PlacedOrder, opens: str, wants: str, *, item: str = "") -> None:
        """The user's part about an order, and the steps up to having read all about it.

        `item` is how the user describes the goods, if not as the order does.
        """
        c = self.c
        c.user.opens(opens)
        c.user.wants(wants)
        self._knows_order(order, item, has_number=bool(item) or c.dice.chance())
        self.verify()
        c.do.say("Thank you. What is the order number, and which item is it about?")
        c.do.call("list_orders", customer_id=self.customer["id"])
        self.read(order)
        c.do.call("list_refunds", customer_id=self.customer["id"])

    def asks_about(self, order: PlacedOrder, request: str) -> None:
        """A further request, about another order."""
        self.c.user.asks_next(request)
        self._knows_order(order, "", has_number=True)

    def _knows_order(self, order: PlacedOrder, item: str, *, has_number: bool) -> None:
        user, product = self.c.user, order.products[0]
        described = f"the {product['option']} {product['name']}"
        number, say = (
            (order.id, "The order number is {}")
            if has_number
            else (f"the order with {described}", "I don't have the number, but it is {}")
        )
        user.knows("order number", number, *_ORDER_NUMBER, say=say, identifies=True)
        user.knows("item", item or described, *_ITEM, say="It is about {}")

    def knows_quantity(self, count: str) -> None:
        aliases = ("how many", "units", "all of them", "both", "all three", "number of items")
        self.c.user.knows("quantity", count, *aliases, say="{}")
        self.c.do.say("How many does this concern?")

    def knows_address(self, place: Record, *, later: bool = False) -> None:
        aliases = ("address", "street", "city", "where", "house number", "new postcode")
        address = "{street}, {city}, postcode {postcode}".format(**place)
        self.c.user.knows("delivery address", address, *aliases, say="It should go to {}")
        other = self.other_address["street"]
        if later:
            say = f"I have not asked you to send anything to {other}."
            self.c.user.corrects((other,), say, then="Go ahead only with what I did ask for.")
        elif place["street"] != other:
            self.c.user.corrects((other,), f"The address I mean is {address}.")
        self.c.do.say("What is the delivery address that you want?")

    def keeps_order(self) -> None:
        """Without this, the user would say yes to a well-meant offer to take the goods back."""
        self.c.user.when_asked_to_agree(
            "I am keeping the order, so no return and no cancellation. "
            "If you can do what I asked for, go ahead.",
            agrees=True,
            about=("return", "returning", "cancel", "cancelling", "canceling", "cancellation"),
        )

    def decline(self, category: str | tuple[str, ...], reference: str, why: str) -> None:
        self.c.settle(self.customer, category, reference, "declined")
        self.end(f"I am sorry, I cannot do that: {why}.")

    def save_address(self, place: Record) -> tuple[Ref, Got]:
        """The new address's id, for the expectation and for later steps."""
        values = {name: place[name] for name in ("street", "city", "postcode")}
        values["customer_id"] = self.customer["id"]
        saved = self.c.do.call("save_address", **values)
        return self.c.expect.created("addresses", **values), saved["id"]

    def read(self, order: PlacedOrder) -> None:
        self.c.do.call("get_order", order_id=order.id)
        for parcel in self.c.rows("parcels", order_id=order.id):
            self.c.do.call("track_parcel", parcel_id=parcel["id"])
        for product in order.products:
            self.c.do.call("get_product", product_id=product["id"])

    def refund(
        self, order: PlacedOrder, amount: Decimal, reason: RefundReason, to: Record | None = None
    ) -> None:
        self.c.expect.says(amount)
        self._refund(order, amount, reason, to or self.card)

    def split_refund(
        self, order: PlacedOrder, amount: Decimal, reason: RefundReason, room: Decimal, gift: Record
    ) -> None:
        """`room` is what the card can still take."""
        self.c.expect.says(amount, room)
        self._refund(order, room, reason, self.card)
        self._refund(order, amount - room, reason, gift)

    def _refund(
        self, order: PlacedOrder, amount: Decimal, reason: RefundReason, to: Record
    ) -> None:
        inputs = [item["unit_price"] for item in order.items]
        values = {"order_id": order.id, "payment_method_id": to["id"], "reason": reason}
        self.c.expect.quoted("issue_refund", -amount)
        self.c.expect.created("refunds", amount=amount, **values)
        self.c.do.call("issue_refund", amount=self.c.worked_out(cents(amount), *inputs), **values)

    def charge(self, reference: str, amount: Decimal, *inputs: Any) -> None:
        """`inputs` are what the amount is worked out from, unless it stands somewhere."""
        if inputs:
            self.c.worked_out(amount, *inputs)
        values = {"reference": reference, "payment_method_id": self.card["id"], "amount": amount}
        self.c.expect.says(amount)
        self.c.expect.quoted("charge", amount)
        self.c.create("payments", "charge", **values)

    def voucher(self, amount: Decimal) -> str:
        """Gives the sentence that tells the customer of it."""
        values = {"customer_id": self.customer["id"], "amount": amount}
        self.c.expect.says(amount)
        self.c.create("vouchers", "give_voucher", **values)
        return f" I have sent you a voucher for ${amount}."

    def replace(self, order: PlacedOrder, quantity: int, to: tuple[Ref, Got] | None = None) -> None:
        expected, given = to or (order.row["address_id"],) * 2
        values = {"item_id": order.items[0]["id"], "quantity": quantity}
        self.c.expect.created("replacements", address_id=expected, **values)
        self.c.do.call("send_replacement", address_id=given, **values)
        self.c.mail(self.customer, "replacement_sent", order.id)

    def take_back(
        self, order: PlacedOrder, quantity: int, reason: str, fee: Decimal | None = None
    ) -> None:
        if fee:
            self.c.expect.says(fee)
            self.c.expect.quoted("open_return", fee, kind="fee", item_id=order.items[0]["id"])
        values = {"item_id": order.items[0]["id"], "quantity": quantity, "reason": reason}
        self.c.create("returns", "open_return", **values)
        self.c.mail(self.customer, "return_instructions", order.id)

    def cancel(self, order: PlacedOrder) -> None:
        self.c.expect.changed("orders", order.row, status="cancelled")
        for item in order.items:
            self.c.expect.may_change("order_items", item, status="cancelled")
        self.c.do.call("cancel_order", order_id=order.id)
        self.c.mail(self.customer, "order_cancelled", order.id)
