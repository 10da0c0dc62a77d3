"""Scenarios in which our records and a supplier's disagree."""

from collections import defaultdict
from decimal import Decimal

from doneness.domains.kit import Record, cents, scenario
from doneness.domains.kit.hard import HardCase, Lever, day_of
from doneness.domains.travel.hard.chat import Desk
from doneness.domains.travel.hard.population import AWAY, BRANDS, dates
from doneness.domains.travel.population import days_on

_ENDORSEMENTS = ("CORP", "CORP", "WEB", "TOUR", "NETFARE", "PUBFARE")
_LOGS = (
    *[("open",)] * 5,
    *[("exchanged", "open"), ("exchanged", "exchanged", "open"), ("exchanged", "used")],
    *[("exchanged", "exchanged", "used"), ("refunded",), ("used",)],
)
"""The statuses of a ticket and of those that replaced it."""
_SHIFTS = ((0, -1), (0, -2), (1, 0), (0, 1), (-1, 0), (1, 1))
"""By how many days a guest came and went later than booked."""


@scenario
def unused_tickets(c: HardCase, variant: Lever) -> None:
    """Recover unused tickets, where our segments and the airlines' log of coupons disagree."""
    desk, dice = Desk(c), c.dice
    desk.grant_plan()
    leaver, window = dice.pick(desk.staff[1:]), int(desk.figure("claim_days"))
    ages = [*dice.sample(range(14, window), 5), window, window + 1]
    ages += dice.sample([days for days in range(14, 290) if days not in ages], 133)
    unused = []
    for number, days in enumerate(ages):
        who, airline = dice.pick(desk.staff), dice.pick(desk.options("airline"))
        fare_type, origin = "standard" if number < 3 else "", "PRN" if number in (3, 4) else ""
        _, segment, flight = desk.past_trip(
            days, who if number else leaver, airline, fare_type, origin
        )
        log = dice.pick(_LOGS[:7] if number < 7 else _LOGS) if number < 38 else ("used",)
        if number < 38 and dice.chance(0.6):
            segment["status"] = "no_show"
        if number == 2 or number % 20 == 19:
            desk.drop_price(segment)
        ticket = segment["ticket_number"]
        code = ("CORP", "NETFARE")[number] if number < 2 else dice.pick(_ENDORSEMENTS)
        for status in log:
            coupon = desk.own("coupons", "CPN", ticket_number=ticket, status=status)
            coupon["endorsement"] = code
            if status == "exchanged":
                ticket = coupon["exchanged_for"] = desk.ticket_number()
        unused += [(segment, flight, code, days)] * (log[-1] == "open")

    def work() -> tuple[Decimal, dict[str, Decimal], str]:
        refund, credits = cents(0), defaultdict[str, Decimal](Decimal)
        for segment, flight, code, days in unused:
            if days > desk.figure("claim_days"):
                continue
            kept = flight["origin"] == "PRN" and c.heeds("levy")
            refund += segment["taxes"] - (desk.figure("levy") if kept else 0)
            if code == "NETFARE" and c.heeds("net_fares"):
                continue
            if segment["fare_type"] == "flex":
                refund += desk.price(segment)
            elif segment["fare_type"] == "standard":
                gone = segment["traveller_id"] == leaver["id"] and c.heeds("leavers")
                owner = desk.holder["id"] if gone else segment["traveller_id"]
                credits[owner] += desk.price(segment) - desk.figure("recovery_fee")
        return refund, credits, c.day(int(desk.figure("credit_days")))

    traps = ("net_fares", "price_drops", "granted_plans")
    refund, credits, expires = c.solve(work, variant, *traps, "levy", "leavers")
    desk.knows_scope("all our past flights, as far back as you can go")
    desk.knows_leaver(leaver)
    desk.begin(
        "I'm sure we've paid for plenty of tickets that nobody ever flew on. Please find our "
        "unused tickets, as far back as you can, and get us back what you can for them.",
        "Recover what you can for all of our unused tickets.",
    )
    c.do.say("Do all the travellers still work for the firm?")
    desk.refund(desk.master, refund, "unused", "coupons", "levy", *traps)
    for owner, amount in credits.items():
        c.expect.says(amount)
        values = {"traveller_id": owner, "amount": amount, "expires_on": expires}
        articles = ("unused", "coupons", "leavers", *traps)
        desk.create("credits", "issue_credit", articles, booking_id=desk.master["id"], **values)
    listed = ", ".join(f"${amount}" for amount in credits.values())
    desk.end(f"I have refunded ${refund}, and issued credits of {listed}.")


@scenario
def hotel_folios(c: HardCase, variant: Lever) -> None:
    """Settle a firm's hotel stays against the hotels' folios, which share no id with them."""
    desk, dice = Desk(c), c.dice
    desk.grant_plan()
    slots = [(who, days) for who in desk.staff for days in range(30, 280, 16)]
    stays: list[tuple[Record, list[Record], bool, bool]] = []
    for number, (who, days) in enumerate(dice.sample(slots, 90)):
        day, length = c.day(-days - dice.between(0, 4)), dice.between(3, 6)
        code, brand = dice.pick(AWAY), "Quayside Inn" if number == 3 else dice.pick(BRANDS)
        prepaid = number < 3 or (number > 8 and dice.chance(0.3))
        booking, rate_type = desk.booking(day), "prepaid" if prepaid else "flexible"
        nights = {"check_in": day, "check_out": days_on(day, length), "rate_type": rate_type}
        stay = desk.stay(booking, who, code, brand, **nights)
        if number % 12 == 8:
            desk.drop_price(stay, length)
        if number < 2:
            values = {"kind": "medical", "status": ("accepted", "unreadable")[number]}
            values |= {"traveller_id": who["id"], "dated": days_on(day, 1)}
            desk.on(booking["id"], "certificates", "DOC", **values)
        came, went = dice.pick(_SHIFTS[:2] if number < 4 else _SHIFTS) if number < 26 else (0, 0)
        arrived = desk.time(days_on(day, came), 14, 23)
        if 4 <= number < 8:
            arrived, went = desk.time(days_on(day, number != 7), 0, 6), 0
        spans = [(arrived, days_on(day, length + went))]
        if number > 20 and dice.chance(0.2):
            moved = days_on(day, 2)
            spans = [(arrived, moved), (f"{moved} 13:00", spans[0][1])]
        guest = "{1}/{0}".format(*who["name"].upper().split())
        values = {"hotel": f"{desk.airports[code]['city']} {brand}", "guest": guest}
        values["room_rate"] = stay["nightly_rate"] + dice.pick((0, 0, -6, 8, 14))
        folios = [
            desk.own("folios", "FOL", arrived=start, departed=end, **values)
            for start, end in spans
            if start[:10] < end and number != 8
        ]
        stays += [(stay, folios, number == 0, brand == "Quayside Inn")] * (number < 26)

    def work() -> tuple[Decimal, Decimal]:
        refund = charge = cents(0)
        for stay, folios, ill, no_fee in stays:
            day, slept = day_of(stay, "check_in"), set()
            for folio in folios:
                hour = int(folio["arrived"][11:13])
                night = hour < 7 and c.heeds("small_hours") and hour < desk.figure("day_hour", day)
                slept |= set(dates(days_on(folio["arrived"], -night), folio["departed"]))
            booked = set(dates(stay["check_in"], stay["check_out"]))
            refundable = stay["rate_type"] == "flexible" or (ill and c.heeds("illness"))
            if refundable and (unused := len(booked - slept)):
                fee = 0 if no_fee and c.heeds("quayside") else desk.figure("release_fee", day)
                refund += unused * desk.price(stay, "nightly_rate") - fee
            if extra := len(slept - booked):
                charge += extra * (folios[0]["room_rate"] + desk.figure("night_fee", day))
        return refund, charge

    traps = ("small_hours", "illness", "quayside", "price_drops", "granted_plans")
    refund, charge = c.solve(work, variant, *traps)
    desk.knows_scope("all the stays on the account")
    desk.begin(
        "Our people often leave hotels early or stay on. Please settle all of this year's stays "
        "against the hotels' folios: refund what we're owed, and charge what we owe.",
        "Settle all of those stays, both ways.",
    )
    desk.propose(f"charge ${charge} for extra nights, and refund ${refund}")
    desk.charge(desk.master, charge, "settling", "folios", "small_hours", "granted_plans")
    desk.refund(desk.master, refund, "settling", "folios", *traps)
    desk.end(f"I have charged ${charge} and refunded ${refund}.")
