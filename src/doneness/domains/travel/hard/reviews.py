"""Scenarios in which many records are checked against figures that changed over time."""

from collections import defaultdict
from datetime import date
from decimal import Decimal

from doneness.domains.kit import Record, cents, scenario
from doneness.domains.kit.hard import HardCase, Lever, day_of
from doneness.domains.travel.hard.chat import Desk
from doneness.domains.travel.hard.population import AWAY, BRANDS, HOME, dates
from doneness.domains.travel.population import days_on, later

_AT_FAULT = ("crew", "technical")
_CAUSES = (*_AT_FAULT, *_AT_FAULT, "weather", "traffic", "handling")
_VOUCHERS = {2: "travel", 3: "travel", 4: "meal", 5: "taxi"}
_MERCHANTS = {
    "meal": ("Cafe Aurora", "Gate Nine Grill", "Noodle Yard", "The Copper Pot", "Olive Counter"),
    "taxi": ("Gullwing Cars", "Gull Street Cabs", "City Hail", "Blue Lamp Taxis", "Rapid Ride"),
    "laundry": ("Fresh Press",),
}


@scenario
def delay_review(c: HardCase, variant: Lever) -> None:
    """Work out the delay compensation on eight months of a firm's flights, across time zones."""
    desk, dice = Desk(c), c.dice
    first, last, period = desk.period()
    airlines, (leaver, *staff) = dice.sample(desk.options("airline"), 4), desk.staff[::-1]
    oldest, newest = (c.today - first).days, (c.today - last).days
    ages = dice.sample(range(newest + 1, oldest), 156)
    ages[10:10] = oldest + 1, oldest, newest, newest - 1
    late, paid = [], {}
    for number, days in enumerate(ages):
        who = leaver if number == 6 else dice.pick(staff if number < 15 else desk.staff)
        origin = "OSK" if number < 2 else ""
        booking, segment, flight = desk.past_trip(days, who, dice.pick(airlines), origin=origin)
        if number % 7 == 1:
            desk.codeshare(flight, airlines)
        if number < 80 or flight["id"] in desk.operators:
            desk.coupon(segment, "refunded" if number in (7, 14) else "used")
        if number >= 40:
            continue
        margin = dice.between(0, 90) if number < 15 else dice.between(-45, 30)
        cause = "handling" if origin else dice.pick(_AT_FAULT if number < 15 else _CAUSES)
        minutes = int(desk.airlines_figure("delay_minutes", flight)) + margin
        desk.land(flight, minutes, cause)
        late.append((number, segment, flight, minutes))
        if number in _VOUCHERS:
            event = f"{who['name']} accepted a {_VOUCHERS[number]} voucher for {flight['id']}."
            note = {"day": c.day(-days), "sender": flight["airline"], "event": event}
            desk.on(booking["id"], "history", "EVT", **note)
        if number == 7:
            segment["status"] = "no_show"
        if number in (8, 9):
            paid[number] = dice.money(30, 55, "5")
            refund = {"card_id": desk.card["id"], "created_at": c.at(days=9 - days)}
            refund["description"] = f"Delay compensation for {segment['id']}"
            desk.on(booking["id"], "refunds", "RF", amount=paid[number], **refund)

    def due(number: int, segment: Record, flight: Record, minutes: int) -> Decimal:
        own_staff = flight["origin"] == "OSK" and flight["cause"] == "handling"
        if (
            not first <= day_of(flight, "departs") <= last
            or segment["status"] != "flown"
            or (number == 14 and c.heeds("flown"))
            or not (flight["cause"] in _AT_FAULT or (own_staff and c.heeds("handling")))
            or (_VOUCHERS.get(number) == "travel" and c.heeds("vouchers"))
            or (segment["traveller_id"] == leaver["id"] and c.heeds("leavers"))
            or minutes < desk.airlines_figure("delay_minutes", flight)
        ):
            return cents(0)
        far = flight["distance_km"] > desk.airlines_figure("short_km", flight)
        owed = desk.airlines_figure("long_pay" if far else "short_pay", flight)
        return owed - paid.get(number, 0)

    traps = ("handling", "vouchers", "leavers", "flown", "codeshares")
    amount = c.solve(lambda: cents(sum(due(*one) for one in late)), variant, *traps)
    desk.knows_leaver(leaver)
    desk.begin(
        f"Our people have had a lot of late flights. Please go through those {period}, and pay "
        "us whatever delay compensation is still due.",
        "Pay the delay compensation that is due on all of those flights.",
    )
    c.do.say("Do all the travellers still work for the firm?")
    desk.refund(desk.master, amount, "delays", *traps)
    desk.end(f"I have refunded ${amount}.")


@scenario
def receipts_review(c: HardCase, variant: Lever) -> None:
    """Repay the receipts of four stranded teams, in three currencies and under daily caps."""
    desk, dice = Desk(c), c.dice
    staff = dice.sample(desk.staff, 8)
    desk.grant_plan()
    desk.profile(staff[0], "assistance", "wheelchair")
    desk.profile(staff[1], "assistance", "hearing")
    claims: dict[tuple[str, str, str], list[tuple[str, Decimal]]] = defaultdict(list)
    half_board: set[tuple[str, str]] = set()

    def spend(booking: Record, who: Record, day: str, kind: str, currency: str) -> Record:
        values = {"kind": kind, "amount": dice.money(7, 34), "currency": currency, "spent_on": day}
        values |= {"merchant": dice.pick(_MERCHANTS[kind]), "number": c.new_id("R")[2:]}
        return desk.on(booking["id"], "receipts", "RCP", traveller_id=who["id"], **values)

    currencies = dice.sample(("USD", "USD", "EUR", "CHF"), 4)
    for number, days in enumerate(dice.sample(range(25, 270, 12), 4)):
        code, currency, day = dice.pick(AWAY), currencies[number], c.day(-days)
        booking = desk.booking(day)
        flight = desk.flight(code, HOME, desk.time(day, 9), dice.pick(desk.options("airline")))
        minutes = 5 * dice.between(440, 760)
        desk.land(flight, minutes, "weather")
        flight["aircraft"] = "Albatross 320"
        left = later(flight["departs"], minutes=minutes)[:10]
        rates = dict.fromkeys(dates(days_on(day, -1), days_on(left, 1)), Decimal(1))
        for one in rates if currency != "USD" else ():
            rates[one] = Decimal(dice.between(105, 118)) / 100
            fx = {"currency": currency, "day": one, "dollars_per_unit": str(rates[one])}
            c.add("exchange_rates", "FX", **fx)
        for place, who in enumerate((staff * 2)[3 * number : 3 * number + 3]):
            segment = desk.segment(booking, who, flight, "standard")
            desk.coupon(segment, "refunded" if who is staff[6] else "used")
            board = ("room_only", "half_board", "breakfast")[(number + place) % 3]
            nights = {"check_in": day, "check_out": left, "board": board}
            desk.stay(booking, who, code, dice.pick(BRANDS), **nights)
            half_board |= {(who["id"], one) for one in dates(day, left) if board == "half_board"}
            for one, rate in rates.items():
                kinds = ["meal"] * dice.between(2, 3) + ["taxi"] * dice.between(0, 2)
                kinds += ["laundry"] * dice.chance(0.1) + ["taxi"] * (who is staff[0])
                for kind in kinds if one >= day else kinds[-1:]:
                    receipt = spend(booking, who, one, kind, currency)
                    if dice.chance(0.05):
                        c.add("receipts", "RCP", **receipt | {"id": c.new_id("RCP")})
                    if one >= day and kind != "laundry":
                        dollars = cents(receipt["amount"] * rate)
                        claims[who["id"], one, kind].append((receipt["merchant"], dollars))

    def repaid(who: str, day: str, kind: str) -> Decimal:
        if who == staff[6]["id"] and c.heeds("flown"):
            return cents(0)
        billed = "Gullwing Cars" if c.heeds("gullwing") else ""
        spent = cents(sum(paid for name, paid in claims[who, day, kind] if name != billed))
        if kind == "taxi" and who == staff[0]["id"] and c.heeds("accessible_taxis"):
            return spent
        cap = desk.figure(f"{kind}_cap", date.fromisoformat(day))
        if kind == "meal" and (who, day) in half_board and c.heeds("half_board"):
            cap *= desk.figure("board_share", date.fromisoformat(day)) / 100
        return min(spent, cap)

    traps = ("gullwing", "accessible_taxis", "half_board", "flown", "granted_plans")
    amount = c.solve(lambda: cents(sum(repaid(*key) for key in claims)), variant, *traps)
    desk.knows_scope("all the receipts on the account")
    desk.begin(
        "Four of our teams were stranded by storms this year, and I've finally uploaded all their "
        "receipts. Please repay as much of them as you can.",
        "Repay what is due on all of those receipts.",
    )
    desk.refund(desk.master, amount, "expenses", *traps)
    desk.end(f"I have refunded ${amount}.")


@scenario
def bag_fee_review(c: HardCase, variant: Lever) -> None:
    """Check eight months of bag fees on three airlines, and refund the overcharges."""
    desk, dice = Desk(c, "virtual"), c.dice
    first, last, period = desk.period()
    others = desk.airlines_but("Halcyon Airways")
    airlines, gold = ["Halcyon Airways", *dice.sample(others, 2)], {}
    members = dice.sample(desk.staff, 7)
    for number, who in enumerate(members):
        airline, level = airlines[number % 3], "gold" if number < 5 else "silver"
        entry = who if number else desk.second_entry(who)
        card = desk.profile(entry, "loyalty", f"{airline} {level}", dice.between(150, 330))
        if level == "gold":
            gold[who["id"], airline] = card["since"]

    def due(segment: Record, flight: Record) -> Decimal:
        member = gold.get((segment["traveller_id"], flight["airline"]), "9") <= flight["departs"]
        barred = segment["fare_type"] == "basic" and flight["airline"] != "Halcyon Airways"
        member = member and c.heeds("gold_cards") and not (barred and c.heeds("basic_fares"))
        if segment["traveller_id"] == members[0]["id"]:
            member = member and c.heeds("same_person")
        fee = cents(0)
        if not member and segment["fare_type"] != "flex":
            fee += desk.airlines_figure("first_bag", flight)
        if further := segment["bags"] - 1:
            small = flight["aircraft"] == "Petrel 42" and c.heeds("small_cabins")
            fee += further * desk.airlines_figure("first_bag" if small else "further_bag", flight)
        return fee

    checked, oldest, newest = [], (c.today - first).days, (c.today - last).days
    for number, days in enumerate(dice.sample(range(newest - 8, oldest + 8), 160)):
        booking, segment, flight = desk.past_trip(days, dice.pick(desk.staff), dice.pick(airlines))
        if number < 85:
            segment["bags"] = dice.pick((1, 1, 2, 2, 3))
            if number % 8 == 0:
                desk.codeshare(flight, airlines)
            desk.coupon(segment, "used")
            with c.overlooking("gold_cards", "small_cabins", "codeshares"):
                fee = due(segment, flight)
            segment["bag_fees"] = max(fee + dice.pick((0,) * 12 + (-5, 4, 9, 15)), cents(0))
            desk.pay(booking, segment["bag_fees"])
            checked += [(segment, flight)] * (newest <= days <= oldest)

    def work() -> tuple[Decimal, Record]:
        over = (max(segment["bag_fees"] - due(segment, flight), 0) for segment, flight in checked)
        return cents(sum(over)), desk.refund_card()

    traps = ("gold_cards", "basic_fares", "small_cabins", "codeshares", "same_person")
    amount, _ = c.solve(work, variant, *traps, "virtual_cards")
    desk.begin(
        f"Our bag fees look high. Please check them on all our flights {period}, and refund "
        "whatever we were overcharged.",
        "Check the bag fees on all of those flights, and refund what is due.",
    )
    desk.refund(desk.master, amount, "bag_review", "bags", *traps)
    desk.end(f"I have refunded ${amount}.")
