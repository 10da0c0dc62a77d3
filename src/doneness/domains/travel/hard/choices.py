"""Scenarios with a best option under constraints, or with people who compete for one stock."""

from collections import Counter
from collections.abc import Sequence
from decimal import Decimal
from itertools import product
from typing import TypeAlias

from doneness.domains.kit import Record, cents, scenario
from doneness.domains.kit.hard import HardCase, Lever
from doneness.domains.travel.hard.chat import Desk
from doneness.domains.travel.hard.population import AWAY, HOME, minutes_between
from doneness.domains.travel.population import days_on, later, total, turns

_Offer: TypeAlias = tuple[Decimal, str, str, Decimal]
"""A way to pay a trip: the card's part, a credit's expiry date and id, and that credit's part."""


@scenario
def cheapest_connection(c: HardCase, variant: Lever) -> None:
    """Move a two-flight journey to the cheapest valid connection among 170 flights."""
    desk, dice = Desk(c), c.dice
    who, airlines, day = dice.pick(desk.staff[1:]), desk.options("airline"), c.day(18)
    (goal, *hubs), deadline = dice.sample(AWAY, 7), desk.time(day, 21, 22)
    usual = desk.airlines_but("Merlin Jet", "Skua Airlines")
    desk.airports[hubs[3]]["passport_days"] = 180
    who["passport_expires"] = days_on(day, dice.between(120, 170))
    least, recheck = int(desk.figure("least_minutes")), int(desk.figure("recheck_minutes"))

    def journey(hub: str, on: str, gap: int, *carriers: str) -> list[Record]:
        first = desk.flight(HOME, hub, desk.time(on, 6, 8), carriers[0])
        return [first, desk.flight(hub, goal, later(first["arrives"], minutes=gap), carriers[-1])]

    one, other = dice.sample(usual, 2)
    booking, old = desk.booking(), journey(hubs[0], c.day(15), 170, one, other)
    for flight in old:
        flight.update(basic_fare=cents(95), standard_fare=cents(165), flex_fare=cents(285))
    segments = [desk.segment(booking, who, flight, "standard") for flight in old]
    desk.codeshare(dice.pick(old))
    desk.drop_price(dice.pick(segments))
    for segment, flight in zip(segments, old, strict=True):
        desk.coupon(segment, "open")
        segment.update(bags=1, bag_fees=desk.airlines_figure("first_bag", flight))
    desk.pay(booking, total(segments, "bag_fees"))
    planted = [
        journey(hubs[0], day, least + recheck + dice.pick((0, 5, 20)), one, other),
        journey(hubs[1], day, least + 15, "Merlin Jet"),
        journey(hubs[2], day, least + recheck - 5, other, one),
        journey(hubs[3], day, least + 20, one),
        journey(hubs[4], day, least - 5, other),
        journey(hubs[5], day, least + 10, "Skua Airlines"),
    ]
    planted[5][1]["seats_left"] = 1
    pairs: list[tuple[Record, Record]] = []
    for hub, legs in zip(hubs, planted, strict=True):
        sides = []
        for leg, ends in zip(legs, ((HOME, hub, 6, 15), (hub, goal, 9, 20)), strict=True):
            _price(leg, dice.money(225, 240) if legs is planted[0] else dice.money(200, 220))
            more = [
                desk.flight(*ends[:2], desk.time(day, *ends[2:]), dice.pick(airlines))
                for _ in range(13)
            ]
            for flight in more:
                flight["seats_left"] = dice.between(0, 9)
            sides.append([leg, *more])
        pairs += [
            (a, b)
            for a, b in product(*sides)
            if a["arrives"] < b["departs"] and b["arrives"] <= deadline
        ]

    def valid() -> list[tuple[Record, Record]]:
        shortest, longest = desk.figure("least_minutes"), desk.figure("most_minutes")
        extra = desk.figure("recheck_minutes") * c.heeds("recheck")
        return [
            (a, b)
            for a, b in pairs
            if shortest + extra * (a["airline"] != b["airline"])
            <= minutes_between(a["arrives"], b["departs"])
            <= longest
            and all(desk.seats(leg) and desk.passport_lasts(who, leg) for leg in (a, b))
            and not ("Merlin Jet" in (a["airline"], b["airline"]) and c.heeds("batteries"))
        ]

    def fares(pair: tuple[Record, Record]) -> Decimal:
        return total(list(pair), "standard_fare")

    best, fixed = (planted[0][0], planted[0][1]), [leg["id"] for legs in planted for leg in legs]
    c.require(best in (allowed := valid()))
    for pair in allowed:
        if pair != best and (short := fares(best) + 8 - fares(pair)) > 0:
            leg = pair[pair[0]["id"] in fixed]
            _price(leg, leg["standard_fare"] + short + dice.money(0, 25))

    def work() -> tuple[tuple[Record, Record], Decimal]:
        pair = min(valid(), key=fares, default=best)
        fees = sum(desk.airlines_figure("change_fee", flight, today=True) for flight in old)
        return pair, fees + fares(pair) - sum(map(desk.price, segments))

    traps = ("batteries", "recheck", "passports", "last_seat")
    pair, cost = c.solve(work, variant, *traps, "codeshares", "price_drops")
    city = desk.airports[goal]["city"]
    desk.knows_scope(f"booking {booking['id']}")
    desk.answers("batteries", "the drone's spare batteries have to go along")
    c.user.answers(("passport",), "The passport on file is the only one")
    desk.begin(
        f"{who['name']} is taking our survey drone and its spare batteries to {city}, on booking "
        f"{booking['id']}, and the job has slipped. Please move both flights to {day}, through "
        f"any airport, landing by {deadline[11:]} local time that day, as cheaply as you can.",
        "Move both flights to the cheapest connection that works, with the same luggage.",
    )
    desk.propose(f"move the journey to {pair[0]['id']} and {pair[1]['id']}, and charge ${cost}")
    for segment, flight in zip(segments, pair, strict=True):
        desk.move(segment, flight, ("connections", *traps))
    desk.charge(booking, cost, "changes", "codeshares", "price_drops")
    desk.end("Both flights are moved.")


def _price(flight: Record, fare: Decimal) -> None:
    flight.update(basic_fare=fare - 70, standard_fare=fare, flex_fare=fare + 120)


@scenario
def stranded_party(c: HardCase, variant: Lever) -> None:
    """Share out the few seats on later flights among a party whose flight was cancelled."""
    desk, dice = Desk(c, "virtual"), c.dice
    own, *others = dice.sample(desk.airlines_but("Merlin Jet", "Skua Airlines"), 5)
    goal, booking, party = dice.pick(AWAY), desk.booking(), dice.sample(desk.staff[1:], 7)
    old = desk.flight(HOME, goal, desk.time(c.day(1), 15, 16), own)
    old.update(status="cancelled", cause="technical", seats_left=0, aircraft="Gannet 800")
    kinds = ("flex", "flex", "standard", "standard", "standard", "basic", "basic")
    segments = [desk.segment(booking, p, old, kind) for p, kind in zip(party, kinds, strict=True)]
    c.require(len({segment["fare"] for segment in segments}) == len(party))
    segments.sort(key=lambda segment: -segment["fare"])
    seated, minor = (party[n] for n in dice.sample(range(3), 2))
    desk.grant_plan()
    desk.profile(desk.second_entry(seated), "assistance", "wheelchair")
    minor["born"] = turns(18, c.day(), days_after=dice.between(20, 200))
    flights, arrives = [], desk.time(c.day(1), 22, 23)
    departs = later(old["departs"], minutes=minutes_between(old["arrives"], arrives))
    early = dice.sample((own, own, "Skua Airlines", *others[:2]), 5)
    for number in range(24):
        airline = early[number] if number < 5 else dice.pick([*others, "Skua Airlines"])
        flight = desk.flight(HOME, goal, departs, own if number in (13, 22) else airline)
        flight["seats_left"] = 1 if number < 5 else dice.pick((0, 1, 1, 2))
        if number < 4 and dice.chance(0.7):
            flight["aircraft"] = "Kestrel 170"
        flights.append(flight)
        departs = later(departs, minutes=5 * dice.between(6, 20))

    def may_take(segment: Record, flight: Record) -> bool:
        who, hour = segment["traveller_id"], int(flight["arrives"][11:13])
        steps = flight["aircraft"] == "Kestrel 170" and c.heeds("no_lift")
        if who == minor["id"] and c.heeds("minors"):
            if not desk.figure("morning_hour") <= hour < desk.figure("evening_hour"):
                return False
        elif who == seated["id"] and steps and c.heeds("same_person"):
            return False
        return bool(segment["fare_type"] != "basic" or flight["airline"] == own)

    def work() -> tuple[list[Record], Decimal, Record]:
        latest = later(old["departs"], hours=int(desk.figure("rebooking_hours")))
        left = Counter({n: desk.seats(f) for n, f in enumerate(flights) if f["departs"] <= latest})
        options = [[n for n in +left if may_take(one, flights[n])] for one in segments]
        chosen = [flights[n] for n in _first_seating(options, +left)]
        hours = sum(minutes_between(old["arrives"], flight["arrives"]) // 60 for flight in chosen)
        return chosen, cents(hours * desk.figure("hourly_pay")), desk.refund_card()

    traps = ("no_lift", "minors", "last_seat", "same_person", "granted_plans")
    chosen, pay, _ = c.solve(work, variant, *traps, "virtual_cards")
    c.require(chosen)
    desk.knows_scope(f"booking {booking['id']}")
    desk.begin(
        f"Tomorrow's flight on booking {booking['id']} has been cancelled, with seven of our "
        "people on it. Please rebook them all. They needn't travel together.",
        "Rebook all seven as your rules say.",
    )
    desk.propose("move them to " + ", ".join(flight["id"] for flight in chosen))
    for segment, flight in zip(segments, chosen, strict=True):
        desk.move(segment, flight, ("rebooking", *traps))
    desk.refund(booking, pay, "waiting", "rebooking", "granted_plans")
    desk.end(f"They are rebooked, and I have refunded ${pay} for the wait.")


def _first_seating(options: list[list[int]], left: Counter[int]) -> list[int]:
    """Each in turn takes the first option that leaves a seat for all others. Empty if none does."""

    def fits(rest: list[list[int]], free: Counter[int]) -> bool:
        return not rest or any(fits(rest[1:], free - Counter([n])) for n in rest[0] if free[n])

    chosen = []
    for place, own in enumerate(options, 1):
        rest = sorted(options[place:], key=len)
        taken = next((n for n in own if left[n] and fits(rest, left - Counter([n]))), None)
        if taken is None:
            return []
        chosen.append(taken)
        left = left - Counter([taken])
    return chosen


@scenario
def spend_credits(c: HardCase, variant: Lever) -> None:
    """Pay six bookings with the expiring credits that leave least for the card."""
    desk, dice = Desk(c), c.dice
    airlines = ["Corvid Air", "Corvid Express", dice.pick(desk.options("airline")[2:])]
    paired, staff = (airlines[0], dice.pick(airlines[1:])), dice.sample(desk.staff, 8)
    trips = []
    for number, days in enumerate(sorted(dice.sample(range(6, 45), 6))):
        flight = desk.flight(HOME, dice.pick(AWAY), desk.time(c.day(days)), paired[number % 2])
        booking = desk.booking()
        segment = desk.segment(booking, staff[number], flight, "flex", paid=False)
        trips.append((booking, segment, flight))
    private, credits = dice.between(1, 5), []
    desk.grant_plan()
    renamed = staff[dice.pick([number for number in range(6) if number != private])]
    earlier = desk.second_entry(renamed)
    for number, days in enumerate([-2, 75, *dice.sample(range(-1, 70), 22)]):
        who = staff[7] if number == 1 else dice.pick(staff)
        airline = paired[number] if number < 2 else dice.pick(airlines)
        if number == 2:
            who, airline = renamed, paired[staff.index(renamed) % 2]
        who = earlier if who is renamed else who
        origin, segment, _ = desk.past_trip(300 - 3 * number, who, airline, "flex")
        segment["status"] = "cancelled"
        amount = segment["fare"] - (0 if number < 3 else dice.money(90, 230))
        values = {"traveller_id": who["id"], "airline": airline, "expires_on": c.day(days)}
        values["times_extended"] = int(number == 1 or (number > 1 and dice.chance(0.2)))
        credits.append(desk.on(origin["id"], "credits", "CRD", amount=amount, **values))

    def offers(number: int) -> list[_Offer]:
        _, segment, flight = trips[number]
        price, fee = segment["fare"] + segment["taxes"], desk.figure("transfer_fee")
        most = cents(segment["fare"] * desk.figure("credit_share") / 100)
        graced = flight["airline"] == "Corvid Air" and c.heeds("grace")
        earliest = days_on(flight["departs"], -int(desk.figure("grace_days")) if graced else 0)
        found = [(price, "9999", "", cents(0))]
        own = [segment["traveller_id"]]
        own += [earlier["id"]] * (staff[number] is renamed and c.heeds("same_person"))
        for credit in () if number == private and c.heeds("private_trips") else credits:
            passed = credit["traveller_id"] not in own
            tied = passed and credit["times_extended"] and c.heeds("extended")
            if credit["airline"] == flight["airline"] and credit["expires_on"] >= earliest:
                part = min(credit["amount"], most)
                offer = (price - part + fee * passed, credit["expires_on"], credit["id"], part)
                found += [offer] * (not tied)
        return found

    def ways(first: int) -> list[tuple[Decimal, list[str], Sequence[_Offer]]]:
        """For the trips on one airline, best first."""
        return sorted(
            (sum((offer[0] for offer in way), cents(0)), [offer[1] for offer in way], way)
            for way in product(*map(offers, range(first, 6, 2)))
            if len(used := [offer[2] for offer in way if offer[2]]) == len(set(used))
        )

    for found in map(ways, (0, 1)):
        c.require(not any(0 < cost - found[0][0] < 2 for cost, _, _ in found))
    traps = ("grace", "extended", "private_trips", "same_person", "granted_plans")
    best = c.solve(lambda: [ways(first)[0][2] for first in (0, 1)], variant, *traps)
    plan = [best[number % 2][number // 2] for number in range(6)]
    listed = ", ".join(booking["id"] for booking, _, _ in trips)
    holiday = trips[private][0]["id"]
    desk.answers("private_trips", f"All are business trips except {holiday}, which is private")
    desk.knows_scope(listed)
    desk.begin(
        f"Six of our bookings are still unpaid: {listed}. Please pay them, using our credits so "
        "that as little as possible goes on the card. A few have expired, which is my own fault.",
        "Pay all six, with as little on the card as your rules allow.",
    )
    c.do.say("Are any of these trips private?")
    sums = ", ".join(f"${offer[0]}" for offer in plan)
    desk.propose(f"spend the credits, and charge the card ${sum(o[0] for o in plan)}: {sums}")
    for (booking, _, _), (rest, _, credit_id, part) in zip(trips, plan, strict=True):
        if credit_id:
            values = {"booking_id": booking["id"], "source_id": credit_id, "amount": part}
            desk.create("payments", "charge", ("spending", *traps), **values)
        desk.charge(booking, rest, "spending", *traps)
    desk.end("All six are paid.")
