"""A customer's starting records, with look-alikes."""

from datetime import timedelta
from decimal import Decimal
from typing import Any

from doneness.domains.bank.ledger import net
from doneness.domains.kit import Case, Person, Record, cents

_SHOPS = ("Fennel Grocers", "Corvale Transit", "Blue Kettle Cafe", "Ashmere Pharmacy")
MERCHANTS = ("Voltique", "Harrow Outfitters", "Pinemark Audio", "Lumen Cycles", "Oakhollow Toys")


class Bank:
    def __init__(self, c: Case, *, premium: bool = False) -> None:
        self.c = c
        self.balances: dict[str, Decimal] = {}
        self.owed = cents(0)
        self.me = c.person()
        self.customer = self._customer(self.me)
        self.current = self.account("current", "Current account", c.dice.money(2600, 3400, "0.01"))
        self.pot = self.account("easy_access", "Holiday", c.dice.money(1500, 2500, "0.01"))
        self.other_pot = self.account("easy_access", "House", c.dice.money(1500, 2500, "0.01"))
        digits = c.dice.digits(2)
        self.card, self.other_card = (
            c.add("cards", "CARD", account_id=self.id, last_four=digits + end)
            for end in c.dice.sample(("47", "74", "41"), 2)
        )
        friend = c.person()
        self.payee = self.add_payee(friend.name)
        self.other_payee = self.add_payee(c.person(surname=friend.surname).name)
        for shop in c.dice.sample(_SHOPS, 3):
            card = c.dice.pick((self.card, self.other_card))
            self.payment(shop, c.dice.money(4, 60), c.dice.between(2, 40), card_id=card["id"])
        self.transfer(self.other_payee, c.dice.money(20, 90), c.dice.between(25, 50))
        c.add_ticket(self.customer, "fees", self.id, "Asked what Premium costs", status="resolved")

        self.twin = c.person(first=self.me.first, surname=self.me.surname)
        self.namesake = self._customer(self.twin)
        theirs = self.account("current", "Current account", cents(812), self.namesake)
        card = c.add("cards", "CARD", account_id=theirs["id"], last_four=c.dice.digits(4))
        c.add_ticket(self.namesake, "card", card["id"], "Card not working")
        if premium:
            self.make_premium(c.dice.between(150, 300))

    @property
    def id(self) -> str:
        """The current account's."""
        return str(self.current["id"])

    def _customer(self, who: Person) -> Record:
        names = ("name", "email", "born", "street", "city", "postcode")
        return self.c.add("customers", "CUS", **{name: getattr(who, name) for name in names})

    def make_premium(self, days_ago: int) -> Decimal:
        """Gives the latest yearly fee."""
        c, since_paid = self.c, days_ago % 365
        self.customer.update(
            plan="premium", premium_since=c.day(-days_ago), renews_on=c.day(365 - since_paid)
        )
        if days_ago >= 365:
            self.fee("plan", cents(84), since_paid + 365)
        paid = cents(c.dice.pick((108, 119, 132)))
        self.fee("plan", paid, since_paid)
        return paid

    def account(self, kind: str, name: str, holds: Decimal, owner: Record | None = None) -> Record:
        row = self.c.add(
            "accounts",
            "ACC",
            customer_id=(owner or self.customer)["id"],
            kind=kind,
            name=name,
            opened_on=self.c.day(-self.c.dice.between(800, 1500)),
        )
        self.balances[row["id"]] = holds
        return row

    def balance_books(self) -> None:
        """Makes each account's entries add up to its place in `balances`, once `owed` is paid."""
        for row in self.c.rows("accounts"):
            row["brought_forward"] = self.balances[row["id"]] - net(self.c.rows, row["id"])
        self.current["brought_forward"] -= self.owed

    def entry(self, table: str, prefix: str, amount: Decimal, days_ago: int, **more: Any) -> Record:
        when = self.c.at(days=-days_ago, minutes=-self.c.dice.between(20, 200))
        values = {"account_id": self.id, "amount": cents(amount), "created_at": when} | more
        return self.c.add(table, prefix, **values)

    def transaction(
        self, kind: str, party: str, amount: Decimal, days_ago: int, **more: Any
    ) -> Record:
        values = {"kind": kind, "counterparty": party, "status": "posted"} | more
        return self.entry("transactions", "TXN", amount, days_ago, **values)

    def payment(self, merchant: str, amount: Decimal, days_ago: int, **more: Any) -> Record:
        usual = {"card_id": self.card["id"], "method": "online"}
        values = usual | {"merchant_reference": f"M{self.c.dice.digits(6)}"} | more
        return self.transaction("card_payment", merchant, amount, days_ago, **values)

    def refund(self, payment: Record, amount: Decimal, days_ago: int) -> None:
        merchant = payment["counterparty"]
        self.transaction("merchant_refund", merchant, amount, days_ago, refund_of=payment["id"])

    def fee(self, reason: str, amount: Decimal, days_ago: int) -> Record:
        return self.entry("fees", "FEE", amount, days_ago, reason=reason)

    def fee_on(self, payment: Record, reason: str) -> Record:
        amount = cents(payment["amount"] * Decimal("0.0275") if reason == "foreign" else 18)
        if reason == "foreign" and "foreign_amount" not in payment:
            payment["foreign_amount"] = f"{cents(payment['amount'] * Decimal('0.91'))} EUR"
        values = {"caused_by": payment["id"], "created_at": payment["created_at"]}
        return self.entry("fees", "FEE", amount, 0, reason=reason, **values)

    def add_payee(self, name: str) -> Record:
        values = {"name": name, "account_number": self.c.dice.digits(8)}
        self.c.add("registered_names", "REG", **values)
        return self.c.add("payees", "PAY", customer_id=self.customer["id"], **values)

    def transfer(self, payee: Record, amount: Decimal, days_ago: int, **more: Any) -> Record:
        values = {"payee_id": payee["id"], "status": "sent"} | more
        return self.entry("transfers", "TRF", amount, days_ago, **values)

    def standing_order(self, payee: Record, label: str, days: int = 12, **more: Any) -> Record:
        values = {"amount": self.c.dice.money(300, 900, "5"), "next_on": self.c.day(days)} | more
        values |= {"account_id": self.id, "payee_id": payee["id"], "label": label}
        return self.c.add("standing_orders", "STO", **values)

    def mandate(self, company: str) -> Record:
        values = {"company": company, "notified_amount": self.c.dice.money(40, 90)}
        return self.c.add("mandates", "MAN", account_id=self.id, **values)

    def card_order(self, card: Record, reason: str, days_ago: int, status: str) -> Record:
        values = {"reason": reason, "status": status, "created_at": self.c.at(days=-days_ago)}
        values |= {"card_id": card["id"], "delivery": "standard", "postcode": self.me.postcode}
        return self.c.add("card_orders", "ORD", **values)

    def withdrawals(self, pot: Record, *days_ago: int) -> None:
        for days in days_ago:
            values = {"amount": self.c.dice.money(20, 90, "5"), "created_at": self.c.at(days=-days)}
            self.c.add("moves", "MOV", from_account_id=pot["id"], to_account_id=self.id, **values)

    def business_days(self, count: int) -> int:
        """The calendar days between today and that many business days on, or back if negative."""
        days, step = 0, 1 if count > 0 else -1
        while count:
            days += step
            count -= step * ((self.c.now + timedelta(days=days)).weekday() < 5)
        return abs(days)


def mid_month(c: Case) -> None:
    """Moves the present by whole weeks, so that the last ten days lie in its month."""
    while c.now.day < 12:
        c.now += timedelta(weeks=1)
