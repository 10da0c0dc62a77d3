"""Flights that the airline moved, cancelled or delayed."""

from decimal import Decimal
from typing import Literal

from doneness.domains.kit import Case, Record, scenario
from doneness.domains.travel.chat import prices
from doneness.domains.travel.population import days_on, later, night, total
from doneness.domains.travel.sequels import Visit


def _delay(flight: Record, left: int, arrived: int, cause: str) -> None:
    flight["actually_departed"] = later(flight["departs"], minutes=left)
    flight["actually_arrived"] = later(flight["arrives"], minutes=arrived)
    flight["cause"] = cause


@scenario
def schedule_change(
    c: Case, variant: Literal["minutes_180", "minutes_170", "two_steps", "accepted", "and_back"]
) -> None:
    """A flight was retimed, perhaps twice. What counts is the shift from the last agreed time."""
    chat = Visit(c)
    trip = chat.trip(c.dice.pick(("basic", "standard")))
    for segment in trip.of(chat.partner):
        chat.bag(trip, segment)
    shifts = {"minutes_180": [180], "minutes_170": [170], "and_back": [-75, 200]}
    times = [later(trip.out["departs"], minutes=m) for m in shifts.get(variant, [205, 95])]
    times.append(trip.out["departs"])
    for step, old in enumerate(times[:-1]):
        event = f"Airline retimed {trip.out['id']} from {old} to {times[step + 1]}."
        chat.happened(trip, 20 - 17 * step, event)
    if variant == "accepted":
        chat.happened(trip, 18, f"Customer accepted the departure at {times[1]}.")
    chat.begin(
        trip,
        f"The airline has moved our flight to {chat.city} by hours. I want out, fully refunded.",
        "Cancel all the flights if I get a full refund for the new schedule. Otherwise keep them.",
    )
    c.user.knows("reason", "the new departure time does not suit us", say="{}")
    if variant not in ("minutes_180", "two_steps"):
        chat.decline(trip.id, "disruption", "the change is under 180 minutes")
        return
    chat.propose("cancel all segments for a full refund")
    chat.cancel("segment", *trip.segments)
    chat.refund(trip, total(trip.segments, "fare", "taxes", "bag_fees"), *prices(trip.segments))
    chat.changed(trip, "disruption")


@scenario
def cancelled_flight(
    c: Case, variant: Literal["same_day", "oversold", "next_day", "weather", "oversold_overnight"]
) -> None:
    """Rebook a party on the first flight to arrive that takes them all, and mend the rest."""
    chat = Visit(c)
    trip = chat.trip("basic", leaves=2)
    trip.out.update(status="cancelled", cause="weather" if variant == "weather" else "airline")
    rental, stay = chat.rental(trip), chat.stay(trip, "prepaid")
    overnight = variant in ("next_day", "weather", "oversold_overnight")
    today = trip.out["departs"][:10]
    day = days_on(today, int(overnight))
    chat.flight(f"{today} 06:15")
    chat.flight(f"{today} 10:30")["seats_left"] = 1
    chat.flight(f"{day} 12:20", minutes=400)
    new = chat.flight(f"{day} 14:05")
    chat.begin(
        trip,
        f"Our flight to {chat.city} has been cancelled! Please get us there.",
        "Put us together on whichever flight your rules give us, and adjust what has to follow.",
    )
    c.user.knows(
        "new flight",
        "whatever your rules give us",
        "flight",
        "option",
        "time",
        say="I want {}",
        identifies=True,
    )
    chat.search(trip.out)
    if overnight:
        chat.search(new)
    if "oversold" in variant:
        full = chat.flight(f"{today} 11:45")
        full["oversold"] = True
        chat.propose("move you to the flight at 11:45")
        c.do.refused("move_segment", segment_id=trip.outbound[0]["id"], flight_id=full["id"])
    chat.propose("move you to the flight at 14:05")
    chat.move(trip.outbound, new)
    chat.car_follows(rental, new)
    if overnight:
        chat.stay_follows(stay, new)
        chat.refund(trip, night(stay), stay["nightly_rate"], stay["exchange_rate"])
        if variant != "weather":
            for segment in trip.outbound:
                chat.credit(trip, segment["traveller_id"], 75)
    chat.changed(trip, "disruption")


@scenario
def delay_compensation(
    c: Case, variant: Literal["long", "caught_up", "made_good", "short_haul", "weather", "goodwill"]
) -> None:
    """Compensation goes by the delay on arrival, the distance, the cause and who really flew."""
    chat = Visit(c)
    if variant == "short_haul":
        chat.distance = 1500
    trip = chat.trip("standard", [chat.me, chat.partner, chat.traveller()], leaves=-14)
    left, arrived = {"caught_up": (255, 230), "made_good": (200, 175)}.get(variant, (235, 245))
    _delay(trip.out, left, arrived, "weather" if variant == "weather" else "airline")
    _delay(trip.back, 70, 65, "airline")
    flown = 3
    if variant in ("caught_up", "goodwill"):
        flown = 2
        trip.outbound[2]["status"] = trip.inbound[2]["status"] = "cancelled"
    given = c.dice.money(30, 70, "5") if variant in ("goodwill", "short_haul") else 0
    for flight, amount in ((trip.out, given), (trip.back, Decimal("20.00"))):
        if amount:
            chat.refunded(trip, Decimal(amount), "Goodwill", 6)
            chat.happened(trip, 6, f"Goodwill of ${amount} in all for the delay of {flight['id']}.")
    chat.begin(
        trip,
        f"Our flight out to {chat.city} two weeks ago was over four hours late. "
        "That's compensation for three people, please.",
        "I want the compensation that is due for the outbound flight. I have no expenses.",
    )
    if variant in ("made_good", "weather"):
        chat.decline(trip.id, "disruption", "this delay does not qualify")
        return
    each = {"short_haul": 150, "caught_up": 200}.get(variant, 300)
    chat.refund(trip, each * flown - given, trip.out["actually_arrived"], chat.distance)
    chat.close(trip, "disruption")


@scenario
def delay_expenses(
    c: Case, variant: Literal["under_limits", "meal_limit", "partly_used", "taxi_used", "too_short"]
) -> None:
    """Repay receipts in a foreign currency, up to limits that earlier claims have eaten into."""
    chat = Visit(c)
    trip = chat.trip(leaves=-9)
    left, arrived = (230, 250) if variant == "too_short" else (250, 235)
    _delay(trip.back, left, arrived, "weather")
    day = trip.back["departs"][:10]
    rate = chat.rates[day]

    def receipt(kind: str, amount: Decimal, currency: str, status: str = "submitted") -> Record:
        values = {"kind": kind, "amount": amount, "currency": currency, "status": status}
        return chat.on(trip, "receipts", "RCP", spent_on=day, **values)

    room = {"meal": Decimal(80), "taxi": Decimal(50), "souvenir": Decimal(0)}
    if variant in ("partly_used", "taxi_used"):
        kind, used = ("taxi", 50) if variant == "taxi_used" else ("meal", c.dice.between(52, 66))
        room[kind] -= receipt(kind, Decimal(used), "USD", "accepted")["amount"]
        chat.refunded(trip, Decimal(used), f"Expenses: {kind}", 2)
    meal = c.dice.money(115, 140) if variant == "meal_limit" else c.dice.money(42, 58)
    claims = [
        receipt("meal", meal, chat.currency),
        receipt("taxi", c.dice.money(22, 44), "USD"),
        receipt("souvenir", c.dice.money(9, 20), chat.currency),
    ]
    chat.begin(
        trip,
        f"We were stuck for hours flying home from {chat.city}. I've uploaded receipts to repay.",
        "Please repay as much of the receipts as you can.",
    )
    c.user.knows(
        "receipts", "all uploaded to the booking", "expense", "amount", say="The receipts are {}"
    )
    c.do.call("list_exchange_rates", currency=chat.currency)
    dues = [
        min(room[claim["kind"]], claim["amount"] * (1 if claim["currency"] == "USD" else rate))
        * (variant != "too_short")
        for claim in claims
    ]
    if any(dues):
        chat.refund(trip, sum(dues), meal, str(rate))
    for claim, due in zip(claims, dues, strict=True):
        status = "accepted" if due else "rejected"
        c.expect.changed("receipts", claim, status=status)
        c.do.call("mark_receipt", receipt_id=claim["id"], status=status)
    c.settle(chat.customer, "disruption", trip.id, "resolved" if any(dues) else "declined")
    chat.end("I have dealt with each receipt.")
