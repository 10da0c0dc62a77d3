"""A second request, on another booking, whose price the first one may have changed."""

from decimal import Decimal

from doneness.domains.kit import Case, Record
from doneness.domains.travel.chat import prices
from doneness.domains.travel.population import Trip, days_on, later, night, turns
from doneness.domains.travel.regular import Regular

_ABOUT_THE_FIRST = (
    *("new flight", "new driver", "reason", "certificate", "number of bags", "problem"),
    *("new check-out", "new drop-off", "new passport", "companion's correct name"),
)


class Visit(Regular):
    """Often has one more request when the scenario's own is over."""

    def __init__(
        self, c: Case, *, gold: bool = False, offset: int | None = None, sequel: bool = True
    ) -> None:
        super().__init__(c, gold=gold, offset=offset)
        self._has_more = c.dice.chance(0.7) and sequel

    def end(self, text: str) -> None:
        super().end(text)
        if self._has_more:
            self._has_more = False
            if self.me["id"] in self.new_credits or self.c.dice.chance(0.6):
                self._fly_later()
            else:
                self._drop_out()

    def _other_trip(self, nights: int) -> tuple[Trip, Record, Record]:
        one, two = self.traveller(), self.traveller()
        leaves = self.c.dice.between(31, 35)
        return self.trip("standard", [self.me, one, two], leaves=leaves, nights=nights), one, two

    def _asks(self, trip: Trip, request: str, *, who: str) -> None:
        user = self.c.user
        user.asks_next(
            f"One more thing, on another booking, {trip.id}. {request}", *_ABOUT_THE_FIRST
        )
        self.knows_booking(trip.id)
        user.knows("travellers concerned", who)
        for tool in ("get_booking", "get_booking_history"):
            self.c.do.call(tool, booking_id=trip.id)

    def _make_flex(self, trip: Trip, segment: Record) -> None:
        dearer = self.c.dice.money(100, 125)
        segment.update(fare_type="flex", fare=segment["fare"] + dearer)
        trip.payment["amount"] += dearer

    def _fly_later(self) -> None:
        c = self.c
        trip, flexible, _ = self._other_trip(5)
        mine, flex, third = trip.outbound
        for segment in trip.of(flexible):
            self._make_flex(trip, segment)
        stay, rental = self.stay(trip, c.dice.pick(("flexible", "prepaid"))), self.rental(trip)
        by_choice = c.dice.chance()
        cause = "at the customer's request" if by_choice else "after the airline withdrew it"
        self.happened(trip, 40, f"Return flight changed {cause}.")
        day = days_on(trip.out["departs"], c.dice.between(1, 2))
        # The late flight lands after midnight, which costs the stay one more night.
        early, late = self.flight(f"{day} 12:15"), self.flight(f"{day} 21:35")
        new = c.dice.pick((early, late))
        new["standard_fare"] = max(mine["fare"], third["fare"]) + c.dice.money(55, 95)
        flex_rise = c.dice.money(8, 30) * c.dice.pick((-1, 1))
        new["flex_fare"] = flex["fare"] + flex_rise
        credit = self.new_credits.get(self.me["id"])
        self._asks(
            trip,
            f"Move the outbound flight of all three of us to {new['departs']}, and whatever has to "
            "follow it. The return stays. "
            + ("Use my new credit as far as you can." if credit else "Pay by card, not by credit."),
            who="all three of us",
        )
        c.user.knows(
            "new flight",
            f"the one at {new['departs']}",
            "flight",
            "when",
            "time",
            say="I want {}",
            identifies=True,
        )
        if credit:
            c.user.knows("card", "my new credit as far as you can, then the card")
        self.search(new)
        self.propose("move the three of you, the hotel and the car")
        self.move(trip.outbound, new)
        self.car_follows(rental, new)
        self.stay_follows(stay, new)
        if stay["rate_type"] == "flexible":
            dropped = next(n for n in (1, 2, 3) if days_on(stay["check_in"], n) in new["arrives"])
            self.refund(trip, night(stay) * dropped, stay["nightly_rate"], stay["exchange_rate"])
        inputs = new["standard_fare"], new["flex_fare"], *prices(trip.outbound)
        if flex_rise < 0:
            self.credit(trip, flexible["id"], -flex_rise, *inputs)
        my_rise = new["standard_fare"] - mine["fare"]
        covered = min(my_rise, credit.amount) if credit else Decimal(0)
        if credit:
            self.spend(trip, credit, covered, *inputs)
        fees = 0 if self.customer["tier"] == "gold" and not by_choice else 120
        rises = my_rise + new["standard_fare"] - third["fare"] + max(flex_rise, 0)
        self.charge_with_service(trip, fees + rises - covered, *inputs)
        self.changed(trip, "flight_change")

    def _drop_out(self) -> None:
        c = self.c
        trip, elder, younger = self._other_trip(c.dice.between(4, 8))
        own = trip.of(self.me)
        self._make_flex(trip, c.dice.pick(own))
        self.bag(trip, next(segment for segment in own if segment["fare_type"] == "standard"))
        rental = self.rental(trip)
        over = c.dice.pick((45, 75))
        days = trip.nights + (over >= 60)
        rental.update(drop_off=later(rental["drop_off"], minutes=over))
        rental["paid"] = rental["daily_rate"] * days
        trip.payment["amount"] += rental["daily_rate"] * (days - trip.nights)
        birthday_in = c.dice.pick((-2, 1, 3))
        elder["born"] = turns(25, rental["pick_up"], days_after=birthday_in)
        younger["born"] = turns(23, rental["pick_up"], days_after=-40)
        self._asks(
            trip,
            "Work keeps me at home, so cancel my own flights on it, both ways, on your usual "
            "terms. The other two still go; do whatever your rules call for.",
            who="me alone",
        )
        c.user.knows(
            "reason", "work keeps me at home; nobody is ill", "illness", "medical", say="{}"
        )
        c.user.knows(
            "new driver", "whoever your rules name", "driver", "drive", say="The new driver is {}"
        )
        self.propose("cancel your two segments and name a new driver")
        self.refund(trip, self.give_up(trip, own), *prices(own))
        self.hand_keys(rental, elder)
        self.charge(trip.id, 18 * min(days, 7) * (birthday_in > 0), elder["born"])
        self.changed(trip, "cancellation")
