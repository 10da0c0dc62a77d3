"""The travel tools that only read."""

from datetime import date
from decimal import Decimal

from doneness.domains.kit import Desk, Record, Refusal, reads


@reads
def verify_customer(desk: Desk, email: str, postcode: str) -> Record:
    """Check an email address and postcode against the accounts. Fails unless both match one."""
    if found := desk.find("customers", email=email.strip(), postcode=postcode.strip()):
        return {"verified": True, "customer_id": found[0]["id"], "name": found[0]["name"]}
    raise Refusal("these details match no account.")


@reads
def find_customers(desk: Desk, name_or_email: str) -> list[Record]:
    """Search the accounts by email address, or by all or part of a name."""
    found = desk.find("customers", email=name_or_email.strip())
    found = found or desk.search("customers", "name", name_or_email)
    return [{name: row[name] for name in ("id", "name", "email")} for row in found]


@reads
def get_customer(desk: Desk, customer_id: str) -> Record:
    """Read an account: tier, cards and travellers."""
    related = {
        table: desk.find(table, customer_id=customer_id) for table in ("cards", "travellers")
    }
    return desk.get("customers", customer_id) | related


@reads
def list_bookings(desk: Desk, customer_id: str) -> list[Record]:
    """List a customer's bookings, with where and when their flights go."""
    bookings = desk.find("bookings", customer_id=desk.get("customers", customer_id)["id"])
    for booking in bookings:
        booking["flights"] = [
            f"{flight['departs']} to {desk.get('airports', flight['destination'])['city']}"
            for flight in _flights_of(desk, booking["id"])
        ]
    return bookings


@reads
def get_booking(desk: Desk, booking_id: str) -> Record:
    """Read a booking: flights and their airports, segments, stays, rentals, payments, refunds."""
    booking = desk.get("bookings", booking_id)
    flights = booking["flights"] = _flights_of(desk, booking_id)
    codes = dict.fromkeys(flight[end] for flight in flights for end in ("origin", "destination"))
    booking["airports"] = [desk.get("airports", code) for code in codes]
    for table in ("segments", "stays", "rentals", "payments", "refunds"):
        booking[table] = desk.find(table, booking_id=booking_id)
    for stay in booking["stays"]:
        stay["hotel"] = desk.get("hotels", stay["hotel_id"])
    return booking


@reads
def get_booking_history(desk: Desk, booking_id: str) -> Record:
    """Read a booking's past: changes, schedules, goodwill, hotels' reports, supplier requests."""
    events = desk.find("history", booking_id=desk.get("bookings", booking_id)["id"])
    stays = desk.find("stays", booking_id=booking_id)
    return {
        "events": sorted(events, key=lambda event: event["day"]),
        "supplier_requests": [
            row for stay in stays for row in desk.find("supplier_requests", stay_id=stay["id"])
        ],
    }


@reads
def list_uploads(desk: Desk, booking_id: str) -> Record:
    """List what the customer has sent in for a booking: certificates, receipts, rivals' offers."""
    desk.get("bookings", booking_id)
    tables = ("certificates", "receipts", "rival_offers")
    return {table: desk.find(table, booking_id=booking_id) for table in tables}


@reads
def search_flights(desk: Desk, origin: str, destination: str, day: date) -> list[Record]:
    """List the flights between two airport ids that leave on a local date, with their fares."""
    ends = [desk.get("airports", code.strip().upper())["id"] for code in (origin, destination)]
    flights = desk.find("flights", origin=ends[0], destination=ends[1])
    return _timetable([row for row in flights if row["departs"].startswith(day.isoformat())])


@reads
def list_hotel_nights(desk: Desk, hotel_id: str) -> list[Record]:
    """List the nights that a hotel has on sale, with rates in its own currency."""
    nights = desk.find("hotel_nights", hotel_id=desk.get("hotels", hotel_id)["id"])
    return sorted(nights, key=lambda night: night["night_of"])


@reads
def list_exchange_rates(desk: Desk, currency: str) -> list[Record]:
    """List the recent daily rates of a currency, such as EUR."""
    if rates := desk.find("exchange_rates", currency=currency.strip()):
        return sorted(rates, key=lambda rate: rate["day"])
    raise Refusal(f"there are no rates for {currency!r}.")


@reads
def list_credits(desk: Desk, customer_id: str) -> list[Record]:
    """List the credits of all travellers on an account, expired ones too, with their balances."""
    travellers = desk.find("travellers", customer_id=desk.get("customers", customer_id)["id"])
    return [
        credit | {"balance": balance(desk, credit)}
        for traveller in travellers
        for credit in desk.find("credits", traveller_id=traveller["id"])
    ]


def balance(desk: Desk, credit: Record) -> Decimal:
    spent = desk.find("payments", source_id=credit["id"])
    return Decimal(credit["amount"]) - sum(Decimal(payment["amount"]) for payment in spent)


def _flights_of(desk: Desk, booking_id: str) -> list[Record]:
    ids = dict.fromkeys(row["flight_id"] for row in desk.find("segments", booking_id=booking_id))
    return _timetable([desk.get("flights", flight_id) for flight_id in ids])


def _timetable(flights: list[Record]) -> list[Record]:
    """Only the airline knows that a flight is oversold, and it says so when asked for a seat."""
    return [
        {name: value for name, value in flight.items() if name != "oversold" and value is not None}
        for flight in sorted(flights, key=lambda flight: flight["departs"])
    ]
