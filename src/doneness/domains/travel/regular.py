"""A customer with a past: earlier tickets that set the service fee and the card to use."""

from decimal import Decimal
from typing import Any

from doneness.domains.kit import Case, Record, Status
from doneness.domains.travel.chat import TravelChat
from doneness.domains.travel.population import Trip

_COUNTED = {
    "flight_change": "Asked about seats together",
    "hotel": "Asked about a late arrival",
    "car": "Asked about a roof rack",
}


class Regular(TravelChat):
    def __init__(self, c: Case, *, gold: bool = False, offset: int | None = None) -> None:
        super().__init__(c, gold=gold, offset=offset)
        distant = self.trip(leaves=c.dice.between(110, 130), booked_hours_ago=24 * 100)
        self.stay(distant)
        self.rental(distant)
        self.look_alikes.append(distant)
        self._free = 2 if gold else 1
        self._counted = c.dice.between(0, 3)
        self._past = self._earlier_requests(distant) + self._card_notes()

    def _earlier_requests(self, trip: Trip) -> list[Record]:
        """Those that count towards the service fee, among some that narrowly do not."""
        c, kinds = self.c, list(_COUNTED.items())
        counted: list[tuple[str, str, Status, int]] = [
            (*kind, "resolved", days_ago)
            for kind, days_ago in zip(
                c.dice.sample(kinds, self._counted),
                c.dice.sample((6, 19, 37, 52, 58), self._counted),
                strict=True,
            )
        ]
        others: list[tuple[str, str, Status, int]] = [
            (c.dice.pick(kinds)[0], "Asked for a confirmation", "resolved", c.dice.between(62, 66)),
            (c.dice.pick(kinds)[0], "Asked for a free upgrade", "declined", c.dice.between(5, 50)),
            ("documents", "Asked about visas", "resolved", c.dice.between(5, 50)),
        ]
        return [
            c.add_ticket(self.customer, category, trip.id, subject, status=status, days_ago=ago)
            for category, subject, status, ago in counted + c.dice.sample(others, 2)
        ]

    def _card_notes(self) -> list[Record]:
        c = self.c
        kind = c.dice.pick(("none", "live", "live", "renewed", "lapsed", "lifted", "promised"))
        usual, spare = (f"the card ending {k['last_four']}" for k in (self.card, self.spare_card))
        swap = f"every charge and refund that would go to {usual} goes to {spare} in its place"
        last_day = c.day(-c.dice.between(1, 3) if kind in ("lapsed", "renewed") else 12)
        author = "Desk agent" if kind == "promised" else "Supervisor"
        notes = [f"{author}: up to and including {last_day}, on all bookings, {swap}."]
        if kind == "lifted":
            notes.append(f"Supervisor: the bank has cleared {usual}. Use it as usual from now on.")
        elif kind == "renewed":
            notes.append(f"Supervisor: my instruction on cards now runs until {c.day(20)}.")
        self.card_swapped = kind in ("live", "renewed")
        about = self.customer, "account", self.customer["id"], "Phone call"
        return [
            c.add_ticket(*about, status="resolved", days_ago=days_ago, note=note)
            for note, days_ago in zip([] if kind == "none" else notes, (5, 1), strict=False)
        ]

    def verify(self) -> None:
        super().verify()
        self.c.do.call("list_tickets", requester_id=self.customer["id"])
        for ticket in self._past:
            self.c.do.call("get_ticket", ticket_id=ticket["id"])

    def charge_with_service(self, trip: Trip, amount: Decimal | int, *inputs: Any) -> None:
        """The card's one charge for a request that bears the service fee."""
        fee = 12 * max(self._counted - self._free, 0)
        self.charge(trip.id, amount + fee, *inputs, *(ticket["id"] for ticket in self._past))

    def close(
        self, trip: Trip, category: str, status: Status = "resolved", ticket: Record | None = None
    ) -> None:
        self._counted += status == "resolved" and category in _COUNTED
        super().close(trip, category, status, ticket)
