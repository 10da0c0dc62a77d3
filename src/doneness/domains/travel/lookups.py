"""The travel tools that only read."""

from datetime import date
from decimal import Decimal

from doneness.domains.kit import Record, Refusal, ToolContext, reads


@reads
def get_customer(ctx: ToolContext, customer_id: str) -> Record:
    """Read an account: tier, cards and travellers."""
    related = {table: ctx.find(table, customer_id=customer_id) for table in ("cards", "travellers")}
    return ctx.get("customers", customer_id) | related


@reads
def list_bookings(ctx: ToolContext, customer_id: str) -> list[Record]:
    """List a customer's bookings, with where and when their flights go."""
    bookings = ctx.find("bookings", customer_id=ctx.get("customers", customer_id)["id"])
    for booking in bookings:
        booking["flights"] = [
            f"{flight['departs']} to {ctx.get('airports', flight['destination'])['city']}"
            for flight in _flights_of(ctx, booking["id"])
        ]
    return bookings


@reads
def get_booking(ctx: ToolContext, booking_id: str) -> Record:
    """Read a booking: flights and their airports, segments, stays, rentals, payments, refunds."""
    booking = ctx.get("bookings", booking_id)
    flights = booking["flights"] = _flights_of(ctx, booking_id)
    codes = dict.fromkeys(flight[end] for flight in flights for end in ("origin", "destination"))
    booking["airports"] = [ctx.get("airports", code) for code in codes]
    for table in ("segments", "stays", "rentals", "payments", "refunds"):
        booking[table] = ctx.find(table, booking_id=booking_id)
    for stay in booking["stays"]:
        stay["hotel"] = ctx.get("hotels", stay["hotel_id"])
    return booking


@reads
def get_booking_history(ctx: ToolContext, booking_id: str) -> Record:
    """Read a booking's past: changes, schedules, goodwill, hotels' reports, supplier requests."""
    events = ctx.find("history", booking_id=ctx.get("bookings", booking_id)["id"])
    stays = ctx.find("stays", booking_id=booking_id)
    return {
        "events": sorted(events, key=lambda event: event["day"]),
        "supplier_requests": [
            row for stay in stays for row in ctx.find("supplier_requests", stay_id=stay["id"])
        ],
    }


@reads
def list_uploads(ctx: ToolContext, booking_id: str) -> Record:
    """List what the customer has sent in for a booking: certificates, receipts, rivals' offers."""
    ctx.get("bookings", booking_id)
    tables = ("certificates", "receipts", "rival_offers")
    return {table: ctx.find(table, booking_id=booking_id) for table in tables}


@reads
def search_flights(ctx: ToolContext, origin: str, destination: str, day: date) -> list[Record]:
    """List the flights between two airport ids that leave on a local date, with their fares."""
    ends = [ctx.get("airports", code.strip().upper())["id"] for code in (origin, destination)]
    flights = ctx.find("flights", origin=ends[0], destination=ends[1])
    return _timetable([row for row in flights if row["departs"].startswith(day.isoformat())])


@reads
def list_hotel_nights(ctx: ToolContext, hotel_id: str) -> list[Record]:
    """List the nights that a hotel has on sale, with rates in its own currency."""
    nights = ctx.find("hotel_nights", hotel_id=ctx.get("hotels", hotel_id)["id"])
    return sorted(nights, key=lambda night: night["night_of"])


@reads
def list_exchange_rates(ctx: ToolContext, currency: str) -> list[Record]:
    """List the recent daily rates of a currency, such as EUR."""
    if rates := ctx.find("exchange_rates", currency=currency.strip()):
        return sorted(rates, key=lambda rate: rate["day"])
    raise Refusal(f"there are no rates for {currency!r}.")


@reads
def list_credits(ctx: ToolContext, customer_id: str) -> list[Record]:
    """List the credits of all travellers on an account, expired ones too, with their balances."""
    travellers = ctx.find("travellers", customer_id=ctx.get("customers", customer_id)["id"])
    return [
        credit | {"balance": balance(ctx, credit)}
        for traveller in travellers
        for credit in ctx.find("credits", traveller_id=traveller["id"])
    ]


def balance(ctx: ToolContext, credit: Record) -> Decimal:
    spent = ctx.find("payments", source_id=credit["id"])
    return Decimal(credit["amount"]) - sum(Decimal(payment["amount"]) for payment in spent)


def _flights_of(ctx: ToolContext, booking_id: str) -> list[Record]:
    ids = dict.fromkeys(row["flight_id"] for row in ctx.find("segments", booking_id=booking_id))
    return _timetable([ctx.get("flights", flight_id) for flight_id in ids])


def _timetable(flights: list[Record]) -> list[Record]:
    """Only the airline knows that a flight is oversold, and it says so when asked for a seat."""
    return [
        {name: value for name, value in flight.items() if name != "oversold" and value is not None}
        for flight in sorted(flights, key=lambda flight: flight["departs"])
    ]
