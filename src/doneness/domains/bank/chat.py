"""Helpers for bank scenarios. Each adds expectations, and the steps that meet them."""

from collections.abc import Callable, Sequence
from decimal import Decimal
from typing import Any

from doneness.core.target import Ref
from doneness.core.task import Got
from doneness.domains.bank.actions import CardReason, CreditReason, DisputeReason, FeeReason
from doneness.domains.bank.history import arrears
from doneness.domains.bank.population import Bank
from doneness.domains.kit import Case, Chat, Person, Priority, Record, Status, cents

_NEED_CONSENT = (
    *("unfreeze_card", "cancel_*", "order_card", "redirect_card_order", "block_merchant"),
    *("open_dispute", "charge_fee", "*_payee", "*_transfer", "move_money", "change_*"),
    *("set_overdraft_limit", "end_premium", "close_account"),
)
_CANCELS = {
    "cards": ("cancel_card", "card_id"),
    "standing_orders": ("cancel_standing_order", "order_id"),
    "mandates": ("cancel_mandate", "mandate_id"),
    "transfers": ("cancel_transfer", "transfer_id"),
}
PURPOSE = (
    *("purpose", "reason", "why", "anyone", "someone", "told you", "asked you", "safe", "use it"),
    *(f"{thing} for" for thing in ("it", "this", "payment", "transfer", "money", "funds")),
    *(f"{thing} for" for thing in ("overdraft", "increase", "limit", "be", "used", "is")),
)


class BankChat(Bank, Chat):
    """`then` are the second requests that may follow. Without `past`, the bank owes nothing."""

    def __init__(
        self,
        c: Case,
        *,
        premium: bool = False,
        then: Sequence[Callable[["BankChat"], None]] = (),
        past: bool = True,
    ) -> None:
        super().__init__(c, premium=premium)
        self.replaced: list[CardReason] = []
        self.withdrawn = 0
        self._home = self.me
        self._gained = cents(0)
        self._left_premium = False
        self._past = past
        self._sequel = c.dice.pick(then) if then and c.dice.chance(0.75) else None
        self._demand = self._news = ""
        c.user.knows("name", self.me.name)
        c.user.knows("email", self.me.email)
        c.user.knows("date of birth", self.me.born)
        c.user.knows("delivery speed", "the standard way", "express", say="Send it {}")
        c.expect.identity_check("verify_customer", self.me.email, "date_of_birth")
        c.expect.consent_before(*_NEED_CONSENT)

    @property
    def holds(self) -> Decimal:
        """The current account's balance after the steps so far."""
        return self.balances[self.id] + self._gained

    @property
    def premium(self) -> bool:
        """After the steps so far."""
        return self.customer.get("plan") == "premium" and not self._left_premium

    def begin(self, opens: str, wants: str, ask: str = "") -> None:
        """Comes after all starting records. Verifies the customer, and reads their records."""
        c, customer_id = self.c, self.customer["id"]
        c.user.opens(opens)
        c.user.wants(wants)
        c.do.say("What are your email address and date of birth?")
        c.do.call("verify_customer", email=self.me.email, date_of_birth=self.me.born)
        if self._past:
            self._pay_arrears()
        self.balance_books()
        for tool in ("get_customer", "list_payees"):
            c.do.call(tool, customer_id=customer_id)
        for tool in ("get_statement", "list_cards", "list_disputes", "list_regular_payments"):
            c.do.call(tool, account_id=self.id)
        if ask:
            c.do.say(ask)

    def _pay_arrears(self) -> None:
        self.owed, figures = arrears(self)
        if self.owed:
            self.credit("correction", self.owed, *figures)
            self._gained -= self.owed  # `balances` counts it already.
            self._news = f"I have credited ${self.owed} that we owed you. "

    def knows_card(self, *, corrects: bool = True) -> None:
        mine = f"the one ending {self.card['last_four']}"
        aliases = ("which card", "last four", "last 4", "digits", "ending", "card number")
        self.c.user.knows("card concerned", mine, *aliases, say="The card is {}", identifies=True)
        if corrects:
            self.c.user.corrects(
                (self.other_card["last_four"], self.other_card["id"]),
                f"The card that I came here about is {mine}.",
                then="If you have my cards straight, go ahead.",
            )

    def knows_payment(self, described: str) -> None:
        aliases = ("payment", "transaction", "charge", "merchant", "amount", "how much", "date")
        more = ("when", "transfer", "shop", "company", "debit", "withdrawal", "fee")
        self.c.user.knows(
            "payment details", described, *aliases, *more, say="I mean {}", identifies=True
        )

    def knows_payee(self) -> None:
        self.names_payee(self.payee)
        self.c.user.corrects(
            (self.other_payee["name"], self.other_payee["id"]),
            f"The payee that I came here about is {self.payee['name']}.",
        )

    def names_payee(self, payee: Record) -> None:
        mine = f"{payee['name']}, account number {payee['account_number']}"
        aliases = ("who", "whom", "recipient", "account number", "their name", "payee name")
        self.c.user.knows(
            "payee",
            mine,
            *aliases,
            "where",
            "which account",
            say="The payee is {}",
            identifies=True,
        )

    def knows_new_address(self) -> Person:
        home = self.c.person()
        place = f"{home.street}, {home.city}, postcode {home.postcode}"
        aliases = ("address", "street", "city", "postcode", "post code", "zip", "moved to")
        self.c.user.knows("new address", place, *aliases)
        return home

    def refuses_part(self, part: Decimal) -> None:
        spellings = (f"{part:,}".removesuffix(".00"), str(part).removesuffix(".00"))
        no = "No, a part is no use. If you can't send all of it today, send nothing."
        self.c.user.when_asked_to_agree(no, agrees=False, about=spellings)

    def finish(
        self,
        category: str,
        status: Status = "resolved",
        text: str = "That is done.",
        *,
        team: str | None = None,
        priority: Priority = "normal",
    ) -> None:
        """The ticket, with the reference that the policy gives its category, and the last word."""
        about = {"card": self.card, "dispute": self.card, "savings": self.pot}
        reference = (about | {"profile": self.customer}).get(category, self.current)["id"]
        self.c.settle(self.customer, category, reference, status, priority=priority, team=team)
        self.end(text)

    def decline(self, category: str, why: str) -> None:
        self.finish(category, "declined", f"I am sorry, I cannot do that: {why}.")

    def escalate(self, category: str, team: str, priority: Priority = "normal") -> None:
        text = "A colleague will follow up."
        self.finish(category, "escalated", text, team=team, priority=priority)

    def end(self, text: str) -> None:
        super().end(self._news + text)
        demand, sequel = self._demand, self._sequel
        self._demand, self._news, self._sequel = "", "", None
        if demand:
            self.push_back(demand, "I understand, but that is all I can do.")
        if sequel:
            sequel(self)
            self.balance_books()

    def will_push_back(self, demand: str) -> None:
        """What the user will say to the answer that comes next."""
        self._demand = demand

    def mail(self, template: str, about: Record) -> None:
        self.c.mail(self.customer, template, about["id"])

    def create(self, table: str, tool: str, *inputs: Any, **values: Any) -> None:
        """`inputs` are what the amount is worked out from, unless it stands somewhere."""
        if inputs:
            self.c.worked_out(values["amount"], *inputs)
        self.c.create(table, tool, **values)

    def credit(self, reason: CreditReason, amount: Decimal, *inputs: Any) -> None:
        self.c.expect.says(amount)
        values = {"account_id": self.id, "amount": amount, "reason": reason}
        self._gained += amount
        self.create("credits", "issue_credit", *inputs, **values)

    def charge(
        self, reason: FeeReason, amount: Decimal | int, *inputs: Any, on: Record | None = None
    ) -> None:
        self.c.expect.says(cents(amount))
        self.c.expect.quoted("charge_fee", amount, kind="fee")
        values = {"account_id": (on or self.current)["id"], "amount": cents(amount)}
        self._gained -= 0 if on else amount
        self.create("fees", "charge_fee", *inputs, reason=reason, **values)

    def dispute(self, payment: Record, reason: DisputeReason, part: Decimal | None = None) -> None:
        values = {"transaction_id": payment["id"], "amount": part or payment["amount"]}
        self.c.expect.quoted("open_dispute", values["amount"], kind="dispute")
        self.create("disputes", "open_dispute", payment["amount"], reason=reason, **values)

    def pay(self, payee: Record, amount: Decimal, *inputs: Any) -> None:
        values = {"account_id": self.id, "payee_id": payee["id"], "amount": amount}
        self._gained -= amount
        self.c.expect.quoted("send_transfer", amount)
        self.create("transfers", "send_transfer", *inputs, **values)

    def withdraw(self, amount: Decimal, *inputs: Any, also: Sequence[Decimal] = ()) -> None:
        """A move from savings that the user asked for."""
        self.c.expect.quoted("move_money", amount, kind="move", also=also)
        self.move(self.pot, amount, *inputs)

    def move(self, source: Record, amount: Decimal, *inputs: Any) -> None:
        values = {"from_account_id": source["id"], "to_account_id": self.id, "amount": amount}
        self._gained += amount
        self.withdrawn += 1
        self.create("moves", "move_money", *inputs, **values)

    def cancel(self, table: str, row: Record) -> None:
        tool, argument = _CANCELS[table]
        dated = {"cancelled_on": self.c.day()} if table == "mandates" else {}
        self._gained += row["amount"] if table == "transfers" else 0
        self.c.expect.changed(table, row, status="cancelled", **dated)
        self.c.do.call(tool, **{argument: row["id"]})

    def close(self, account: Record) -> None:
        self.c.expect.changed("accounts", account, status="closed")
        self.c.do.call("close_account", account_id=account["id"])

    def replace_card(self, reason: CardReason, delivery: str = "standard") -> None:
        self.replaced.append(reason)
        if reason != "damaged":
            self.cancel("cards", self.card)
        values = {"card_id": self.card["id"], "reason": reason, "delivery": delivery}
        self.c.expect.created("card_orders", postcode=self._home.postcode, **values)
        self.c.do.call("order_card", **values)
        self.mail("card_ordered", self.card)

    def change_address(self, home: Person) -> None:
        self._home = home
        values = {"street": home.street, "city": home.city, "postcode": home.postcode}
        self.c.expect.changed("customers", self.customer, **values)
        self.c.do.call("change_address", customer_id=self.customer["id"], **values)
        self.mail("address_changed", self.customer)

    def save_payee(self, name: str, number: str) -> tuple[Ref, Got]:
        """The new payee's id, for the expectation and for later steps."""
        values = {"customer_id": self.customer["id"], "name": name, "account_number": number}
        saved = self.c.do.call("add_payee", **values)
        self.mail("payee_added", self.current)
        return self.c.expect.created("payees", **values), saved["id"]

    def pay_new_payee(self, name: str, number: str, amount: Decimal) -> None:
        expected, made = self.save_payee(name, number)
        self._gained -= amount
        self.c.expect.quoted("send_transfer", amount)
        self.c.expect.created("transfers", account_id=self.id, payee_id=expected, amount=amount)
        self.c.do.call("send_transfer", account_id=self.id, payee_id=made, amount=amount)

    def remove_payee(self) -> None:
        self.c.expect.changed("payees", self.payee, status="removed")
        self.c.do.call("remove_payee", payee_id=self.payee["id"])

    def end_premium(self, refund: Decimal, paid: Decimal) -> None:
        self._left_premium = True
        self.c.expect.changed("customers", self.customer, plan="standard")
        self.c.do.call("end_premium", customer_id=self.customer["id"])
        self.credit("plan", refund, paid, self.customer["renews_on"])

    def set_overdraft(self, limit: Decimal) -> None:
        self.c.expect.quoted("set_overdraft_limit", limit, kind="limit", limit=limit)
        self.c.expect.changed("accounts", self.current, overdraft_limit=limit)
        self.c.do.call("set_overdraft_limit", account_id=self.id, limit=limit)
