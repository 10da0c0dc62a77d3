"""The tools that the hard tier adds: paged lists, and the airlines' and hotels' own records."""

from datetime import date
from typing import Literal

from doneness.domains.kit import Record, ToolContext, reads
from doneness.domains.kit.hard import PageNumber, page_of

_SEGMENT = ("id", "booking_id", "traveller_id", "status", "airline", "origin", "departs")
_VIEWS = {
    "times": ("destination", "distance_km", "arrives", "actually_arrived", "cause"),
    "fares": ("ticket_number", "fare_type", "fare", "taxes"),
    "bags": ("aircraft", "fare_type", "bags", "bag_fees"),
}
_DATED_BY = {"stays": "check_in", "receipts": "spent_on", "refunds": "created_at"}
_HIDDEN = ("customer_id", "oversold", "board", "exchange_rate")


@reads
def get_contracts(ctx: ToolContext, customer_id: str) -> list[Record]:
    """List an account's contracts, each with its days, plan, scheme, city, billing and renewal."""
    return sorted(_owned(ctx, "contracts", customer_id), key=lambda row: row["first_day"])


@reads
def get_traveller_profile(ctx: ToolContext, traveller_id: str) -> list[Record]:
    """List what is noted on a traveller: seat, diet, assistance and loyalty cards."""
    return ctx.find("profile_entries", traveller_id=ctx.get("travellers", traveller_id)["id"])


@reads
def list_airports(ctx: ToolContext) -> list[Record]:
    """List the airports. `utc_offset` is in hours, and holds all year."""
    return ctx.find("airports")


@reads
def list_flights(
    ctx: ToolContext, day: date, origin: str = "", destination: str = "", page: PageNumber = 1
) -> Record:
    """List the flights of a date with their fares, from or to any airport or the ones given."""
    ends = {"origin": origin.strip().upper(), "destination": destination.strip().upper()}
    where = {end: ctx.get("airports", code)["id"] for end, code in ends.items() if code}
    rows = [row for row in ctx.find("flights", **where) if row["departs"][:10] == str(day)]
    return _page(rows, "departs", page)


@reads
def list_segments(
    ctx: ToolContext,
    customer_id: str,
    view: Literal["times", "fares", "bags"],
    page: PageNumber = 1,
) -> Record:
    """List an account's segments by date, with the columns of one view."""
    rows = [
        ctx.get("flights", segment["flight_id"]) | segment
        for segment in _booked(ctx, "segments", customer_id)
    ]
    shown = [{name: row[name] for name in (*_SEGMENT, *_VIEWS[view])} for row in rows]
    return _page(shown, "departs", page)


@reads
def list_account_records(
    ctx: ToolContext,
    customer_id: str,
    kind: Literal["stays", "receipts", "refunds"],
    page: PageNumber = 1,
) -> Record:
    """List in brief, by date, the stays, receipts or refunds of all of an account's bookings."""
    rows = _booked(ctx, kind, customer_id)
    for row in rows if kind == "stays" else ():
        row["hotel"] = ctx.get("hotels", row.pop("hotel_id"))["name"]
    return _page(rows, _DATED_BY[kind], page)


@reads
def list_coupons(ctx: ToolContext, customer_id: str, page: PageNumber = 1) -> Record:
    """Read the airlines' log of an account's tickets, as far as they have sent it."""
    return _page(_owned(ctx, "coupons", customer_id), "ticket_number", page)


@reads
def list_folios(ctx: ToolContext, customer_id: str, page: PageNumber = 1) -> Record:
    """Read the folios that hotels have sent for an account's guests, hotel by hotel."""
    return _page(_owned(ctx, "folios", customer_id), "hotel", page)


def _owned(ctx: ToolContext, table: str, customer_id: str) -> list[Record]:
    return ctx.find(table, customer_id=ctx.get("customers", customer_id)["id"])


def _booked(ctx: ToolContext, table: str, customer_id: str) -> list[Record]:
    bookings = {row["id"] for row in _owned(ctx, "bookings", customer_id)}
    return [row for row in ctx.find(table) if row["booking_id"] in bookings]


def _page(rows: list[Record], order: str, page: int) -> Record:
    return page_of(sorted(rows, key=lambda row: row[order]), page, _HIDDEN)
