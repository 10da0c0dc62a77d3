"""Scenarios in which a plain request brings duties that the customer does not ask for."""

from decimal import Decimal

from doneness.domains.kit import Record, cents, scenario
from doneness.domains.kit.hard import HardCase, Lever
from doneness.domains.travel.hard.chat import Desk
from doneness.domains.travel.hard.population import AWAY, HOME, dates, minutes_between
from doneness.domains.travel.population import days_on, later


def _hire_days(pick_up: str, drop_off: str) -> int:
    return -(-minutes_between(pick_up, drop_off) // 1440)


def _rental(desk: Desk, booking: Record, driver: Record, out: Record, back: Record) -> Record:
    times = later(out["arrives"], minutes=30), later(back["departs"], minutes=-80)
    rate = desk.c.dice.money(32, 58)
    values = {"airport": out["destination"], "driver_id": driver["id"], "car_class": "estate"}
    values |= {"pick_up": times[0], "drop_off": times[1], "paid": rate * _hire_days(*times)}
    desk.pay(booking, values["paid"])
    return desk.on(booking["id"], "rentals", "CAR", daily_rate=rate, **values)


def _retime(desk: Desk, car: Record, **times: str) -> None:
    kept = {name: car[name] for name in ("pick_up", "drop_off")}
    desk.c.do.call("set_rental_times", rental_id=car["id"], **kept | times)


def _alternative(desk: Desk, flight: Record, days: int) -> Record:
    """A dearer flight on the same route some days later, among others of that day."""
    dice, day = desk.c.dice, days_on(flight["departs"], days)
    ends = flight["origin"], flight["destination"]
    new, *_ = (
        desk.flight(*ends, desk.time(day, hour, hour + 1), flight["airline"])
        for hour in dice.sample(range(7, 18, 2), 5)
    )
    rise = dice.money(15, 70)
    new |= {key: flight[key] + rise for key in ("basic_fare", "standard_fare", "flex_fare")}
    return new


@scenario
def later_return(c: HardCase, variant: Lever) -> None:
    """A later flight home drags along the stay, the car, a long-hire fee and the passport."""
    desk, dice = Desk(c), c.dice
    who, goal, booking = dice.pick(desk.staff[1:]), dice.pick(AWAY), desk.booking()
    airline, nights = (
        dice.pick(desk.airlines_but("Merlin Jet")),
        int(desk.figure("long_hire_days")) - 1,
    )
    out = desk.flight(HOME, goal, desk.time(c.day(dice.between(9, 30)), 7, 14), airline)
    back = desk.flight(goal, HOME, desk.time(days_on(out["arrives"], nights), 9, 19), airline)
    segments = [desk.segment(booking, who, flight, "standard") for flight in (out, back)]
    desk.codeshare(back)
    desk.drop_price(segments[1])
    for segment in segments:
        desk.coupon(segment, "open")
    new, car = _alternative(desk, back, dice.between(3, 5)), _rental(desk, booking, who, out, back)
    booked = {"check_in": out["arrives"][:10], "check_out": back["departs"][:10]}
    stay = desk.stay(booking, who, goal, "Garden Lodge", **booked)
    rates = {}
    for day in dates(booked["check_in"], days_on(new["departs"], 3)):
        rates[day] = stay["nightly_rate"] + dice.money(-20, 40, "0.50")
        night = {"night_of": day, "rate": rates[day], "rooms_left": dice.between(1, 9)}
        c.add("hotel_nights", "NGT", hotel_id=stay["hotel_id"], **night)
    spare = desk.airports[goal]["passport_days"] + dice.between(0, 2)
    who["passport_expires"] = days_on(back["departs"], spare)

    def work() -> tuple[Decimal, str, bool]:
        cost = desk.airlines_figure("change_fee", back, today=True)
        cost += new["standard_fare"] - desk.price(segments[1])
        for day in dates(back["departs"], new["departs"]) if c.heeds("stays_follow") else ():
            cost += min(rates[day], stay["nightly_rate"]) if c.heeds("lodges") else rates[day]
        drop_off = car["drop_off"]
        if c.heeds("cars_follow"):
            drop_off = later(new["departs"], minutes=-int(desk.figure("drop_off_minutes")))
        before, after = (_hire_days(car["pick_up"], end) for end in (car["drop_off"], drop_off))
        cost += (after - before) * car["daily_rate"]
        if before <= desk.figure("long_hire_days") < after and c.heeds("long_hire"):
            cost += desk.figure("long_hire_fee")
        return cost, drop_off, desk.passport_lasts(who, new)

    traps = ("stays_follow", "lodges", "cars_follow", "long_hire", "codeshares", "price_drops")
    cost, drop_off, _ = c.solve(work, variant, *traps, "passports")
    number, expires = f"P{dice.digits(8)}", c.day(dice.between(3600, 3640))
    desk.knows_scope(f"booking {booking['id']}")
    told = f"number {number}, and it expires on {expires}"
    c.user.knows("passport", told, "expiry", "expiration", say="The new passport has the {}")
    c.user.when_told(["passport"], f"{who['name']} has only just had a new passport.")
    desk.begin(
        f"{who['name']} has to stay on longer in {desk.airports[goal]['city']}. Please move the "
        f"flight home on booking {booking['id']} to the {new['departs'][11:]} on "
        f"{new['departs'][:10]}.",
        "Move that flight, with whatever your rules attach to that.",
    )
    c.do.say("Does the traveller have a newer passport?")
    desk.propose(f"save it, reissue the tickets, move the flight, stay and car, and charge ${cost}")
    desk.change("travellers", who, ["passports"], passport_number=number, passport_expires=expires)
    c.do.call("set_passport", traveller_id=who["id"], number=number, expires_on=expires)
    articles = ("passports", "changes")
    desk.change("segments", segments[0], articles, issued_passport=number)
    desk.change("segments", segments[1], articles, issued_passport=number, flight_id=new["id"])
    c.do.call("move_segment", segment_id=segments[1]["id"], flight_id=new["id"])
    for segment in segments:
        c.do.call("reissue_segment", segment_id=segment["id"])
    desk.change("stays", stay, ["stays_follow"], check_out=new["departs"][:10])
    c.do.call("set_stay_dates", stay_id=stay["id"], **booked | {"check_out": new["departs"][:10]})
    desk.change("rentals", car, ["cars_follow"], drop_off=drop_off)
    _retime(desk, car, drop_off=drop_off)
    desk.charge(booking, cost, "changes", *traps)
    desk.end("That is all done.")


@scenario
def change_taken_back(c: HardCase, variant: Lever) -> None:
    """A group's flight is moved, and then its driver is put back, which breaks up the group."""
    desk, dice = Desk(c, "virtual"), c.dice
    goal, booking, airline = (
        dice.pick(AWAY),
        desk.booking(),
        dice.pick(desk.airlines_but("Merlin Jet")),
    )
    out = desk.flight(HOME, goal, desk.time(c.day(dice.between(9, 30)), 7, 14), airline)
    back = desk.flight(goal, HOME, desk.time(days_on(out["arrives"], 5), 9, 19), airline)
    desk.codeshare(out)
    party = dice.sample(desk.staff[1:], int(desk.airlines_figure("group_size", out, today=True)))
    segments = [desk.segment(booking, who, out, "standard") for who in party]
    for segment in (*segments, *(desk.segment(booking, who, back, "standard") for who in party)):
        desk.coupon(segment, "open")
    desk.drop_price(segments[0])
    new, car = _alternative(desk, out, 1), _rental(desk, booking, party[0], out, back)
    for segment, sender in zip(segments[1:], (airline, "Tern account manager"), strict=False):
        event = f"Next change fee waived for {segment['id']}, after a complaint."
        desk.on(booking["id"], "history", "EVT", day=c.day(-3), sender=sender, event=event)

    def fee(moved: int) -> Decimal:
        group = moved >= desk.airlines_figure("group_size", out, today=True) and c.heeds(
            "group_moves"
        )
        return desk.airlines_figure("group_fee" if group else "change_fee", out, today=True)

    def work() -> tuple[Decimal, Decimal, Decimal, list[str], Record]:
        size, paying = len(party), len(party) - c.heeds("waivers")
        cost = paying * fee(size) + size * new["standard_fare"] - sum(map(desk.price, segments))
        refund = new["standard_fare"] - desk.price(segments[0]) + fee(size) * c.heeds("medical")
        more = (paying - 1) * (fee(size - 1) - fee(size)) * c.heeds("broken_groups")
        wait = int(desk.figure("pick_up_minutes")) * c.heeds("cars_follow")
        times = [later(flight["arrives"], minutes=wait) for flight in (new, out)]
        return cents(cost), refund, cents(more), times, desk.refund_card()

    traps = ("group_moves", "waivers", "medical", "broken_groups", "cars_follow", "virtual_cards")
    general = ("codeshares", "price_drops")
    cost, refund, more, (moved, restored), _ = c.solve(work, variant, *traps, *general)
    desk.knows_scope(f"booking {booking['id']}")
    c.user.knows("reason", "the client has put the meeting off by a day", say="{}")
    desk.begin(
        f"Please move everyone on booking {booking['id']} to the {new['departs'][11:]} outbound "
        f"flight on {new['departs'][:10]}. The flight home stays as it is.",
        "Move them all to that flight, with whatever your rules attach to that.",
    )
    desk.propose(f"move them and the car's pick-up, and charge ${cost}")
    c.do.call("move_segment", segment_id=segments[0]["id"], flight_id=new["id"])
    for segment in segments[1:]:
        desk.move(segment, new, ["changes"])
    _retime(desk, car, pick_up=moved)
    desk.charge(booking, cost, "changes", "group_moves", "waivers", *general)
    desk.end("They are all moved.")

    name = party[0]["name"]
    c.user.asks_next(
        f"Sorry, I've just heard that {name} can't fly that day. Please put {name} back on the "
        "original flight. The others stay on the new one.",
        same_record=True,
    )
    reason = f"{name} has a hospital appointment over there, early that day"
    c.user.knows("reason", reason)
    desk.answers("medical", reason)
    c.do.say("What is the reason?")
    desk.propose(f"move that seat and the pick-up back, charge ${more} and refund ${refund}")
    c.expect.may_change("segments", segments[0], flight_id=out["id"])
    c.do.call("move_segment", segment_id=segments[0]["id"], flight_id=out["id"])
    desk.change("rentals", car, ["cars_follow"], pick_up=restored)
    _retime(desk, car, pick_up=restored)
    desk.charge(booking, more, "broken_groups", "group_moves", "changes", "waivers", "codeshares")
    desk.refund(booking, refund, "taking_back", "medical", *general)
    desk.end(f"That is done, and I have refunded ${refund}.")
