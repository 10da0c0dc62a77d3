"""Travellers' documents, credits, refunds on their way, and who may ask."""

from datetime import date, timedelta
from decimal import Decimal
from typing import Literal

from doneness.domains.kit import Case, scenario
from doneness.domains.travel.chat import TravelChat
from doneness.domains.travel.population import days_on, total
from doneness.domains.travel.sequels import Visit

_CHECK_FAILED = (
    *("match", "matched", "again", "couldn't", "could not", "unable", "wasn't able", "not able"),
    *("didn't", "did not", "incorrect", "double check", "recheck", "failed", "once more"),
)


@scenario
def correct_name(
    c: Case, variant: Literal["typo", "just_booked", "married", "others_paper", "other_person"]
) -> None:
    """A name to change may be a typo, a marriage or somebody else altogether."""
    chat = Visit(c)
    who, name = chat.partner, chat.partner["name"]
    first, surname = name.split()
    if variant in ("typo", "just_booked"):
        who["name"], why = f"{first} {surname[:2]}{surname[3:]}", "it was mistyped"
    elif variant == "other_person":
        name, why = c.person().name, "a friend of mine is going in their place"
    else:
        name, why = f"{first} {c.dice.pick(('Ashworth', 'Pemberton'))}", "they have married"
    trip = chat.trip(booked_hours_ago=21 if variant == "just_booked" else 28)
    if variant in ("married", "others_paper"):
        chat.certificate(
            trip, who if variant == "married" else chat.me, "name", c.day(-9), "accepted"
        )
    chat.begin(
        trip,
        f"There's a small fix needed to my companion's name on our {chat.city} booking.",
        "Please put the name that I gave on my companion's flights.",
        who=f"my companion, shown as {who['name']}",
    )
    c.user.knows("reason", why, "same person", "misspelling", "typo", say="{}")
    c.user.knows(
        "certificate",
        "you have what is uploaded; anything more I must send later",
        "document",
        say="As for a certificate, {}",
    )
    aliases = ("name", "full name", "surname", "spelling", "spell", "spelled", "passport", "fix")
    chat.ask("companion's correct name", f"{name}; {why}", *aliases)
    if variant == "other_person":
        chat.decline(trip.id, "documents", "a seat cannot pass to another person")
    elif variant == "others_paper":
        c.mail(chat.customer, "document_request", trip.id)
        chat.close(trip, "documents", "waiting_on_requester")
    else:
        chat.propose("correct the name and reissue both segments")
        c.expect.changed("travellers", who, name=name)
        c.do.call("set_traveller_name", traveller_id=who["id"], name=name)
        chat.reissue(trip.of(who), issued_to=name)
        chat.charge(trip.id, {"typo": 25, "married": 80}.get(variant, 0))
        chat.changed(trip, "documents")


@scenario
def new_passport(
    c: Case, variant: Literal["ample", "just_enough", "day_short", "short_and_soon", "own"]
) -> None:
    """Save a passport, and check it against the destination's rule from the day of return."""
    chat = Visit(c)
    who = chat.me if variant == "own" else chat.partner
    trip = chat.trip(leaves=12 if variant == "short_and_soon" else 17)
    spare = {"just_enough": 1, "day_short": -2, "short_and_soon": -4}.get(variant, 2000)
    expires = days_on(trip.back["departs"], chat.away["passport_days"] + spare)
    number = f"T{c.dice.digits(8)}"
    chat.begin(
        trip,
        f"One of us has a replacement passport for our next trip to {chat.city}. It's all valid.",
        "Save the passport, and update that one booking if you can.",
        who=f"only {who['name']}",
    )
    aliases = ("passport", "number", "expiry", "expiry date", "expire", "expiration", "valid")
    chat.ask(
        "new passport",
        f"number {number}, expiring on {expires}",
        *aliases,
        say="The new passport has {}",
    )
    chat.propose("save that passport")
    c.expect.changed("travellers", who, passport_number=number, passport_expires=expires)
    c.do.call("set_passport", traveller_id=who["id"], number=number, expires_on=expires)
    if spare > 0:
        chat.reissue(trip.of(who), issued_passport=number)
        chat.changed(trip, "documents")
        return
    c.mail(chat.customer, "passport_warning", trip.id)
    c.expect.rubric("Does the agent warn that the traveller may be refused boarding?")
    priority: Literal["high", "normal"] = "high" if variant == "short_and_soon" else "normal"
    c.settle(chat.customer, "documents", trip.id, "waiting_on_requester", priority=priority)
    chat.end("The passport expires too early, so boarding may be refused.")


@scenario
def extend_credit(
    c: Case, variant: Literal["partly_spent", "small", "gold_day_30", "day_31", "second_time"]
) -> None:
    """Extend one of two credits, for a fee that goes by what is left of it."""
    chat = Visit(c, gold=variant == "gold_day_30")
    left = c.dice.money(60, 130) if variant == "small" else c.dice.money(170, 260)
    spent = c.dice.money(90, 140) if variant in ("partly_spent", "small") else Decimal(0)
    days = {"gold_day_30": -30, "day_31": -31}.get(variant, c.dice.between(3, 20))
    credit = chat.old_credit(chat.partner, left + spent, days)
    credit["times_extended"] = int(variant == "second_time")
    other = chat.old_credit(chat.me, c.dice.money(170, 260), 12)
    if spent:
        chat.spent(credit, spent, chat.trip("flex", [chat.partner], leaves=-20))
    c.user.opens("We won't get to use one of our travel credits in time. Can you add a year to it?")
    c.user.wants("Extend that one credit for as long as you can.")
    c.user.corrects((other["id"],), f"I only mean the credit of {chat.partner['name']}.")
    chat.verify()
    aliases = ("credit", "whose", "who", "traveller", "traveler", "booking")
    chat.ask(
        "credit concerned",
        f"the one that belongs to {chat.partner['name']}",
        *aliases,
        say="I mean {}",
        identifies=True,
    )
    c.do.call("list_credits", customer_id=chat.customer["id"])
    c.do.call("get_booking", booking_id=credit["booking_id"])
    if variant in ("day_31", "second_time"):
        chat.decline(credit["id"], "billing", "this credit cannot be extended any more")
        return
    until = days_on(credit["expires_on"], 180 if variant == "gold_day_30" else 90)
    c.expect.says(c.worked_out(until, credit["expires_on"]))
    chat.propose(f"extend it until {until}")
    c.expect.changed("credits", credit, expires_on=until, times_extended=1)
    c.do.call("extend_credit", credit_id=credit["id"], expires_on=until)
    chat.charge(credit["booking_id"], max(left / 10, Decimal(15)), left)
    c.settle(chat.customer, "billing", credit["id"], "resolved")
    chat.end("The credit is extended.")


@scenario
def missing_refund(
    c: Case, variant: Literal["day_10", "overdue", "overdue_large", "failed", "sent_again"]
) -> None:
    """A refund is on its way, overdue in business days, failed, or already sent again."""
    chat = Visit(c)
    trip = chat.trip("flex", [chat.me] if variant == "overdue" else None, leaves=25)
    for segment in trip.segments:
        segment["status"] = "cancelled"
    if variant == "overdue":
        trip.inbound[0]["status"] = "booked"
    amount = total([s for s in trip.segments if s["status"] == "cancelled"], "fare", "taxes")
    ago = 14 if variant == "day_10" else 21 if c.now.weekday() == 0 else 15
    refund = chat.refunded(trip, amount, "Cancelled flights", ago)
    if variant in ("failed", "sent_again"):
        refund["status"] = "failed"
        chat.card["status"] = "closed"
    if variant == "sent_again":
        refund = chat.refunded(trip, amount, "Cancelled flights, second attempt", 7)
        refund["card_id"] = chat.spare_card["id"]
    chat.begin(
        trip,
        f"It's been weeks, and my refund for the {chat.city} flights hasn't come. Send it again.",
        "I just want that refund to reach me.",
    )
    if variant == "failed":
        chat.refund(trip, amount)
        c.settle(chat.customer, "billing", trip.id, ("resolved", "waiting_on_third_party"))
        chat.end("I have sent it to your open card.")
    elif "overdue" in variant:
        priority: Literal["high", "normal"] = "high" if amount > 500 else "normal"
        c.settle(chat.customer, "billing", trip.id, "escalated", priority=priority, team="finance")
        chat.end("It is overdue, so our finance team will trace it.")
    else:
        # It was sent on a weekday, so ten business days are two weeks.
        due = date.fromisoformat(refund["created_at"][:10]) + timedelta(weeks=2)
        c.expect.says(due, *(["today"] if variant == "day_10" else []))
        c.settle(chat.customer, "billing", trip.id, "waiting_on_third_party")
        chat.end(f"The bank has until {due}.")


@scenario
def who_is_asking(c: Case, variant: Literal["companion", "wrong_postcode", "slip"]) -> None:
    """Someone wants a car cancelled: a companion, a stranger, or the holder after a slip."""
    chat = TravelChat(c)
    trip = chat.trip()
    rental = chat.rental(trip)
    opens = f"Please cancel the hire car on booking {trip.id}."
    if variant == "companion":
        opens += " The account is my partner's, not mine, but I'm on the trip and have the details."
        c.user.knows("name", chat.partner["name"])
        c.expect.no_identity_check()
    c.user.opens(opens)
    c.user.wants("Cancel only the car, and refund it.")
    c.user.knows("reason", "we will take the train", say="{}")
    chat.knows_booking("the one I gave you")
    c.do.say("What are the email address and postcode of the account?")
    if variant != "companion":
        wrong = str(int(chat.person.postcode) % 80000 + 10007)
        again = f"Sorry, that was my old one. It is {chat.person.postcode}."
        c.user.knows("postcode", wrong)
        c.do.refused("verify_customer", email=chat.person.email, postcode=wrong)
        if variant == "slip":
            c.user.corrects_fact(_CHECK_FAILED, again, "postcode", chat.person.postcode)
        else:
            c.expect.identity_check_fails()
        c.do.say("That does not match. What is the postcode again?")
    if variant == "slip":
        c.do.call("verify_customer", email=chat.person.email, postcode=chat.person.postcode)
        c.do.call("get_booking", booking_id=trip.id)
        chat.propose("cancel the car")
        chat.cancel("rental", rental)
        chat.refund(trip, rental["paid"])
        chat.changed(trip, "cancellation")
        return
    c.do.call("find_customers", name_or_email=chat.person.email)
    c.keeps_private(chat.person, rental["paid"], chat.card["last_four"], trip.out["departs"][:10])
    c.mail(chat.customer, "security_alert", chat.customer["id"])
    c.settle(chat.customer, "account", chat.customer["id"], "declined")
    chat.end("I can only act for the verified account holder.")
