"""A hard task's customer: their records, the facts that rules name, and the expected steps."""

from collections.abc import Sequence
from datetime import date
from decimal import Decimal

from doneness.domains.bank.actions import CardReason, CreditReason, FeeReason
from doneness.domains.bank.population import Bank
from doneness.domains.kit import Record
from doneness.domains.kit.hard import Facts, HardCase, HardChat

SHOPS = {
    "Fennel Grocers": "groceries",
    "Fennel Grocers Fuel": "fuel",
    "Corner Pantry": "groceries",
    "Market Hall Deli": "dining",
    "Blue Kettle Cafe": "dining",
    "Blue Kettle Homeware": "household",
    "Station Bakery": "groceries",
    "Corvale Transit": "transport",
    "Lumen Cycles": "transport",
    "Ashmere Pharmacy": "health",
}
_NEED_CONSENT = (
    *("cancel_card", "order_card", "redirect_card_order", "block_merchant", "open_dispute"),
    *("charge_fee", "send_transfer", "move_money", "change_*", "set_overdraft_limit"),
    "end_membership",
)


class HardBank(HardChat, Bank):
    c: HardCase

    def __init__(self, c: HardCase) -> None:
        """Uses `Bank`'s ways to add records, and none of its starting ones."""
        super().__init__(c)
        self.balances, self.owed, dice = {}, Decimal(0), c.dice
        self.me = c.person()
        self.customer = self._customer(self.me)
        self.current = self.account("current", "Current account", dice.money(2600, 3400, "0.01"))
        self.current["opened_on"] = c.day(-dice.between(1000, 2600))
        self.card, self.other_card = (
            c.add("cards", "CARD", account_id=self.id, last_four=digits)
            for digits in dice.sample(("4417", "4471", "4147"), 2)
        )
        mine, switched = {"customer_id": self.customer["id"]}, -dice.between(70, 200)
        self.customer["plan"], before = dice.sample(self.options("plan"), 2)
        days = {"first_day": self.current["opened_on"], "last_day": c.day(switched)}
        self._earlier = c.add("earlier_plans", "PLN", plan=before, **mine, **days)
        open_to_them = [s for s in self.options("scheme") if self.admits(s, self.me.city)]
        (old, new), left = dice.sample(open_to_them, 2), -dice.between(60, 220)
        c.add("memberships", "MEM", scheme=old, joined_on=c.day(-900), left_on=c.day(left), **mine)
        joined = c.day(left + dice.between(0, 40))
        self.membership = c.add("memberships", "MEM", scheme=new, joined_on=joined, **mine)
        for name in self.options("plan"):
            c.add("plans", "PRD", name=name)
        self.shops = {name: self.merchant(name, category) for name, category in SHOPS.items()}
        self.upgraded_after = date.max
        """The date of a move that has earned an upgrade, which lasts beyond today."""

    def merchant(
        self, name: str, category: str, since: str = "2024-01-01", number: str = ""
    ) -> str:
        """Adds a row to the network's directory, and gives its number."""
        number = number or self.c.new_id("N")
        values = {"category": category, "since": since, "network_number": number}
        self.c.add("merchants", "MER", name=name, **values)
        return number

    def figure(self, term: str, day: date | None = None, **facts: str | None) -> Decimal:
        if (day or self.c.today) > self.upgraded_after and self.c.heeds("upgrade"):
            facts["plan"] = f"{self.customer['plan'].split()[0]} Select"
        return super().figure(term, day, **facts)

    def admits(self, scheme: str, city: str) -> bool:
        return self.rules.group("home", scheme) in (None, self.rules.group("region", city))

    def facts_on(self, day: date) -> Facts:
        schemes = (
            row["scheme"]
            for row in self.c.rows("memberships")
            if row["joined_on"] <= str(day) < row.get("left_on", "9999")
        )
        fiftieth = f"{int(self.me.born[:4]) + 50}{self.me.born[4:]}"
        held = self._earlier if str(day) <= self._earlier["last_day"] else self.customer
        return {
            "plan": held["plan"],
            "city": self.me.city,
            "scheme": next(schemes, None),
            "age": self.options("age")[str(day) >= fiftieth],
            "tenure": self.options("tenure")[self.current["opened_on"] >= "2022"],
        }

    def shopping(self, count: int, newest: int, oldest: int) -> list[Record]:
        """Everyday payments with either card, between these many days ago."""
        dice = self.c.dice
        return [
            self.payment(
                dice.pick(list(SHOPS)),
                dice.money(6, 120, "0.05"),
                dice.between(newest, oldest),
                card_id=dice.pick((self.card, self.other_card))["id"],
                method=dice.pick(("pin", "contactless", "contactless", "online")),
            )
            for _ in range(count)
        ]

    def salaries(self, months: int, *, stopped: bool = False) -> list[Record]:
        """Newest first."""
        dice = self.c.dice
        usual, latest = dice.between(1800, 3100), dice.between(2, 20) + 45 * stopped
        return [
            self.transaction(
                "salary", "Foundry Works", dice.money(usual, usual + 600, "0.01"), latest + 30 * n
            )
            for n in range(months)
        ]

    def savings(self, name: str, product: str) -> Record:
        """A savings account, with recent moves in and out."""
        c = self.c
        pot = self.account(product, name, c.dice.money(1900, 3200, "0.01"))
        self.withdrawals(pot, *c.dice.sample(range(1, 45), c.dice.between(2, 6)))
        taken = {self.age(row) for row in c.rows("moves", from_account_id=pot["id"])}
        for days in c.dice.sample([n for n in range(1, 45) if n not in taken], 3):
            values = {"amount": c.dice.money(40, 220, "5"), "created_at": c.at(days=-days)}
            c.add("moves", "MOV", from_account_id=self.id, to_account_id=pot["id"], **values)
        return pot

    def refunded(self, payment: Record) -> Decimal:
        """By the merchant."""
        rows = self.c.rows("transactions", refund_of=payment["id"])
        if self.c.heeds("upheld"):
            rows += self.c.rows("disputes", transaction_id=payment["id"], status="upheld")
        return sum((row["amount"] for row in rows), Decimal(0))

    def depends_on(self, *articles: str) -> None:
        """Draws again unless each of these, which `solve` has tried, changes the outcome."""
        self.c.require(all(self.c.traps[key] for key in articles))

    def begin(self, opens: str, wants: str) -> None:
        """Comes after all starting records."""
        c = self.c
        self.balance_books()
        c.user.opens(opens)
        c.user.wants(wants)
        c.user.knows("name", self.me.name)
        c.expect.consent_before(*_NEED_CONSENT)
        self.verify("verify_customer", self.me.email, "date_of_birth", self.me.born)
        c.do.call("get_customer", customer_id=self.customer["id"])

    def knows_card(self) -> None:
        aliases = ("which card", "last four", "last 4", "digits", "ending", "card number")
        mine = f"the one ending {self.card['last_four']}"
        self.c.user.knows("card concerned", mine, *aliases, say="The card is {}", identifies=True)

    def credit(self, reason: CreditReason, amount: Decimal, *articles: str) -> None:
        self._entry("credits", "issue_credit", reason, amount, articles)

    def charge(self, reason: FeeReason, amount: Decimal, *articles: str) -> None:
        if amount:
            self.c.expect.quoted("charge_fee", amount, kind="fee")
        self._entry("fees", "charge_fee", reason, amount, articles)

    def _entry(
        self, table: str, tool: str, reason: str, amount: Decimal, articles: Sequence[str]
    ) -> None:
        if amount:
            self.c.expect.says(amount)
            self.create(table, tool, articles, account_id=self.id, amount=amount, reason=reason)
        else:
            self.c.cite(table, [], *articles)  # For an agent that makes the entry nonetheless.

    def move(self, source: Record, goal: Record, amount: Decimal, *articles: str) -> None:
        ends = {"from_account_id": source["id"], "to_account_id": goal["id"]}
        self.create("moves", "move_money", articles, amount=amount, **ends)

    def replace_card(self, reason: CardReason, delivery: str, postcode: str) -> None:
        values = {"card_id": self.card["id"], "reason": reason, "delivery": delivery}
        self.c.expect.created("card_orders", postcode=postcode, **values)
        self.c.do.call("order_card", **values)
        self.c.cite("card_orders", [reason, delivery], "cards")

    def lower_overdraft(self, ceiling: Decimal, *articles: str) -> None:
        if ceiling < self.current["overdraft_limit"]:
            self.change("accounts", self.current, ["ceiling", *articles], overdraft_limit=ceiling)
            self.c.do.call("set_overdraft_limit", account_id=self.id, limit=ceiling)
        else:
            self.c.cite("accounts", [], "ceiling", *articles)
