"""The travel tools that change something."""

from datetime import date
from decimal import Decimal
from typing import Annotated, Any, Literal

from pydantic import Field, NaiveDatetime, WithJsonSchema

from doneness.domains.kit import Money, Prose, Record, Refusal, ToolContext, positive, writes
from doneness.domains.travel.lookups import balance

LocalTime = Annotated[
    NaiveDatetime, WithJsonSchema({"type": "string", "description": "Local: YYYY-MM-DD HH:MM"})
]


@writes
def move_segment(ctx: ToolContext, segment_id: str, flight_id: str) -> Record:
    """Put one segment on another flight. Moves no money, and leaves the segment's fare as it is."""
    flight = ctx.get("flights", flight_id)
    if flight["status"] != "scheduled" or not flight["seats_left"]:
        raise Refusal("this flight has no seats on sale.")
    if flight["oversold"]:
        raise Refusal("the airline refuses: this flight is oversold and can take nobody.")
    return _change(ctx, "segments", segment_id, flight_id=flight_id)


@writes
def cancel_segment(ctx: ToolContext, segment_id: str) -> Record:
    """Cancel one traveller's seat on one flight. Cannot be undone. Moves no money."""
    return _change(ctx, "segments", segment_id, status="cancelled")


@writes
def reinstate_segment(ctx: ToolContext, segment_id: str) -> Record:
    """Make a suspended segment valid again. Moves no money."""
    if ctx.get("segments", segment_id)["status"] != "suspended":
        raise Refusal("this segment is not suspended.")
    return ctx.update("segments", segment_id, status="booked")


@writes
def set_bags(ctx: ToolContext, segment_id: str, bags: Annotated[int, Field(ge=0, le=9)]) -> Record:
    """Set the total number of bags on a segment. Moves no money."""
    return _change(ctx, "segments", segment_id, bags=bags)


@writes
def reissue_segment(ctx: ToolContext, segment_id: str) -> Record:
    """Send the airline the name and passport that are now on the traveller's record."""
    traveller = ctx.get("travellers", ctx.get("segments", segment_id)["traveller_id"])
    values = {"issued_to": traveller["name"], "issued_passport": traveller["passport_number"]}
    return _change(ctx, "segments", segment_id, **values)


@writes
def set_traveller_name(ctx: ToolContext, traveller_id: str, name: str) -> Record:
    """Change the full name on a traveller's record. Segments are not changed."""
    if len(name.split()) < 2:
        raise Refusal("give the first name and the surname.")
    return ctx.update("travellers", traveller_id, name=" ".join(name.split()).title())


@writes
def set_passport(ctx: ToolContext, traveller_id: str, number: str, expires_on: date) -> Record:
    """Replace the passport on a traveller's record. Segments are not changed."""
    if not (number := number.strip().upper()).isalnum():
        raise Refusal("a passport number holds only letters and digits.")
    return ctx.update(
        "travellers", traveller_id, passport_number=number, passport_expires=expires_on
    )


@writes
def set_stay_dates(ctx: ToolContext, stay_id: str, check_in: date, check_out: date) -> Record:
    """Change the dates of a stay. Moves no money."""
    if check_out <= check_in:
        raise Refusal("check-out must be after check-in.")
    hotel_id = ctx.get("stays", stay_id)["hotel_id"]
    for night in ctx.find("hotel_nights", hotel_id=hotel_id, rooms_left=0):
        if check_in <= date.fromisoformat(night["night_of"]) < check_out:
            raise Refusal(f"the hotel has no room on the night of {night['night_of']}.")
    return _change(ctx, "stays", stay_id, check_in=check_in, check_out=check_out)


@writes
def cancel_stay(ctx: ToolContext, stay_id: str) -> Record:
    """Cancel a hotel stay. Cannot be undone. Moves no money."""
    return _change(ctx, "stays", stay_id, status="cancelled")


@writes
def ask_supplier(ctx: ToolContext, stay_id: str, kind: Literal["waiver", "report"]) -> Record:
    """Ask a hotel to waive its cancellation terms, or to report on a complaint. It takes days."""
    return ctx.insert(
        "supplier_requests", "REQ", stay_id=ctx.get("stays", stay_id)["id"], kind=kind
    )


@writes
def set_rental_times(
    ctx: ToolContext, rental_id: str, pick_up: LocalTime, drop_off: LocalTime
) -> Record:
    """Change when a car is picked up and dropped off. Moves no money."""
    if drop_off <= pick_up:
        raise Refusal("the drop-off must be after the pick-up.")
    start, end = (moment.isoformat(" ", "minutes") for moment in (pick_up, drop_off))
    return _change(ctx, "rentals", rental_id, pick_up=start, drop_off=end)


@writes
def set_rental_driver(ctx: ToolContext, rental_id: str, traveller_id: str) -> Record:
    """Name another driver for a car. Moves no money."""
    return _change(ctx, "rentals", rental_id, driver_id=ctx.get("travellers", traveller_id)["id"])


@writes
def cancel_rental(ctx: ToolContext, rental_id: str) -> Record:
    """Cancel a car. Cannot be undone. Moves no money."""
    return _change(ctx, "rentals", rental_id, status="cancelled")


@writes
def mark_receipt(
    ctx: ToolContext, receipt_id: str, status: Literal["accepted", "rejected"]
) -> Record:
    """Record the decision on a receipt. Moves no money."""
    return ctx.update("receipts", receipt_id, status=status)


@writes
def charge(ctx: ToolContext, booking_id: str, source_id: str, amount: Money) -> Record:
    """Take dollars for a booking from a card or a credit, given by its id. Cannot be undone."""
    if not source_id.startswith("CRD-"):
        _open_card(ctx, source_id)
    elif amount > balance(ctx, ctx.get("credits", source_id)):
        raise Refusal("the credit's balance is too low.")
    return _book(ctx, "payments", "PAY", booking_id, amount, source_id=source_id)


@writes
def issue_refund(
    ctx: ToolContext, booking_id: str, card_id: str, amount: Money, description: Prose
) -> Record:
    """Send dollars to a card. Cannot be undone."""
    _open_card(ctx, card_id)
    return _book(ctx, "refunds", "RF", booking_id, amount, card_id=card_id, description=description)


@writes
def issue_credit(
    ctx: ToolContext, booking_id: str, traveller_id: str, amount: Money, expires_on: date
) -> Record:
    """Give a traveller a credit in dollars that arises from a booking. Cannot be undone."""
    ctx.get("travellers", traveller_id)
    values = {"traveller_id": traveller_id, "expires_on": expires_on}
    return _book(ctx, "credits", "CRD", booking_id, amount, **values)


@writes
def extend_credit(ctx: ToolContext, credit_id: str, expires_on: date) -> Record:
    """Give a credit a later expiry date. Moves no money."""
    credit = ctx.get("credits", credit_id)
    if expires_on.isoformat() <= credit["expires_on"]:
        raise Refusal(f"the credit already runs until {credit['expires_on']}.")
    times = credit["times_extended"] + 1
    return ctx.update("credits", credit_id, expires_on=expires_on, times_extended=times)


def _change(ctx: ToolContext, table: str, row_id: str, /, **values: Any) -> Record:
    if (status := ctx.get(table, row_id)["status"]) not in ("booked", "suspended"):
        raise Refusal(f"{row_id} cannot be changed: its status is {status}.")
    return ctx.update(table, row_id, **values)


def _open_card(ctx: ToolContext, card_id: str) -> None:
    if ctx.get("cards", card_id)["status"] != "open":
        raise Refusal("this card is closed.")


def _book(
    ctx: ToolContext, table: str, prefix: str, booking_id: str, amount: Decimal, **values: Any
) -> Record:
    positive(amount)
    ctx.get("bookings", booking_id)
    return ctx.insert(table, prefix, booking_id=booking_id, amount=amount, **values)
