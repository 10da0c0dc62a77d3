"""A hard task's firm: its contracts and staff, and ways to add their trips."""

from collections.abc import Sequence
from datetime import date, datetime, timedelta
from decimal import Decimal
from typing import Any

from doneness.domains.kit import Record, plain
from doneness.domains.kit.hard import Facts, HardCase, HardChat
from doneness.domains.travel.population import days_on, later

HOME = "HLW"
_AIRPORTS = {
    HOME: ("Hallowmere", 1, 1100),
    "VLM": ("Valmora", 2, 1700),
    "OSK": ("Ostrakei", 3, 2300),
    "PRN": ("Port Renna", 0, 400),
    "TIV": ("Tivenne", -1, 0),
    "BRK": ("Brakenholt", 1, 1250),
    "SLN": ("Solenne", 2, 1950),
    "MRW": ("Marrowgate", 0, 750),
    "CST": ("Castellmar", 3, 2150),
    "DNV": ("Dunvarra", -1, 200),
}
"""City, offset from UTC, and kilometres from the westernmost."""
AWAY = tuple(_AIRPORTS)[1:]
AIRCRAFT = ("Albatross 320", "Gannet 800", "Kestrel 170", "Kestrel 190", "Petrel 42", "Petrel 72")
BRANDS = ("Quay Hotel", "Quayside Inn", "Garden Lodge", "Garden Court", "Station House")
_PREFERENCES = (("seat", "aisle"), ("seat", "window"), ("diet", "vegetarian"), ("diet", "halal"))


def minutes_between(start: str, end: str) -> int:
    return (datetime.fromisoformat(end) - datetime.fromisoformat(start)) // timedelta(minutes=1)


def dates(first: str, end: str) -> list[str]:
    """From the date of `first` to the day before that of `end`."""
    return [days_on(first, n) for n in range(minutes_between(first[:10], end[:10]) // 1440)]


class Firm(HardChat):
    def __init__(self, c: HardCase, card: str = "company") -> None:
        super().__init__(c)
        dice, self.me = c.dice, c.person()
        details = {"name": self.me.name, "email": self.me.email, "postcode": self.me.postcode}
        self.customer = c.add("customers", "CUS", tier="business", **details)
        self.card, self.lodge, _ = (
            self.own("cards", "CARD", kind=kind, last_four=f"{n}{dice.digits(3)}")
            for n, kind in enumerate((card, "lodge", "company"), 4)
        )
        renewed = -dice.between(70, 200)
        self._contracts = [
            self.own(
                "contracts",
                "CON",
                city=self.me.city,
                first_day=c.day(start),
                last_day=c.day(start + 729),
                **{k: dice.pick(self.options(k)) for k in ("plan", "scheme", "billing", "renewal")},
            )
            for start in (renewed - 730, renewed)
        ]
        self.airports = {
            code: c.add("airports", "APT", id=code, city=city, utc_offset=hours)
            for code, (city, hours, _) in _AIRPORTS.items()
        }
        for code, airport in self.airports.items():
            airport["passport_days"] = dice.pick((30, 60, 90)) * (code != HOME)
        self._payments: dict[str, Record] = {}
        self._hotels: dict[str, Record] = {}
        self.operators: dict[str, str] = {}
        """By flight id, the airline that its coupons name."""
        self.drops: dict[str, Decimal] = {}
        """By segment or stay id, by how much its fare or nightly rate has dropped."""
        self._granted: tuple[str, str] | None = None
        self.master = self.booking(self._contracts[0]["first_day"])
        self.customer["master_booking_id"] = self.master["id"]
        people = [self.me, *(c.person() for _ in range(6))]
        people.append(c.person(surname=people[-1].surname))
        self.staff = [self._traveller(person.name, person.born) for person in people]
        self.holder = self.staff[0]

    def facts_on(self, day: date) -> Facts:
        contract = self._contracts[str(day) > self._contracts[0]["last_day"]]
        return {key: contract[key] for key in ("plan", "scheme", "city", "billing", "renewal")}

    def grant_plan(self) -> None:
        """Another plan than the contracts', from some months ago until after today."""
        c, held = self.c, [contract["plan"] for contract in self._contracts]
        plan = c.dice.pick([name for name in self.options("plan") if name not in held])
        first, last = c.day(-c.dice.between(110, 170)), c.day(c.dice.between(50, 80))
        event = f"The {plan} plan is granted from {first} to {last}, both included."
        self.on(self.master["id"], "history", "EVT", day=first, sender="Tern sales", event=event)
        self._granted = first, plan

    def figure(self, term: str, day: date | None = None, **facts: str | None) -> Decimal:
        if self._granted and self.c.heeds("granted_plans"):
            first, plan = self._granted
            facts |= {"plan": plan} if str(day or self.c.today) >= first else {}
        return super().figure(term, day, **facts)

    def own(self, table: str, prefix: str, /, **values: Any) -> Record:
        return self.c.add(table, prefix, customer_id=self.customer["id"], **values)

    def on(self, booking_id: str, table: str, prefix: str, /, **values: Any) -> Record:
        return self.c.add(table, prefix, booking_id=booking_id, **values)

    def _traveller(self, name: str, born: str) -> Record:
        dice = self.c.dice
        row = self.own("travellers", "TRV", name=name, born=born)
        row["passport_number"] = f"P{dice.digits(8)}"
        row["passport_expires"] = self.c.day(dice.between(500, 1500))
        self.profile(row, *dice.pick(_PREFERENCES))
        return row

    def second_entry(self, who: Record) -> Record:
        """The same traveller under an earlier surname."""
        row = self._traveller(self.c.person(first=who["name"].split()[0]).name, who["born"])
        row |= {key: who[key] for key in ("passport_number", "passport_expires")}
        return row

    def profile(self, who: Record, kind: str, detail: str, days_ago: int = 330) -> Record:
        values = {"kind": kind, "detail": detail, "since": self.c.day(-days_ago)}
        return self.c.add("profile_entries", "PRF", traveller_id=who["id"], **values)

    def booking(self, travels: str = "9999") -> Record:
        """Made some days before the day of travel, and before today."""
        day = days_on(min(travels, str(self.c.today)), -self.c.dice.between(6, 20))
        return self.own("bookings", "BK", card_id=self.card["id"], booked_at=f"{day}T10:00:00Z")

    def pay(self, booking: Record, amount: Decimal) -> None:
        key = booking["id"]
        if key not in self._payments:
            values = {"source_id": self.card["id"], "created_at": booking["booked_at"]}
            self._payments[key] = self.on(key, "payments", "PAY", amount=0, **values)
        self._payments[key]["amount"] += amount

    def time(self, day: str, first_hour: int = 6, last_hour: int = 21) -> str:
        minutes = 5 * self.c.dice.between(12 * first_hour, 12 * last_hour)
        return f"{day} {minutes // 60:02}:{minutes % 60:02}"

    def flight(self, origin: str, destination: str, departs: str, airline: str) -> Record:
        dice = self.c.dice
        (_, here, west), (_, there, east) = _AIRPORTS[origin], _AIRPORTS[destination]
        km, fare = 300 + abs(east - west), dice.money(200, 380)
        return self.c.add(
            "flights",
            "FL",
            origin=origin,
            destination=destination,
            departs=departs,
            arrives=later(departs, hours=there - here, minutes=40 + km // 70 * 5),
            distance_km=km,
            airline=airline,
            aircraft=dice.pick(AIRCRAFT),
            seats_left=dice.between(7, 19),
            basic_fare=fare - 70,
            standard_fare=fare,
            flex_fare=fare + 120,
        )

    def land(self, flight: Record, minutes_late: int, cause: str | None = None) -> None:
        flight.update(status="landed", cause=cause, seats_left=0)
        for column, planned, end in (
            ("actually_departed", "departs", "origin"),
            ("actually_arrived", "arrives", "destination"),
        ):
            shift = timedelta(minutes=minutes_late, hours=-_AIRPORTS[flight[end]][1])
            flight[column] = plain(datetime.fromisoformat(flight[planned]) + shift)

    def segment(
        self, booking: Record, who: Record, flight: Record, fare_type: str, *, paid: bool = True
    ) -> Record:
        dice = self.c.dice
        row = self.on(
            booking["id"],
            "segments",
            "SEG",
            traveller_id=who["id"],
            flight_id=flight["id"],
            fare_type=fare_type,
            fare=flight[f"{fare_type}_fare"] - dice.money(5, 30),
            taxes=dice.money(31, 64),
            issued_to=who["name"],
            issued_passport=who["passport_number"],
            status="flown" if flight.get("status") == "landed" else "booked",
        )
        row["ticket_number"] = self.ticket_number()
        if paid:
            self.pay(booking, row["fare"] + row["taxes"])
        return row

    def ticket_number(self) -> str:
        return self.c.new_id(self.c.dice.digits(3))

    def coupon(self, segment: Record, status: str) -> None:
        operator = self.operators.get(segment["flight_id"])
        code = f"OPERATED BY {operator}" if operator else self.c.dice.pick(("CORP", "WEB", "TOUR"))
        ticket = segment["ticket_number"]
        self.own("coupons", "CPN", ticket_number=ticket, status=status, endorsement=code)

    def codeshare(self, flight: Record, airlines: Sequence[str] = ()) -> None:
        """Another airline operates the flight. Call it before `coupon`."""
        others = [one for one in airlines or self.options("airline") if one != flight["airline"]]
        self.operators[flight["id"]] = self.c.dice.pick(others)

    def drop_price(self, row: Record, nights: int = 1) -> None:
        """Of a segment or a stay."""
        [booking] = self.c.rows("bookings", id=row["booking_id"])
        drop = self.drops[row["id"]] = self.c.dice.money(8, 24, "0.50")
        card = self.lodge if self.card["kind"] == "virtual" else self.card
        values = {"card_id": card["id"], "description": f"Price drop on {row['id']}"}
        values["created_at"] = f"{days_on(booking['booked_at'], 2)}T10:00:00Z"
        self.on(self.master["id"], "refunds", "RF", amount=drop * nights, **values)

    def past_trip(
        self, days_ago: int, who: Record, airline: str, fare_type: str = "", origin: str = ""
    ) -> tuple[Record, Record, Record]:
        """A booking, its one segment, and the flight, which was about on time."""
        dice, day = self.c.dice, str(self.ago(days_ago))
        here, there = (origin, HOME) if origin else dice.sample((HOME, dice.pick(AWAY)), 2)
        flight, booking = self.flight(here, there, self.time(day), airline), self.booking(day)
        self.land(flight, dice.between(-5, 25))
        fare_type = fare_type or dice.pick(("basic", "standard", "standard", "flex"))
        return booking, self.segment(booking, who, flight, fare_type), flight

    def stay(self, booking: Record, who: Record, code: str, brand: str, **values: Any) -> Record:
        name, rate = f"{_AIRPORTS[code][0]} {brand}", self.c.dice.money(95, 190, "0.50")
        if name not in self._hotels:
            self._hotels[name] = self.c.add(
                "hotels", "HTL", name=name, airport=code, currency="USD"
            )
        self.pay(booking, rate * len(dates(values["check_in"], values["check_out"])))
        values = {"rate_type": "flexible", "nightly_rate": rate, "exchange_rate": "1", **values}
        values |= {"hotel_id": self._hotels[name]["id"], "traveller_id": who["id"]}
        values["status"] = "completed" if values["check_out"] < str(self.c.today) else "booked"
        return self.on(booking["id"], "stays", "STY", **values)
