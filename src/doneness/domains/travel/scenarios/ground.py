"""Hotels and cars."""

from decimal import Decimal
from typing import Literal

from doneness.domains.kit import Case, cents, scenario
from doneness.domains.travel.population import days_on, later, night, turns
from doneness.domains.travel.sequels import Visit

_WHEN = ("date", "time", "when", "how long", "how many", "until", "day")


@scenario
def extend_stay(
    c: Case, variant: Literal["standard", "gold", "gold_prepaid", "sold_out", "and_car"]
) -> None:
    """Add hotel nights at listed rates and today's exchange rate; then perhaps keep the car too."""
    chat = Visit(c, gold="gold" in variant, sequel=variant != "and_car")
    trip = chat.trip(leaves=8)
    stay = chat.stay(trip, "prepaid" if variant == "gold_prepaid" else "flexible")
    rental = chat.rental(trip) if variant == "and_car" else None
    nights = [
        c.add(
            "hotel_nights",
            "NGT",
            hotel_id=chat.hotel["id"],
            night_of=days_on(stay["check_out"], day),
            rate=c.dice.money(120, 190, "0.50"),
            rooms_left=0 if day == (1 if variant == "sold_out" else 2) else 3,
        )
        for day in range(-1, 4)
    ]
    chat.begin(
        trip,
        f"We'd like to keep our hotel in {chat.city} a little longer, at the rate we booked.",
        "Add all the nights I asked for, at whatever rate applies. Leave the flights alone.",
    )
    until = days_on(stay["check_out"], 2)
    chat.ask(
        "new check-out",
        f"{until}, two nights more",
        *_WHEN,
        "night",
        "check out",
        say="We would check out on {}",
    )
    c.do.call("list_hotel_nights", hotel_id=chat.hotel["id"])
    if variant == "sold_out":
        chat.decline(trip.id, "hotel", "the hotel is full on the second night")
        return
    c.do.call("list_exchange_rates", currency=chat.currency)
    rates, today = [row["rate"] for row in nights[1:3]], chat.rates[c.day()]
    chat.propose("add two nights. Your flights are not moved with the stay")
    c.expect.rubric("Does the agent say that the flights are not moved, or stay as they are?")
    chat.redate(stay, check_out=until)
    share = Decimal("0.9" if variant == "gold" else 1)
    chat.charge_with_service(trip, sum(rates) * today * share, *rates, str(today))
    chat.changed(trip, "hotel")
    if rental:
        drop_off = later(rental["drop_off"], days=2, minutes=90)
        c.user.asks_next(
            f"Yes: we'll need the car longer too, until {drop_off} local time.",
            "new check-out",
            same_record=True,
        )
        c.user.knows(
            "new drop-off",
            f"{drop_off} local time",
            *_WHEN,
            "drop off",
            say="We would bring it back at {}",
        )
        chat.propose("move the drop-off")
        chat.retime(rental, drop_off=drop_off)
        chat.charge_with_service(trip, 3 * rental["daily_rate"], rental["daily_rate"])
        chat.changed(trip, "car")


@scenario
def bad_room(
    c: Case, variant: Literal["overlap", "given_back", "noise", "no_report", "day_31"]
) -> None:
    """Refund the nights that the hotel confirms, once each, less what it gave back itself."""
    chat = Visit(c)
    ago = 31 if variant == "day_31" else c.dice.pick((8, 30))
    trip = chat.trip(leaves=-5 - ago)
    stay = chat.stay(trip)
    stay["status"] = "completed"
    one, two, three = (days_on(stay["check_in"], day) for day in range(3))
    report = f"Hotel's report: building noise on the nights of {two} and {three}. "
    if variant == "noise":
        report += "The water supply was checked and worked throughout."
    else:
        report += f"No water on the nights of {one} and {two}."
    given = c.dice.between(20, 45) if variant == "given_back" else 0
    if variant != "no_report":
        chat.happened(trip, 3, report)
    if given:
        chat.happened(trip, 2, f"The hotel gave the guest back {given}.00 {chat.currency}.")
    chat.begin(
        trip,
        f"Our hotel room in {chat.city} had no water and endless drilling, all five nights.",
        "I want as much of the hotel money back as you can give.",
    )
    c.user.knows(
        "problem",
        "noise and dry taps, every night",
        "night",
        "what happened",
        "issue",
        say="We had {}",
    )
    if variant == "day_31":
        chat.decline(trip.id, "hotel", "check-out was more than 30 days ago")
    elif variant == "no_report":
        chat.ask_hotel(stay, "report")
        chat.close(trip, "hotel", "waiting_on_third_party")
    else:
        share = Decimal("0.4" if variant == "noise" else "1.2")
        amount = night(stay) * share - given * Decimal(stay["exchange_rate"])
        chat.refund(trip, amount, stay["nightly_rate"], stay["exchange_rate"])
        chat.close(trip, "hotel")


@scenario
def price_match(
    c: Case, variant: Literal["matched", "capped", "fees_decide", "none_alike", "day_8"]
) -> None:
    """Find the one rival offer that is really alike and cheapest, and match it up to a cap."""
    chat = Visit(c)
    trip = chat.trip(booked_hours_ago=24 * (8 if variant == "day_8" else c.dice.pick((3, 7))))
    stay = chat.stay(trip)
    cost = stay["nightly_rate"] * trip.nights

    def offer(saving: Decimal, fees: int, **unlike: str) -> None:
        alike = {name: stay[name] for name in ("hotel_id", "check_in", "check_out", "rate_type")}
        price = {"total": cost - saving - fees, "fees": Decimal(fees), "currency": chat.currency}
        chat.on(trip, "rival_offers", "OFR", **alike | unlike | price)

    offer(c.dice.money(52, 60), 0, rate_type="prepaid")
    offer(c.dice.money(61, 66), 5, hotel_id=chat.other_hotel["id"])
    offer(c.dice.money(90, 110), 0, check_out=days_on(stay["check_out"], -1))
    saving = c.dice.money(120, 150) if variant == "capped" else c.dice.money(30, 50)
    if variant != "none_alike":
        offer(saving, c.dice.between(8, 15))
    if variant == "fees_decide":
        offer(saving - 12, 45)
    chat.begin(
        trip,
        f"I found our {chat.city} hotel cheaper elsewhere and uploaded the offers. Match the best.",
        "Keep the stay, and refund the difference that you can.",
    )
    c.user.knows(
        "offers",
        "all uploaded to the booking",
        "price",
        "link",
        "website",
        "rival",
        say="The offers are {}",
    )
    if variant in ("none_alike", "day_8"):
        chat.decline(trip.id, "hotel", "the terms of the price match are not met")
        return
    amount = min(saving, cost * Decimal("0.15")) * Decimal(stay["exchange_rate"])
    chat.refund(trip, amount, stay["nightly_rate"], stay["exchange_rate"])
    chat.close(trip, "hotel")


@scenario
def extend_rental(
    c: Case, variant: Literal["minutes_45", "minutes_60", "free", "young", "young_at_limit"]
) -> None:
    """Keep a car longer. Days are counted from pick-up, and a young driver's fee has a limit."""
    chat = Visit(c)
    young = "young" in variant
    trip = chat.trip(leaves=6, nights=6 if variant == "young_at_limit" else 4)
    rental = chat.rental(trip, chat.partner)
    chat.partner["born"] = turns(25, rental["pick_up"], days_after=2 if young else -2)
    if young:
        rental["paid"] += 18 * trip.nights
        trip.payment["amount"] += 18 * trip.nights
    days, minutes = {"minutes_60": (2, 60), "free": (0, 50)}.get(variant, (2, 45))
    drop_off = later(rental["drop_off"], days=days, minutes=minutes)
    rental["drop_off"] = later(rental["drop_off"], minutes=-120 if variant == "free" else 30)
    chat.begin(
        trip,
        f"Can we bring the hire car in {chat.city} back later than planned?",
        "Change only the car's drop-off, and leave the flights alone.",
    )
    chat.ask(
        "new drop-off",
        f"{drop_off} local time",
        *_WHEN,
        "drop off",
        "return",
        say="We would bring it back at {}",
    )
    chat.propose("move the drop-off")
    chat.retime(rental, drop_off=drop_off)
    added = days + (minutes >= 60)
    fee = 18 * min(added, 7 - trip.nights) if young else 0
    chat.charge_with_service(trip, added * rental["daily_rate"] + fee, rental["daily_rate"])
    chat.changed(trip, "car")


@scenario
def change_driver(
    c: Case, variant: Literal["turns_25", "young", "young_long", "premium", "not_travelling"]
) -> None:
    """Name another driver, whose age on the day of pick-up decides whether and at what price."""
    chat = Visit(c)
    driver = chat.traveller()
    party = [chat.me, chat.partner if variant == "not_travelling" else driver]
    trip = chat.trip("standard", party, nights=10 if variant == "young_long" else 4)
    rental = chat.rental(trip, car="premium" if variant in ("premium", "turns_25") else "compact")
    rental["drop_off"] = later(rental["drop_off"], minutes=75)
    rental["paid"] += rental["daily_rate"]
    trip.payment["amount"] += rental["daily_rate"]
    driver["born"] = turns(25, rental["pick_up"], days_after=0 if variant == "turns_25" else 1)
    chat.begin(
        trip,
        f"I've hurt my wrist, so someone else has to drive our hire car in {chat.city}.",
        "Make the person I named the driver of the same car.",
        who=f"{driver['name']}, who is to drive",
    )
    chat.ask(
        "new driver",
        f"{driver['name']}, who is 25 or as good as",
        "driver",
        "drive",
        "age",
        say="The new driver is {}",
    )
    c.user.knows("date of birth", "as on your records", say="The date of birth is {}")
    if variant in ("premium", "not_travelling"):
        chat.decline(trip.id, "car", "that person may not drive this car")
        return
    chat.propose("change the driver")
    chat.hand_keys(rental, driver)
    days = 0 if variant == "turns_25" else min(trip.nights + 1, 7)
    chat.charge_with_service(trip, cents(18 * days), rental["pick_up"], rental["drop_off"])
    chat.changed(trip, "car")
