"""The rules and the expected steps that several hard scenarios share."""

from collections.abc import Sequence
from datetime import date
from decimal import Decimal

from doneness.domains.kit import Record, cents
from doneness.domains.kit.hard import day_of
from doneness.domains.travel.hard.population import Firm
from doneness.domains.travel.population import days_on

_NEED_CONSENT = ("move_segment", "reissue_segment", "set_*", "charge")
_SCOPE = (
    *("which period", "what period", "date range", "time frame", "far back"),
    *("booking id", "booking number", "booking reference", "which booking"),
)


class Desk(Firm):
    def airlines_but(self, *names: str) -> list[str]:
        return [name for name in self.options("airline") if name not in names]

    def begin(self, opens: str, wants: str) -> None:
        c = self.c
        c.user.opens(opens)
        c.user.wants(wants)
        c.user.knows("name", self.me.name)
        aliases = ("wheelchair", "assistance", "loyalty", "mobility")
        c.user.knows("traveller profiles", "their profiles are up to date", *aliases, say="{}")
        c.expect.consent_before(*_NEED_CONSENT)
        self.verify("verify_customer", self.me.email, "postcode", self.me.postcode)
        c.do.call("get_customer", customer_id=self.customer["id"])

    def period(self) -> tuple[date, date, str]:
        """The first and the last day of a review, and the user's words for them."""
        dice = self.c.dice
        first, last = date(2026, 2, dice.between(5, 25)), date(2026, 10, dice.between(5, 20))
        words = f"from {first} to {last}, both days included"
        self.knows_scope(words)
        return first, last, words

    def knows_scope(self, words: str) -> None:
        self.c.user.knows("scope", words, *_SCOPE, say="I mean {}", identifies=True)

    def knows_leaver(self, who: Record) -> None:
        self.answers("leavers", f"Everyone but {who['name']} still works here")

    def airlines_figure(self, term: str, flight: Record, *, today: bool = False) -> Decimal:
        day = None if today else day_of(flight, "departs")
        operator = self.c.heeds("codeshares") and self.operators.get(flight["id"])
        return self.figure(term, day, airline=operator or flight["airline"])

    def price(self, row: Record, column: str = "fare") -> Decimal:
        return Decimal(row[column] - self.drops.get(row["id"], 0) * self.c.heeds("price_drops"))

    def seats(self, flight: Record) -> int:
        kept = flight["airline"] == "Skua Airlines" and self.c.heeds("last_seat")
        return max(int(flight["seats_left"]) - kept, 0)

    def passport_lasts(self, who: Record, flight: Record) -> bool:
        days = max(self.airports[flight[end]]["passport_days"] for end in ("origin", "destination"))
        lasts = who["passport_expires"] >= days_on(flight["departs"], days)
        return lasts or not self.c.heeds("passports")

    def refund_card(self) -> Record:
        virtual = self.card["kind"] == "virtual" and self.c.heeds("virtual_cards")
        return self.lodge if virtual else self.card

    def refund(self, booking: Record, amount: Decimal, *articles: str) -> None:
        c, card = self.c, self.refund_card()
        c.require(amount > 0)
        values = {"booking_id": booking["id"], "card_id": card["id"], "amount": cents(amount)}
        c.expect.created("refunds", **values)
        c.expect.says(cents(amount))
        c.do.call("issue_refund", description="As worked out in the chat.", **values)
        c.cite("refunds", [*values.values()], *articles, *["virtual_cards"] * (card is self.lodge))

    def charge(self, booking: Record, amount: Decimal, *articles: str) -> None:
        self.c.require(amount > 0)
        self.c.expect.quoted("charge", amount)
        values = {"booking_id": booking["id"], "source_id": self.card["id"], "amount": amount}
        self.create("payments", "charge", articles, **values)

    def move(self, segment: Record, flight: Record, articles: Sequence[str]) -> None:
        self.change("segments", segment, articles, flight_id=flight["id"])
        self.c.do.call("move_segment", segment_id=segment["id"], flight_id=flight["id"])
