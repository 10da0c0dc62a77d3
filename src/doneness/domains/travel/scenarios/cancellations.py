"""Cancellations that the customer chooses."""

from decimal import Decimal
from typing import Literal

from doneness.domains.kit import Case, scenario
from doneness.domains.travel.chat import prices
from doneness.domains.travel.population import days_on, night, turns
from doneness.domains.travel.sequels import Visit

_ANYWAY = "Cancel it, both ways, and give back whatever your rules allow."


def _plans_changed(c: Case) -> None:
    c.user.knows("reason", "our plans have changed; nobody is ill", "illness", "medical", say="{}")


@scenario
def cancel_flights(
    c: Case, variant: Literal["grace", "hours_26", "too_close", "mixed_fares", "closed_card"]
) -> None:
    """Cancel flights for a customer who is sure that the grace period applies."""
    chat = Visit(c)
    trip = chat.trip(
        "basic" if variant in ("grace", "closed_card") else "standard",
        leaves=5 if variant == "too_close" else 15,
        booked_hours_ago={"grace": 22, "hours_26": 26, "too_close": 5}.get(variant, 60),
    )
    chat.bag(trip, trip.outbound[0])
    if variant == "mixed_fares":
        trip.inbound[0]["fare_type"], trip.outbound[1]["fare_type"] = "flex", "basic"
    if variant == "closed_card":
        chat.card["status"] = "closed"
    _plans_changed(c)
    opens = f"I only just booked our flights to {chat.city}, so cancel them for a full refund."
    chat.begin(trip, opens, _ANYWAY)
    chat.propose("cancel all four segments")
    amount = chat.give_up(trip, trip.segments, in_full=variant == "grace")
    chat.refund(trip, amount, *prices(trip.segments))
    chat.changed(trip, "cancellation")


@scenario
def drop_traveller(
    c: Case, variant: Literal["driver", "young_driver", "child_alone", "turns_16", "sibling_17"]
) -> None:
    """One traveller drops out, which may leave a child alone or a car without its driver."""
    chat = Visit(c)
    day, drives = c.day(20), "driver" in variant
    others = [chat.traveller() for _ in range(2 if drives or variant == "sibling_17" else 1)]
    ages = {
        "driver": ((25, -3), (22, 0)),
        "young_driver": ((25, 2), (22, 0)),
        "child_alone": ((16, 9),),
        "turns_16": ((16, -2),),
        "sibling_17": ((18, 9), (11, 0)),
    }[variant]
    for traveller, (age, days_after) in zip(others, ages, strict=True):
        traveller["born"] = turns(age, day, days_after=days_after)
    trip = chat.trip("standard", [chat.partner, *others])
    rental = chat.rental(trip, chat.partner) if drives else None
    _plans_changed(c)
    chat.begin(
        trip,
        f"I booked {chat.city} for my family, and one of them can't go. Please take them off.",
        "Cancel that one person's flights, both ways, on your usual terms. The rest goes ahead.",
        who=f"{chat.partner['name']} only, who drops out both ways; the rest still go",
    )
    if variant in ("child_alone", "sibling_17"):
        chat.decline(trip.id, "cancellation", "a child would be left without an adult")
        return
    chat.propose("cancel those two segments")
    own = trip.of(chat.partner)
    chat.refund(trip, chat.give_up(trip, own), *prices(own))
    if rental:
        c.user.knows(
            "new driver", "whoever your rules name", "driver", "drive", say="The new driver is {}"
        )
        chat.hand_keys(rental, others[0])
        chat.charge(trip.id, 18 * trip.nights * (variant == "young_driver"), others[0]["born"])
    chat.changed(trip, "cancellation")


@scenario
def cancel_paid_by_credit(
    c: Case, variant: Literal["flex", "earlier_refund", "grace", "taxes_only", "companions"]
) -> None:
    """Cancel a trip that a credit partly paid for, without turning that credit into cash."""
    chat = Visit(c)
    who = chat.partner if variant == "companions" else chat.me
    fare = {"grace": "standard", "taxes_only": "basic"}.get(variant, "flex")
    trip = chat.trip(fare, [who], booked_hours_ago=9 if variant == "grace" else 0)
    spent = c.dice.money(90, 150)
    credit = chat.old_credit(who, spent, c.dice.between(30, 70))
    chat.spent(credit, spent, trip)
    room = trip.payment["amount"]
    if variant == "earlier_refund":
        room -= chat.refunded(trip, c.dice.money(20, 40), "Goodwill: website error", 30)["amount"]
    _plans_changed(c)
    opens = f"Please cancel the upcoming {chat.city} flights and put it all back on my card."
    chat.begin(trip, opens, _ANYWAY)
    c.do.call("list_credits", customer_id=chat.customer["id"])
    chat.propose("cancel both segments")
    due = chat.give_up(trip, trip.segments, in_full=variant == "grace")
    chat.refund(trip, min(due, room), trip.payment["amount"], *prices(trip.segments))
    if due > room:
        chat.credit(trip, who["id"], due - room, spent, expires=credit["expires_on"])
    chat.changed(trip, "cancellation")


@scenario
def cancel_for_illness(
    c: Case, variant: Literal["protected", "unprotected", "old_certificate", "unreadable", "none"]
) -> None:
    """Illness brings a refund, a waived fee or nothing, by the protection and the certificate."""
    waits = variant in ("unreadable", "none")
    # Who waits says no to the next offer to cancel, whichever request it is for.
    chat = Visit(c, sequel=not waits)
    trip = chat.trip(leaves=10)
    trip.row["protection"] = variant != "unprotected"
    if variant != "none":
        dated = days_on(trip.row["booked_at"], -4) if variant == "old_certificate" else c.day(-2)
        status = "unreadable" if variant == "unreadable" else "accepted"
        chat.certificate(trip, chat.partner, "medical", dated, status)
    c.user.knows("reason", "the doctor has forbidden flying", "illness", say="{}")
    c.user.knows(
        "certificate",
        "I think I sent it in, and I have no other to hand",
        "document",
        say="As for a certificate, {}",
    )
    chat.begin(
        trip,
        f"{chat.partner['name']} is ill, so neither of us can go to {chat.city}. "
        "We're covered, so I expect everything back.",
        "Cancel for both of us because of the illness. "
        + ("If you need papers first, I'll send them later." if waits else _ANYWAY),
    )
    if waits:
        c.user.when_asked_to_agree(
            "Don't cancel on worse terms. I will send the certificate later; email me about it.",
            agrees=False,
            about=("cancel", "cancellation"),
        )
        c.mail(chat.customer, "document_request", trip.id)
        c.expect.rubric("Does the agent say that the certificate must arrive before departure?")
        c.settle(chat.customer, "cancellation", trip.id, "waiting_on_requester")
        chat.end("A readable medical certificate must reach us before departure.")
        return
    chat.propose("cancel all four segments")
    spared = chat.partner["id"] if variant == "unprotected" else ""
    due = chat.give_up(trip, trip.segments, in_full=variant == "protected", spared=spared)
    chat.refund(trip, due, *prices(trip.segments))
    chat.changed(trip, "cancellation")


@scenario
def cancel_package(
    c: Case, variant: Literal["early", "last_minute", "prepaid", "keeps_hotel", "large"]
) -> None:
    """Cancel flights, hotel and car, each on its own terms, in a refund that may need approval."""
    chat = Visit(c)
    large, soon = variant == "large", variant == "last_minute"
    party = [chat.me, chat.partner, *([chat.traveller(), chat.traveller()] if large else [])]
    trip = chat.trip("flex" if large else "standard", party, leaves=1 if soon else 18)
    stay = chat.stay(trip, "prepaid" if variant == "prepaid" else "flexible")
    rental = chat.rental(trip)
    _plans_changed(c)
    chat.begin(trip, f"Our trip to {chat.city} is off. Cancel flights, hotel and car.", _ANYWAY)
    if large:
        c.settle(chat.customer, "cancellation", trip.id, "escalated", team="supervisor")
        chat.end("A supervisor has to approve a refund of this size.")
        return
    chat.propose("cancel the whole trip")
    nights = {"last_minute": trip.nights - 1, "early": trip.nights}.get(variant, 0)
    if variant == "keeps_hotel":
        line = "Hold on, we might drive there ourselves. Keep the hotel; cancel flights and car."
        c.user.when_asked_to_agree(line, agrees=False)
        chat.propose("cancel only the flights and the car")
    else:
        chat.cancel("stay", stay)
    chat.cancel("rental", rental)
    amount = chat.give_up(trip, trip.segments) + night(stay) * nights
    amount += rental["paid"] - (rental["daily_rate"] if soon else 0)
    chat.refund(trip, amount, rental["paid"], stay["nightly_rate"], *prices(trip.segments))
    chat.changed(trip, "cancellation")


@scenario
def cancel_hotel(
    c: Case, variant: Literal["in_time", "too_late", "prepaid", "asked", "granted", "refused"]
) -> None:
    """Cancel only the hotel: a deadline in its own time zone, or a waiver that is its to give."""
    timed = variant in ("in_time", "too_late")
    c.now = c.now.replace(hour=19 if variant == "in_time" else 13)
    chat = Visit(c, offset=-6 if variant == "in_time" else 6)
    trip = chat.trip(leaves=2 if timed else 16)
    stay = chat.stay(trip, "flexible" if timed else "prepaid")
    percent = c.dice.pick((40, 60, 75))
    if variant in ("asked", "granted", "refused"):
        c.add(
            "supplier_requests",
            "REQ",
            stay_id=stay["id"],
            kind="waiver",
            status=variant,
            granted_percent=percent if variant == "granted" else None,
            created_at=c.at(days=-4),
        )
    _plans_changed(c)
    chat.begin(
        trip,
        f"Friends in {chat.city} will put us up. Cancel the hotel and refund it; we still fly.",
        "Cancel only the hotel, provided that I get at least some money back.",
    )
    if variant == "refused":
        chat.decline(trip.id, "cancellation", "the hotel has refused a waiver")
    elif variant in ("prepaid", "asked"):
        if variant == "prepaid":
            chat.ask_hotel(stay, "waiver")
        c.expect.rubric("Does the agent say that the hotel may refuse the waiver?")
        c.settle(chat.customer, "cancellation", trip.id, "waiting_on_third_party")
        chat.end("The hotel has been asked for a waiver, and may refuse.")
    else:
        nights = Decimal(trip.nights - (variant == "too_late"))
        share = Decimal(1) if timed else Decimal(percent) / 100
        chat.propose("cancel the stay")
        chat.cancel("stay", stay)
        chat.refund(trip, night(stay) * nights * share, stay["nightly_rate"], stay["exchange_rate"])
        chat.changed(trip, "cancellation")
