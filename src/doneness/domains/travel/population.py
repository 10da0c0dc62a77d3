"""The starting records of travel tasks."""

from dataclasses import dataclass, field
from datetime import date, datetime, timedelta
from decimal import Decimal
from typing import Any

from doneness.domains.kit import Case, Record, cents

_PLACES = (
    ("VLM", "Valmora", "EUR", 108),
    ("OSK", "Ostrakei", "CHF", 113),
    ("PRN", "Port Renna", "GBP", 127),
    ("TIV", "Tivenne", "CAD", 73),
)


def later(local: str, **span: int) -> str:
    return (datetime.fromisoformat(local) + timedelta(**span)).isoformat(" ", "minutes")


def days_on(day: str, days: int) -> str:
    return (date.fromisoformat(day[:10]) + timedelta(days=days)).isoformat()


def total(rows: list[Record], *columns: str) -> Decimal:
    return sum((row.get(column, 0) for row in rows for column in columns), Decimal(0))


@dataclass
class Trip:
    row: Record
    out: Record
    back: Record
    payment: Record
    nights: int
    outbound: list[Record] = field(default_factory=list)
    inbound: list[Record] = field(default_factory=list)

    @property
    def id(self) -> str:
        return str(self.row["id"])

    @property
    def segments(self) -> list[Record]:
        return self.outbound + self.inbound

    def of(self, traveller: Record) -> list[Record]:
        return [row for row in self.segments if row["traveller_id"] == traveller["id"]]


class Agency:
    """One customer with a companion, two cards and a namesake, and one route."""

    def __init__(self, c: Case, *, gold: bool = False, offset: int | None = None) -> None:
        self.c, self.person = c, c.person()
        namesake = c.person(first=self.person.first, surname=self.person.surname)
        self.customer, other = (
            c.add("customers", "CUS", name=p.name, email=email, postcode=p.postcode, tier=tier)
            for p, email, tier in (
                (self.person, self.person.email, "gold" if gold else "standard"),
                (namesake, namesake.email.replace(".", "_", 1), "standard" if gold else "gold"),
            )
        )
        # Notes name a card by its last digits, so no two may share them.
        first = c.dice.between(1000, 3999)
        endings = c.dice.sample([first + step * c.dice.between(2000, 2999) for step in range(3)], 3)
        self.card, self.spare_card, _ = (
            c.add("cards", "CARD", customer_id=owner["id"], last_four=str(ending))
            for owner, ending in zip((self.customer, self.customer, other), endings, strict=True)
        )
        self.me, self.partner = self.traveller(self.person.name), self.traveller()
        code, self.city, self.currency, self._rate = c.dice.pick(_PLACES)
        offset = c.dice.pick((-5, -4, 1, 2)) if offset is None else offset
        self.home, self.away = (
            c.add("airports", "APT", id=key, city=city, utc_offset=hours, passport_days=days)
            for key, city, hours, days in (
                ("HLW", "Hallowmere", offset, 0),
                (code, self.city, offset + 1, c.dice.pick((90, 180))),
            )
        )
        self.hotel, self.other_hotel = (
            c.add("hotels", "HTL", name=f"{self.city} {name}", airport=code, currency=self.currency)
            for name in ("Quay Hotel", "Quayside Inn")
        )
        self.distance = c.dice.between(1600, 2400)
        self.rates = {
            c.day(-ago): self._exchange_rate(c.day(-ago), step)
            for ago, step in enumerate(c.dice.sample(range(1, 30), 7))
        }

    def _exchange_rate(self, day: str, step: int) -> Decimal:
        rate = Decimal(self._rate * 10 + step).scaleb(-3)
        self.c.add(
            "exchange_rates", "FX", currency=self.currency, day=day, dollars_per_unit=str(rate)
        )
        return rate

    def traveller(self, name: str = "") -> Record:
        c = self.c
        return c.add(
            "travellers",
            "TRV",
            customer_id=self.customer["id"],
            name=name or c.person(surname=self.person.surname).name,
            born=c.day(-c.dice.between(13000, 20000)),
            passport_number=f"P{c.dice.digits(8)}",
            passport_expires=c.day(c.dice.between(900, 3000)),
        )

    def in_hours(self, hours: int) -> str:
        """The time at the home airport, this many hours from now."""
        return later(self.c.at()[:16], hours=hours + self.home["utc_offset"])

    def flight(self, departs: str, *, back: bool = False, minutes: int = 190) -> Record:
        origin, destination = (self.away, self.home) if back else (self.home, self.away)
        shift = destination["utc_offset"] - origin["utc_offset"]
        basic = self.c.dice.money(110, 170)
        return self.c.add(
            "flights",
            "FL",
            origin=origin["id"],
            destination=destination["id"],
            departs=departs,
            arrives=later(departs, hours=shift, minutes=minutes),
            distance_km=self.distance,
            seats_left=self.c.dice.between(4, 9),
            basic_fare=basic,
            standard_fare=basic + self.c.dice.money(60, 80),
            flex_fare=basic + self.c.dice.money(170, 200),
        )

    def trip(
        self,
        fare: str = "standard",
        party: list[Record] | None = None,
        *,
        leaves: int | str = 20,
        nights: int = 5,
        booked_hours_ago: int = 0,
    ) -> Trip:
        """A return trip. `leaves` is a number of days from today, or a local time."""
        c = self.c
        if isinstance(leaves, int):
            leaves = f"{c.day(leaves)} 09:{c.dice.pick(('05', '20', '40'))}"
        out = self.flight(leaves)
        back = self.flight(f"{days_on(out['arrives'], nights)} 19:30", back=True)
        row = c.add(
            "bookings",
            "BK",
            customer_id=self.customer["id"],
            card_id=self.card["id"],
            booked_at=c.at(hours=-(booked_hours_ago or 24 * c.dice.between(60, 90))),
        )
        trip = Trip(row, out, back, {}, nights)
        for flight, segments in ((out, trip.outbound), (back, trip.inbound)):
            past = flight["departs"] < self.in_hours(0)
            flight["status"] = "landed" if past else "scheduled"
            taxes = c.dice.money(28, 55)
            segments += [
                c.add(
                    "segments",
                    "SEG",
                    booking_id=trip.id,
                    traveller_id=traveller["id"],
                    flight_id=flight["id"],
                    fare_type=fare,
                    fare=flight[f"{fare}_fare"] - c.dice.money(5, 25),
                    taxes=taxes,
                    issued_to=traveller["name"],
                    issued_passport=traveller["passport_number"],
                    status="flown" if past else "booked",
                )
                for traveller in party or [self.me, self.partner]
            ]
        trip.payment = self.paid(trip, self.card, total(trip.segments, "fare", "taxes"))
        return trip

    def on(self, trip: Trip, table: str, prefix: str, /, **values: Any) -> Record:
        return self.c.add(table, prefix, booking_id=trip.id, **values)

    def paid(self, trip: Trip, source: Record, amount: Decimal) -> Record:
        values = {"source_id": source["id"], "created_at": trip.row["booked_at"]}
        return self.on(trip, "payments", "PAY", amount=amount, **values)

    def refunded(self, trip: Trip, amount: Decimal, why: str, days_ago: int) -> Record:
        values = {"card_id": self.card["id"], "created_at": self.c.at(days=-days_ago)}
        return self.on(trip, "refunds", "RF", amount=amount, description=why, **values)

    def happened(self, trip: Trip, days_ago: int, event: str) -> None:
        self.on(trip, "history", "EVT", day=self.c.day(-days_ago), event=event)

    def bag(self, trip: Trip, segment: Record, fee: int = 35) -> None:
        segment.update(bags=1, bag_fees=Decimal(fee))
        trip.payment["amount"] += fee

    def certificate(self, trip: Trip, who: Record, kind: str, dated: str, status: str) -> None:
        values = {"traveller_id": who["id"], "kind": kind, "dated": dated, "status": status}
        self.on(trip, "certificates", "DOC", **values)

    def stay(self, trip: Trip, rate_type: str = "flexible") -> Record:
        stay = self.on(
            trip,
            "stays",
            "STY",
            hotel_id=self.hotel["id"],
            check_in=trip.out["arrives"][:10],
            check_out=trip.back["departs"][:10],
            rate_type=rate_type,
            nightly_rate=self.c.dice.money(90, 140, "0.50"),
            exchange_rate=str(Decimal(self._rate * 10 - self.c.dice.between(5, 25)).scaleb(-3)),
        )
        trip.payment["amount"] += cents(night(stay) * trip.nights)
        return stay

    def rental(self, trip: Trip, driver: Record | None = None, car: str = "compact") -> Record:
        """It runs for as many whole days as the trip has nights."""
        pick_up, rate = later(trip.out["arrives"], minutes=60), self.c.dice.money(32, 58)
        trip.payment["amount"] += rate * trip.nights
        return self.on(
            trip,
            "rentals",
            "CAR",
            airport=self.away["id"],
            driver_id=(driver or self.me)["id"],
            car_class=car,
            pick_up=pick_up,
            drop_off=later(pick_up, days=trip.nights),
            daily_rate=rate,
            paid=rate * trip.nights,
        )

    def old_credit(self, who: Record, amount: Decimal, expires_in: int) -> Record:
        """With the cancelled trip that it came from."""
        origin = self.trip("flex", [who], leaves=-200, booked_hours_ago=24 * (365 - expires_in))
        for segment in origin.segments:
            segment["status"] = "cancelled"
        values = {"traveller_id": who["id"], "expires_on": self.c.day(expires_in)}
        return self.on(origin, "credits", "CRD", amount=amount, **values)

    def spent(self, credit: Record, amount: Decimal, trip: Trip) -> None:
        trip.payment["amount"] -= amount
        self.paid(trip, credit, amount)


def night(stay: Record) -> Decimal:
    """What one night cost in dollars, unrounded."""
    return Decimal(stay["nightly_rate"]) * Decimal(stay["exchange_rate"])


def turns(age: int, day: str, *, days_after: int) -> str:
    """The date of birth of someone who reaches this age so many days after `day`."""
    birthday = days_on(day, days_after)
    return f"{int(birthday[:4]) - age}{birthday[4:]}".replace("-02-29", "-02-28")
