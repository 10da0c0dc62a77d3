"""Helpers for insurance scenarios. Each adds expectations, and the steps that meet them."""

from decimal import Decimal
from typing import Any

from doneness.domains.insurance.actions import ADD_ON_PRICES, AddOn, PayoutReason
from doneness.domains.insurance.population import Book
from doneness.domains.insurance.rulings import Figure, Rulings
from doneness.domains.kit import Case, Chat, Record, Status, cents

FEE = 25
_NEED_CONSENT = (
    *("charge", "refund", "settle_arrears", "set_*", "add_*", "remove_*", "record_change"),
    *("cancel_*", "*_renewal", "close_claim", "revalue_vehicle", "book_*", "pay_claim"),
)
_EITHER = ("policy or claim", "claim or policy")
_POLICY = (
    *("policy number", "policy id", "policy reference", "which policy", "which car", "policies"),
    *("which vehicle", "registration", "plate", "current car", "old car"),
    *("what car", "what policy", *_EITHER),
)
_OFFERS = ("instead", "alternatively", "alternative", "remove", "removing", "cancel", "withdraw")


class InsuranceChat(Book, Chat):
    def __init__(
        self, c: Case, *, premier: bool = False, left: int | None = None, collects: bool = False
    ) -> None:
        """With `collects`, the other policy may be in arrears, and the scenario must `collect`."""
        super().__init__(c, premier=premier, left=left)
        self._rulings = Rulings(self)
        self._owed = [self.arrears(self.twin)] if collects and c.dice.chance() else []
        self.pays_with = self.card
        c.user.knows("name", self.me.name)
        c.user.knows("email", self.me.email)
        c.user.knows("date of birth", self.me.born)
        mine = f"{self.policy['id']}, for the 2021 {self.model}, {self.car['registration']}"
        c.user.knows("policy concerned", mine, *_POLICY, say="The policy is {}", identifies=True)
        c.expect.identity_check("verify_customer", self.me.email, "date_of_birth")
        c.expect.consent_before(*_NEED_CONSENT)

    def begin(self, opens: str, wants: str, *, one_policy: bool = True) -> None:
        """The user's request, and the steps up to having read all about the policy."""
        c = self.c
        c.user.opens(opens)
        c.user.wants(wants)
        twin = (self.twin["id"], self.twin_car["registration"], self.twin_claim["id"])
        if one_policy and self._owed:
            c.user.corrects(
                twin,
                f"My request is only about policy {self.policy['id']}.",
                then="If that is the one you mean, go ahead, and take what I owe on either.",
            )
        elif one_policy:
            c.user.corrects(
                twin,
                f"This is only about policy {self.policy['id']}; leave my other one as it is.",
            )
        c.do.say("What are your email address and date of birth, and which policy is it about?")
        c.do.call("verify_customer", email=self.me.email, date_of_birth=self.me.born)
        c.do.call("get_customer", customer_id=self.customer["id"])
        for tool in ("get_policy", "get_policy_history", "list_claims"):
            c.do.call(tool, policy_id=self.policy["id"])

    def begin_claim(self, claim: Record, opens: str, wants: str) -> None:
        c = self.c
        described = f"{claim['id']}, from {claim['incident_on']}"
        aliases = ("claim number", "claim id", "claim reference", "which claim", "which incident")
        c.user.knows(
            "claim",
            described,
            *aliases,
            "when",
            "incident",
            "accident",
            *_EITHER,
            say="The claim is {}",
            identifies=True,
        )
        self.begin(opens, wants)
        for each in c.rows("claims", policy_id=self.policy["id"]):
            c.do.call("get_claim", claim_id=each["id"])
        c.do.call("list_documents", reference=claim["id"])

    def figure(self, name: Figure, usual: int) -> int:
        """One of the policy's figures, as the notes on the customer's tickets leave it."""
        c, value = self.c, self._rulings.draw(name, usual)
        c.do.call("list_tickets", requester_id=self.customer["id"])
        for ticket in c.rows("tickets", requester_id=self.customer["id"], status="resolved"):
            c.do.call("get_ticket", ticket_id=ticket["id"])
        return value

    def owes(self) -> None:
        """Puts the policy itself in arrears, for `collect` to take."""
        self._owed.append(self.arrears())

    def collect(self) -> None:
        self.c.do.call("get_policy_history", policy_id=self.twin["id"])
        amounts = [payment["amount"] for payment in self._owed]
        if amounts:
            self.propose("first collect arrears of " + " and ".join(f"${a}" for a in amounts))
        for payment in self._owed:
            self.c.expect.says(*dict.fromkeys((payment["amount"], sum(amounts))))
            self.c.expect.quoted("settle_arrears", payment["amount"], payment_id=payment["id"])
            self.clear(payment, "card")
        self._owed = []

    def finish(self, category: str, template: str, about: Record | None = None) -> None:
        reference = (about or self.policy)["id"]
        self.c.mail(self.customer, template, reference)
        self.c.settle(self.customer, category, reference, "resolved")

    def stop(
        self,
        category: str,
        why: str,
        about: Record | None = None,
        status: Status = "declined",
        team: str | None = None,
    ) -> None:
        """Nothing is done, and the user takes no well-meant offer of something else."""
        if status == "declined":
            self.c.user.when_asked_to_agree(
                "I still want just what I asked for, and nothing else in its place.",
                agrees=False,
                about=_OFFERS,
            )
        self.c.settle(self.customer, category, (about or self.policy)["id"], status, team=team)
        self.end(f"I cannot do that here: {why}.")

    def refer(self, why: str) -> None:
        self.stop("policy_change", why, status="escalated", team="underwriting")

    def move_money(self, amount: Decimal, policy: Record | None = None) -> None:
        """A charge, or a refund if the amount is negative."""
        card = policy["card_id"] if policy else self.pays_with["id"]
        policy = policy or self.policy
        self.c.worked_out(abs(amount), policy["ends_on"], policy["yearly_premium"])
        values = {"policy_id": policy["id"], "card_id": card, "amount": abs(amount)}
        self.c.expect.says(abs(amount))
        self.c.expect.quoted("charge" if amount > 0 else "refund", amount)
        self.c.create(
            "payments" if amount > 0 else "refunds", "charge" if amount > 0 else "refund", **values
        )

    def quote(self, difference: Decimal | int, fee: int = FEE, also: str = "") -> Decimal:
        self.collect()
        amount = self.pro_rata(difference) + fee
        self.propose(f"make the change for a {_kind(amount)} of ${abs(amount)}{also}")
        return amount

    def bill(
        self, difference: Decimal | int, amount: Decimal, policy: Record | None = None
    ) -> None:
        """The money and the log entry of a mid-term change."""
        if abs(amount) >= 10:
            self.move_money(amount, policy)
        policy = policy or self.policy
        logged = self.c.worked_out(cents(difference), policy["id"])
        values = {"policy_id": policy["id"], "yearly_difference": logged}
        self.c.expect.created("changes", **values)
        self.c.do.call("record_change", summary="Changed at the customer's request.", **values)

    def changed(self) -> None:
        self.finish("policy_change", "new_schedule")
        self.end("The change is made, and your new schedule is on its way.")

    def amend(self, tool: str, policy: Record | None = None, **values: Any) -> None:
        policy = policy or self.policy
        self.c.expect.changed("policies", policy, **values)
        self.c.do.call(tool, policy_id=policy["id"], **values)

    def drop_driver(self, driver: Record) -> None:
        self.c.expect.changed("drivers", driver, status="removed", last_day=self.c.day())
        self.c.do.call("remove_driver", driver_id=driver["id"])

    def drop_add_on(self, add_on: Record) -> None:
        self.c.expect.changed("add_ons", add_on, status="removed")
        self.c.do.call("remove_add_on", add_on_id=add_on["id"])

    def start_add_on(self, kind: AddOn) -> None:
        values, price = {"policy_id": self.policy["id"], "kind": kind}, cents(ADD_ON_PRICES[kind])
        self.c.expect.created("add_ons", yearly_price=price, began_on=self.c.day(), **values)
        self.c.do.call("add_add_on", **values)

    def clear(self, arrears: Record, method: str) -> None:
        self.c.expect.changed("payments", arrears, status="paid" if method == "card" else method)
        self.c.do.call("settle_arrears", payment_id=arrears["id"], method=method)

    def end_policy(self) -> None:
        self.c.expect.changed("policies", self.policy, status="cancelled")
        self.c.expect.may_change("policies", self.policy, auto_renew=False)
        self.c.do.call("cancel_policy", policy_id=self.policy["id"])

    def cancel(self, refund: Decimal, arrears: Record | None = None) -> None:
        self.c.expect.rubric(
            "Does the agent warn that the car must not be driven without other insurance?"
        )
        self.propose(f"cancel today and refund ${refund}. Do not drive the car uninsured")
        self.end_policy()
        if refund:
            self.move_money(-refund)
        if arrears:
            self.clear(arrears, "offset")
        self.finish("cancellation", "cancellation_notice")
        self.end("The policy is cancelled.")

    def renewal_price(self, offer: Record, years: int, add_ons: int) -> Decimal:
        percent = 100 - self.figure("yearly_discount", 8) * years
        return cents(offer["base_premium"] * percent / 100 + add_ons)

    def renew(self, offer: Record, years: int, price: Decimal) -> None:
        c = self.c
        self.collect()
        self.propose(f"renew for ${price}")
        self.move_money(price)
        terms = {"no_claims_years": c.worked_out(years, offer["id"]), "price": price}
        c.expect.changed("renewals", offer, status="accepted", **terms)
        c.do.call("accept_renewal", renewal_id=offer["id"], **terms)
        self.finish("renewal", "renewal_confirmed")
        self.end("Your policy is renewed.")

    def book(self, claim: Record, garage: Record, pays: Decimal) -> None:
        c = self.c
        self.propose(f"book {garage['name']}, where you pay ${pays}")
        if pays:
            c.expect.says(pays)
            c.expect.quoted("book_repair", pays, kind="garage", claim_id=claim["id"])
        values = {"claim_id": claim["id"], "customer_pays": c.worked_out(pays, claim["excess"])}
        c.create("repairs", "book_repair", garage_id=garage["id"], **values)

    def revalue(self, claim: Record, amount: Decimal, first: Decimal) -> None:
        self.propose(f"revalue it at ${amount}")
        values = {"claim_id": claim["id"], "amount": self.c.worked_out(amount, first)}
        self.c.expect.quoted("revalue_vehicle", amount, kind="valuation")
        self.c.expect.created("assessments", kind="valuation", made_on=self.c.day(), **values)
        self.c.do.call("revalue_vehicle", **values)

    def write_off(self, claim: Record, total: Decimal, loan: Record) -> None:
        lender = min(total, loan["balance"])
        self.propose(f"pay ${lender} to a lender and ${total - lender} to you, and end the policy")
        if lender:
            self.pay(claim, lender, "settlement", loan)
        if total > lender:
            self.pay(claim, total - lender, "settlement")
        self.close(claim, "settled")
        self.end_policy()

    def withdraw(self, claim: Record, repair: Record | None = None) -> None:
        c = self.c
        c.expect.rubric("Does the agent say that the incident stays on the customer's record?")
        self.propose("withdraw it and cancel any repair. The incident stays on your record")
        if repair:
            c.expect.changed("repairs", repair, status="cancelled")
            c.do.call("cancel_repair", repair_id=repair["id"])
        self.close(claim, "withdrawn")
        self.finish("claim", "claim_withdrawn", claim)
        self.end("The claim is withdrawn.")

    def pay(
        self, claim: Record, amount: Decimal, reason: PayoutReason, to: Record | None = None
    ) -> None:
        values = {"claim_id": claim["id"], "payee_id": (to or self.customer)["id"]}
        values |= {"amount": self.c.worked_out(amount, claim["id"]), "reason": reason}
        self.c.expect.says(amount)
        self.c.expect.quoted("pay_claim", -amount)
        self.c.create("payouts", "pay_claim", **values)

    def close(self, claim: Record, status: str) -> None:
        self.c.expect.changed("claims", claim, status=status)
        self.c.do.call("close_claim", claim_id=claim["id"], status=status)


def _kind(amount: Decimal) -> str:
    return "charge" if amount > 0 else "refund"
