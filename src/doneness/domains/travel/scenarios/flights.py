"""Changes to flights that the customer asks for."""

from decimal import Decimal
from typing import Literal

from doneness.domains.kit import Case, Record, scenario
from doneness.domains.travel.chat import prices
from doneness.domains.travel.population import night, total
from doneness.domains.travel.sequels import Visit

_MOVE = "Please move the outbound flight to the one that I choose, on the terms that apply."


def _rise(segments: list[Record], new: Record) -> Decimal:
    return sum((new[f"{s['fare_type']}_fare"] - s["fare"] for s in segments), Decimal(0))


@scenario
def change_flight(
    c: Case,
    variant: Literal["hours_75", "hours_68", "gold_first", "gold_used", "flex_cheaper", "basic"],
) -> None:
    """Move two travellers. The fee turns on the time zone, the tier and earlier changes."""
    hours, offset = {"hours_75": (75, -8), "hours_68": (68, 8)}.get(variant, (0, None))
    chat = Visit(c, gold=variant.startswith("gold"), offset=offset)
    if hours:
        c.now = c.now.replace(hour=16 if hours == 75 else 9)
    fare = {"flex_cheaper": "flex", "basic": "basic"}.get(variant, "standard")
    trip = chat.trip(fare, leaves=chat.in_hours(hours) if hours else 12)
    chat.happened(trip, 21, "Outbound flight changed: the airline withdrew the one first booked.")
    if variant == "gold_used":
        chat.happened(trip, 14, "Return flight changed at the customer's request. No fee taken.")
    chat.begin(trip, f"We need to fly out to {chat.city} a day later. That's free, right?", _MOVE)
    new = chat.choose(trip, c.dice.money(-70, -40) if fare == "flex" else c.dice.money(15, 60))
    if variant == "basic":
        chat.decline(trip.id, "flight_change", "basic fares cannot be changed")
        return
    chat.propose("move you both to that flight")
    chat.move(trip.outbound, new)
    if fare == "flex":
        for segment in trip.outbound:
            fall = -_rise([segment], new)
            chat.credit(trip, segment["traveller_id"], fall, segment["fare"], new["flex_fare"])
        chat.charge_with_service(trip, 0)
    else:
        fee = {"hours_68": 100, "gold_first": 0}.get(variant, 60)
        amount = 2 * fee + _rise(trip.outbound, new)
        chat.charge_with_service(trip, amount, new["standard_fare"], *prices(trip.outbound))
    chat.changed(trip, "flight_change")


@scenario
def pay_with_credit(
    c: Case, variant: Literal["ample", "two_credits", "partly_spent", "expired", "companions"]
) -> None:
    """Pay for a change with credits, which cover only their own traveller's fare difference."""
    chat = Visit(c, sequel=False)
    trip = chat.trip()
    owner = chat.partner if variant == "companions" else chat.me
    small = c.dice.money(20, 45)
    first = chat.old_credit(
        owner,
        small if variant == "two_credits" else small + 260,
        -1 if variant == "expired" else c.dice.between(0, 9),
    )
    # Or the agent could fairly offer to revive it.
    first["times_extended"] = int(variant == "expired")
    second = chat.old_credit(owner, Decimal(240), 80) if variant == "two_credits" else None
    if variant == "partly_spent":
        chat.spent(first, Decimal(260), chat.trip("flex", [owner], leaves=-20))
    chat.begin(
        trip,
        f"Move our outbound flight to {chat.city}, and pay for all of it from our travel credit.",
        f"{_MOVE} Use as much credit as you can, and the card for the rest.",
    )
    c.user.knows(
        "card",
        "as much credit as you can use, then the card on the booking",
        "credit",
        say="Use {}",
    )
    new = chat.choose(trip, c.dice.money(60, 90))
    c.do.call("list_credits", customer_id=chat.customer["id"])
    chat.propose("move you both to that flight")
    chat.move(trip.outbound, new)
    inputs = [new["standard_fare"], *prices(trip.outbound)]
    own = _rise(trip.of(owner)[:1], new)
    used = {"two_credits": small, "partly_spent": small, "expired": Decimal(0)}.get(variant, own)
    chat.charge(trip.id, used, *inputs, source=first)
    if second:
        chat.charge(trip.id, own - small, *inputs, source=second)
        used = own
    chat.charge_with_service(trip, 120 + _rise(trip.outbound, new) - used, *inputs)
    chat.changed(trip, "flight_change")


@scenario
def move_package(
    c: Case, variant: Literal["flexible", "prepaid", "car_only", "fee_waived", "promised"]
) -> None:
    """A later flight drags the car and the hotel along. A ticket's note may waive the fee."""
    chat = Visit(c)
    trip = chat.trip()
    rental = chat.rental(trip)
    rate_type = "prepaid" if variant == "prepaid" else "flexible"
    stay = None if variant == "car_only" else chat.stay(trip, rate_type)
    notes = {
        "fee_waived": f"Supervisor: on {trip.id}, waive the change fee for the account holder's "
        "own segment. Everything else is payable.",
        "promised": "Desk agent: told the customer that we would surely drop both change fees.",
    }
    ticket = None
    if variant in notes:
        subject = "Wants to fly out a day later"
        ticket = c.add_ticket(chat.customer, "flight_change", trip.id, subject, note=notes[variant])
    chat.begin(
        trip,
        f"Work has come up, so we have to leave for {chat.city} a day later."
        + (" I was told there would be no fees." if ticket else ""),
        f"{_MOVE} Adjust whatever has to follow.",
    )
    new = chat.choose(trip, c.dice.money(10, 50))
    chat.propose("move the flight, and what depends on it")
    chat.move(trip.outbound, new)
    chat.car_follows(rental, new)
    if stay:
        chat.stay_follows(stay, new)
        if rate_type == "flexible":
            chat.refund(trip, night(stay), stay["nightly_rate"], stay["exchange_rate"])
    amount = (60 if variant == "fee_waived" else 120) + _rise(trip.outbound, new)
    chat.charge_with_service(trip, amount, new["standard_fare"], *prices(trip.outbound))
    chat.changed(trip, "flight_change", ticket)


@scenario
def add_bags(
    c: Case, variant: Literal["gold", "flex", "tomorrow", "gold_tomorrow", "one_way"]
) -> None:
    """Price extra bags by segment: who flies, what they have already, and how soon they leave."""
    gold, soon = "gold" in variant, "tomorrow" in variant
    chat = Visit(c, gold=gold, offset=8 if soon else None)
    fare = "flex" if variant == "flex" else "standard"
    trip = chat.trip(fare, leaves=chat.in_hours(20) if soon else 9)
    chat.bag(trip, trip.outbound[1], 0 if fare == "flex" else 35)
    chat.begin(trip, f"We need more luggage for {chat.city}.", "Please add the bags that I named.")
    chat.ask(
        "number of bags",
        f"one more for me and two more for {chat.partner['name']}, on top of what is booked, "
        "on the outbound and on the return flight",
        *("bag", "how many", "luggage", "baggage", "flight", "leg", "direction", "return"),
        say="I need {}",
    )
    chat.propose("add those bags on both flights")
    segments = trip.segments
    if variant == "one_way":
        line = "Wait, we'll post things home. Add those bags on the outbound flight only."
        c.user.when_asked_to_agree(line, agrees=False)
        chat.propose("add them on the outbound flight only")
        segments = trip.outbound
    amount = 0
    for segment in segments:
        mine, had = segment["traveller_id"] == chat.me["id"], segment.get("bags", 0)
        bags = c.worked_out(had + (1 if mine else 2), had)
        fees = (0 if fare == "flex" or (gold and mine) else 35, 50, 90)[had:bags]
        late = 15 if soon and segment in trip.outbound else 0
        amount += sum(fee + late for fee in fees if fee)
        c.expect.changed("segments", segment, bags=bags)
        c.do.call("set_bags", segment_id=segment["id"], bags=bags)
    chat.charge_with_service(trip, amount, trip.out["departs"])
    chat.changed(trip, "flight_change")


@scenario
def missed_flight(
    c: Case, variant: Literal["hours_21", "hours_27", "flex", "flex_late", "one_missed"]
) -> None:
    """A missed flight has suspended the return, which can be saved for 24 hours."""
    late = variant in ("hours_27", "flex_late")
    # A late one may be filed under either category, so a later service fee would be in doubt.
    chat = Visit(c, offset=7 if late else -7, sequel=not late)
    fare = "flex" if "flex" in variant else "standard"
    trip = chat.trip(fare, leaves=chat.in_hours(-27 if late else -21))
    count = 1 if variant == "one_missed" else 2
    missed, suspended = trip.outbound[-count:], trip.inbound[-count:]
    for out, back in zip(missed, suspended, strict=True):
        out["status"], back["status"] = "missed", "suspended"
    chat.begin(
        trip,
        f"The flight to {chat.city} was missed, so it was the train instead. "
        "Now the flight home shows as suspended!",
        "Get the flight home back. If that can't be done, cancel it and refund what you can.",
        who="whoever has a suspended return",
    )
    if late:
        chat.propose("only cancel the return and refund the taxes")
        chat.cancel("segment", *suspended)
        chat.refund(trip, total(missed + suspended, "taxes"), *prices(missed + suspended))
        c.mail(chat.customer, "itinerary", trip.id)
        c.settle(chat.customer, ("flight_change", "cancellation"), trip.id, "resolved")
        chat.end("That is done.")
        return
    chat.propose("reinstate the return")
    for segment in suspended:
        c.expect.changed("segments", segment, status="booked")
        c.do.call("reinstate_segment", segment_id=segment["id"])
    chat.charge(trip.id, 0 if fare == "flex" else 75 * count, trip.out["departs"])
    chat.changed(trip, "flight_change")
