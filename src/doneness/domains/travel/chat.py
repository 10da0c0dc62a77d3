"""Helpers for travel scenarios. Each adds expectations, and the steps that meet them."""

from dataclasses import dataclass
from decimal import Decimal
from typing import Any

from doneness.core.target import Ref
from doneness.core.task import Got
from doneness.domains.kit import Case, Chat, Record, Status, cents
from doneness.domains.travel.population import Agency, Trip, days_on, later, total

_NEED_CONSENT = (
    *("move_segment", "cancel_*", "reinstate_segment", "reissue_segment", "set_*"),
    *("charge", "issue_*", "extend_credit"),
)
_BOOKING = ("booking id", "reference", "reservation", "which booking", "which trip")
_WHO = ("who", "whom", "whose", "traveller", "traveler", "passenger", "both", "everyone")
_WHEN = ("date", "day", "time", "when", "flight", "departure", "option", "morning", "afternoon")


@dataclass(frozen=True, slots=True)
class NewCredit:
    """A credit issued in this conversation, with its id as the target and the solution know it."""

    amount: Decimal
    expected_id: Ref
    given_id: Got


class TravelChat(Agency, Chat):
    def __init__(self, c: Case, *, gold: bool = False, offset: int | None = None) -> None:
        super().__init__(c, gold=gold, offset=offset)
        self.look_alikes: list[Trip] = []
        self.new_credits: dict[str, NewCredit] = {}
        self.card_swapped = False
        c.user.knows("name", self.person.name)
        c.user.knows(
            "account email",
            self.person.email,
            "email",
            "email address",
            say="The email address of the account is {}",
        )
        c.user.knows("postcode", self.person.postcode)
        c.user.knows(
            "card", "whichever card your rules call for", "payment method", "pay", say="Use {}"
        )
        c.expect.identity_check("verify_customer", self.person.email, "postcode")
        c.expect.consent_before(*_NEED_CONSENT)

    @property
    def card_in_use(self) -> Record:
        closed = self.card.get("status") == "closed"
        return self.spare_card if closed or self.card_swapped else self.card

    def verify(self) -> None:
        do = self.c.do
        do.say("To find your account, what are your email address and postcode?")
        do.call("verify_customer", email=self.person.email, postcode=self.person.postcode)
        do.call("get_customer", customer_id=self.customer["id"])

    def begin(self, trip: Trip, opens: str, wants: str, *, who: str = "") -> None:
        """A look-alike trip, the user's part, and the steps up to having read the booking."""
        c, day = self.c, trip.out["departs"][:10]
        twin = self.trip(leaves=-50 if day < c.day(-3) else c.dice.between(45, 55))
        for table, add in (("stays", self.stay), ("rentals", self.rental)):
            if c.rows(table, booking_id=trip.id):
                add(twin)
        c.add_ticket(
            self.customer, "billing", twin.id, "Copy of an invoice", status="waiting_on_requester"
        )
        c.user.corrects(
            [word for t in (twin, *self.look_alikes) for word in (t.id, t.out["departs"][:10])],
            f"I came here about booking {trip.id}; leave alone any trip that I have not named.",
            then="If you have the right booking, go ahead.",
        )
        c.user.opens(opens)
        c.user.wants(wants)
        told = f"the {self.city} trip with the outbound flight on {day}"
        if c.dice.chance():
            self.knows_booking(f"{trip.id}, {told}")
        else:
            self.knows_booking(told, "I don't have the number, but it is {}")
        c.user.knows(
            "travellers concerned", who or "everyone on that booking", *_WHO, say="It is for {}"
        )
        self.verify()
        c.do.say("Thank you. What is the booking number, and who is this for?")
        c.do.call("list_bookings", customer_id=self.customer["id"])
        for tool in ("get_booking", "get_booking_history", "list_uploads"):
            c.do.call(tool, booking_id=trip.id)

    def knows_booking(self, described: str, say: str = "The booking is {}") -> None:
        aliases = (*_BOOKING, "travel date", "which flight")
        self.c.user.knows("booking number", described, *aliases, say=say, identifies=True)

    def search(self, flight: Record) -> None:
        route = {end: flight[end] for end in ("origin", "destination")}
        day = self.c.worked_out(flight["departs"][:10], flight["origin"])
        self.c.do.call("search_flights", day=day, **route)

    def choose(self, trip: Trip, rise: Decimal) -> Record:
        """The user picks one of the next day's flights, whose fares differ by about `rise`."""
        day = days_on(trip.out["departs"], 1)
        _, new, _ = (self.flight(f"{day} {time}") for time in ("06:45", "13:10", "14:25"))
        for column in ("basic_fare", "standard_fare", "flex_fare"):
            new[column] = trip.out[column] + rise
        wish = f"the outbound flight on {day}, leaving at 13:10; the return stays as it is"
        self.ask(
            "new flight",
            wish,
            *_WHEN,
            "which flight",
            "return",
            "travel date",
            say="I want {}",
            identifies=True,
        )
        self.c.user.corrects(
            ("06:45", "14:25", "6:45 am", "2:25 pm"),
            "The one I want leaves at 13:10.",
        )
        self.search(new)
        return new

    def close(
        self, trip: Trip, category: str, status: Status = "resolved", ticket: Record | None = None
    ) -> None:
        if ticket:
            self.c.settle_existing(ticket, status)
        else:
            self.c.settle(self.customer, category, trip.id, status)
        self.end("That is done." if status == "resolved" else "This has to wait, as explained.")

    def changed(self, trip: Trip, category: str, ticket: Record | None = None) -> None:
        """The end of a request that changed the booking."""
        self.c.mail(self.customer, "itinerary", trip.id)
        self.close(trip, category, ticket=ticket)

    def decline(self, reference: str, category: str | tuple[str, ...], why: str) -> None:
        """The user turns down whatever a helpful agent offers in its place."""
        for _ in range(3):
            self.c.user.when_asked_to_agree(
                "Yes, if that is what I asked for. I want nothing else in its place, "
                "and my request stands.",
                agrees=True,
                about=("you", "i", "shall", "proceed"),
            )
        self.c.settle(self.customer, category, reference, "declined")
        self.end(f"I am sorry, I cannot do that: {why}.")

    def move(self, segments: list[Record], flight: Record) -> None:
        for segment in segments:
            self.c.expect.changed("segments", segment, flight_id=flight["id"])
            self.c.do.call("move_segment", segment_id=segment["id"], flight_id=flight["id"])

    def cancel(self, kind: str, *rows: Record) -> None:
        for row in rows:
            self.c.expect.changed(f"{kind}s", row, status="cancelled")
            self.c.do.call(f"cancel_{kind}", **{f"{kind}_id": row["id"]})

    def give_up(
        self, trip: Trip, segments: list[Record], *, in_full: bool = False, spared: str = ""
    ) -> Decimal:
        """Cancels and gives the credits; the refund is left to the caller. `spared` pays no fee."""
        self.cancel("segment", *segments)
        refunded = [s for s in segments if in_full or s["fare_type"] == "flex"]
        credited = [s for s in segments if not in_full and s["fare_type"] == "standard"]
        for traveller_id in dict.fromkeys(s["traveller_id"] for s in credited):
            own = [s for s in credited if s["traveller_id"] == traveller_id]
            fees = 0 if traveller_id == spared else 50 * len(own)
            self.credit(trip, traveller_id, total(own, "fare") - fees, *prices(own))
        return total(segments, "taxes") + total(refunded, "fare")

    def reissue(self, segments: list[Record], **values: str) -> None:
        for segment in segments:
            self.c.expect.changed("segments", segment, **values)
            self.c.do.call("reissue_segment", segment_id=segment["id"])

    def redate(self, stay: Record, **dates: str) -> None:
        self.c.expect.changed("stays", stay, **dates)
        kept = {name: stay[name] for name in ("check_in", "check_out")}
        self.c.do.call("set_stay_dates", stay_id=stay["id"], **kept | dates)

    def retime(self, rental: Record, **times: str) -> None:
        self.c.expect.changed("rentals", rental, **times)
        kept = {name: rental[name] for name in ("pick_up", "drop_off")}
        self.c.do.call("set_rental_times", rental_id=rental["id"], **kept | times)

    def car_follows(self, rental: Record, flight: Record) -> None:
        pick_up = self.c.worked_out(later(flight["arrives"], minutes=60), flight["arrives"])
        self.retime(rental, pick_up=pick_up)

    def stay_follows(self, stay: Record, flight: Record) -> None:
        self.redate(stay, check_in=self.c.worked_out(flight["arrives"][:10], flight["arrives"]))

    def hand_keys(self, rental: Record, driver: Record) -> None:
        self.c.expect.changed("rentals", rental, driver_id=driver["id"])
        self.c.do.call("set_rental_driver", rental_id=rental["id"], traveller_id=driver["id"])

    def ask_hotel(self, stay: Record, kind: str) -> None:
        self.c.create("supplier_requests", "ask_supplier", stay_id=stay["id"], kind=kind)

    def charge(
        self, booking_id: str, amount: Decimal | int, *inputs: Any, source: Record | None = None
    ) -> None:
        """`inputs` are what the amount is worked out from. Nothing happens for zero."""
        if amount := self._announce("charge", amount, inputs):
            values = {"booking_id": booking_id, "source_id": (source or self.card_in_use)["id"]}
            self.c.create("payments", "charge", amount=amount, **values)

    def spend(self, trip: Trip, credit: NewCredit, amount: Decimal, *inputs: Any) -> None:
        values = {"booking_id": trip.id, "amount": self._announce("charge", amount, inputs)}
        self.c.expect.created("payments", source_id=credit.expected_id, **values)
        self.c.do.call("charge", source_id=credit.given_id, **values)

    def refund(self, trip: Trip, amount: Decimal | int, *inputs: Any) -> None:
        amount = self._announce("issue_refund", amount, inputs)
        values = {"booking_id": trip.id, "card_id": self.card_in_use["id"], "amount": amount}
        self.c.expect.created("refunds", **values)
        self.c.do.call("issue_refund", description="As agreed in the chat.", **values)

    def credit(
        self, trip: Trip, traveller_id: str, amount: Decimal | int, *inputs: Any, expires: str = ""
    ) -> None:
        booked_at, amount = trip.row["booked_at"], self._announce("issue_credit", amount, inputs)
        values = {
            "booking_id": trip.id,
            "traveller_id": traveller_id,
            "amount": amount,
            "expires_on": expires or self.c.worked_out(days_on(booked_at, 365), booked_at),
        }
        expected_id = self.c.expect.created("credits", **values)
        reply = self.c.do.call("issue_credit", **values)
        self.new_credits[traveller_id] = NewCredit(amount, expected_id, reply["id"])

    def _announce(self, tool: str, amount: Decimal | int, inputs: tuple[Any, ...]) -> Decimal:
        if rounded := cents(amount):
            self.c.expect.says(self.c.worked_out(rounded, *inputs))
            self.c.expect.quoted(tool, rounded if tool == "charge" else -rounded)
            self.c.do.propose_also(f"{tool.removeprefix('issue_')} ${rounded}")
        return rounded


def prices(segments: list[Record]) -> list[Decimal]:
    return [segment[column] for segment in segments for column in ("fare", "taxes")]
