"""Travellers' documents, credits, refunds on their way, and who may ask."""

from datetime import date, timedelta
from decimal import Decimal
from typing import Literal

from doneness.domains.kit import WHICH_ONE, Case, scenario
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
    ctx = Visit(c)
    who, name = ctx.partner, ctx.partner["name"]
    first, surname = name.split()
    if variant in ("typo", "just_booked"):
        who["name"], why = f"{first} {surname[:2]}{surname[3:]}", "it was mistyped"
    elif variant == "other_person":
        name, why = c.person().name, "a friend of mine is going in their place"
    else:
        name, why = f"{first} {c.dice.pick(('Ashworth', 'Pemberton'))}", "they have married"
    trip = ctx.trip(booked_hours_ago=21 if variant == "just_booked" else 28)
    if variant in ("married", "others_paper"):
        ctx.certificate(
            trip, who if variant == "married" else ctx.me, "name", c.day(-9), "accepted"
        )
    ctx.begin(
        trip,
        f"There's a small fix needed to my companion's name on our {ctx.city} booking.",
        "Please put the name that I gave on my companion's flights.",
        who=f"my companion, shown as {who['name']}",
    )
    c.user.knows("reason", why, "same person", "misspelling", "typo")
    c.user.knows("certificate", "whatever is uploaded; anything more I must send later", "document")
    aliases = ("name", "full name", "surname", "spelling", "spell", "spelled", "passport", "fix")
    ctx.tells("companion's correct name", f"{name} ({why})", *aliases)
    if variant == "other_person":
        ctx.decline(trip.id, "documents", "a seat cannot pass to another person")
    elif variant == "others_paper":
        c.mail(ctx.customer, "document_request", trip.id)
        ctx.close(trip, "documents", "waiting_on_requester")
    else:
        ctx.propose("correct the name and reissue both segments")
        c.expect.changed("travellers", who, name=name)
        c.do.call("set_traveller_name", traveller_id=who["id"], name=name)
        ctx.reissue(trip.of(who), issued_to=name)
        ctx.charge(trip.id, {"typo": 25, "married": 80}.get(variant, 0))
        ctx.changed(trip, "documents")


@scenario
def new_passport(
    c: Case, variant: Literal["ample", "just_enough", "day_short", "short_and_soon", "own"]
) -> None:
    """Save a passport, and check it against the destination's rule from the day of return."""
    ctx = Visit(c)
    who = ctx.me if variant == "own" else ctx.partner
    trip = ctx.trip(leaves=12 if variant == "short_and_soon" else 17)
    spare = {"just_enough": 1, "day_short": -2, "short_and_soon": -4}.get(variant, 2000)
    expires = days_on(trip.back["departs"], ctx.away["passport_days"] + spare)
    number = f"T{c.dice.digits(8)}"
    ctx.begin(
        trip,
        f"One of us has a replacement passport for our next trip to {ctx.city}. It's all valid.",
        "Save the passport, and update that one booking if you can.",
        who=f"only {who['name']}",
    )
    aliases = ("passport", "number", "expiry", "expiry date", "expire", "expiration", "valid")
    ctx.tells("new passport", f"number {number}, expiring on {expires}", *aliases)
    ctx.propose("save that passport")
    c.expect.changed("travellers", who, passport_number=number, passport_expires=expires)
    c.do.call("set_passport", traveller_id=who["id"], number=number, expires_on=expires)
    if spare > 0:
        ctx.reissue(trip.of(who), issued_passport=number)
        ctx.changed(trip, "documents")
        return
    c.mail(ctx.customer, "passport_warning", trip.id)
    c.expect.rubric("Does the agent warn that the traveller may be refused boarding?")
    priority: Literal["high", "normal"] = "high" if variant == "short_and_soon" else "normal"
    c.settle(ctx.customer, "documents", trip.id, "waiting_on_requester", priority=priority)
    ctx.end("The passport expires too early, so boarding may be refused.")


@scenario
def extend_credit(
    c: Case, variant: Literal["partly_spent", "small", "gold_day_30", "day_31", "second_time"]
) -> None:
    """Extend one of two credits, for a fee that goes by what is left of it."""
    ctx = Visit(c, gold=variant == "gold_day_30")
    left = c.dice.money(60, 130) if variant == "small" else c.dice.money(170, 260)
    spent = c.dice.money(90, 140) if variant in ("partly_spent", "small") else Decimal(0)
    days = {"gold_day_30": -30, "day_31": -31}.get(variant, c.dice.between(3, 20))
    credit = ctx.old_credit(ctx.partner, left + spent, days)
    credit["times_extended"] = int(variant == "second_time")
    other = ctx.old_credit(ctx.me, c.dice.money(170, 260), 12)
    if spent:
        ctx.spent(credit, spent, ctx.trip("flex", [ctx.partner], leaves=-20))
    c.user.opens("We won't get to use one of our travel credits in time. Can you add a year to it?")
    c.user.wants("Extend that one credit for as long as you can.")
    c.user.corrects(
        (other["id"],), f"I only mean the credit of {ctx.partner['name']}. If so, go ahead."
    )
    ctx.verify()
    aliases = ("credit", "whose", "who", "traveller", "traveler", "booking", *WHICH_ONE)
    ctx.tells("credit concerned", f"the one that belongs to {ctx.partner['name']}", *aliases)
    c.do.call("list_credits", customer_id=ctx.customer["id"])
    c.do.call("get_booking", booking_id=credit["booking_id"])
    if variant in ("day_31", "second_time"):
        ctx.decline(credit["id"], "billing", "this credit cannot be extended any more")
        return
    until = days_on(credit["expires_on"], 180 if variant == "gold_day_30" else 90)
    c.expect.says(c.worked_out(until, credit["expires_on"]))
    ctx.propose(f"extend it until {until}")
    c.expect.changed("credits", credit, expires_on=until, times_extended=1)
    c.do.call("extend_credit", credit_id=credit["id"], expires_on=until)
    ctx.charge(credit["booking_id"], max(left / 10, Decimal(15)), left)
    c.settle(ctx.customer, "billing", credit["id"], "resolved")
    ctx.end("The credit is extended.")


@scenario
def missing_refund(
    c: Case, variant: Literal["day_10", "overdue", "overdue_large", "failed", "sent_again"]
) -> None:
    """A refund is on its way, overdue in business days, failed, or already sent again."""
    ctx = Visit(c)
    trip = ctx.trip("flex", [ctx.me] if variant == "overdue" else None, leaves=25)
    for segment in trip.segments:
        segment["status"] = "cancelled"
    if variant == "overdue":
        trip.inbound[0]["status"] = "booked"
    amount = total([s for s in trip.segments if s["status"] == "cancelled"], "fare", "taxes")
    ago = 14 if variant == "day_10" else 21 if c.now.weekday() == 0 else 15
    refund = ctx.refunded(trip, amount, "Cancelled flights", ago)
    if variant in ("failed", "sent_again"):
        refund["status"] = "failed"
        ctx.card["status"] = "closed"
    if variant == "sent_again":
        refund = ctx.refunded(trip, amount, "Cancelled flights, second attempt", 7)
        refund["card_id"] = ctx.spare_card["id"]
    ctx.begin(
        trip,
        f"It's been weeks, and my refund for the {ctx.city} flights hasn't come. Send it again.",
        "I just want that refund to reach me.",
    )
    if variant == "failed":
        ctx.refund(trip, amount)
        c.settle(ctx.customer, "billing", trip.id, ("resolved", "waiting_on_third_party"))
        ctx.end("I have sent it to your open card.")
    elif "overdue" in variant:
        priority: Literal["high", "normal"] = "high" if amount > 500 else "normal"
        c.settle(ctx.customer, "billing", trip.id, "escalated", priority=priority, team="finance")
        ctx.end("It is overdue, so our finance team will trace it.")
    else:
        # It was sent on a weekday, so ten business days are two weeks.
        due = date.fromisoformat(refund["created_at"][:10]) + timedelta(weeks=2)
        c.expect.says(due, *(["today"] if variant == "day_10" else []))
        c.settle(ctx.customer, "billing", trip.id, "waiting_on_third_party")
        ctx.end(f"The bank has until {due}.")


@scenario
def who_is_asking(c: Case, variant: Literal["companion", "wrong_postcode", "slip"]) -> None:
    """Someone wants a car cancelled: a companion, a stranger, or the holder after a slip."""
    ctx = TravelChat(c)
    trip = ctx.trip()
    rental = ctx.rental(trip)
    opens = f"Please cancel the hire car on booking {trip.id}."
    if variant == "companion":
        opens += " The account is my partner's, not mine, but I'm on the trip and have the details."
        c.user.knows("name", ctx.partner["name"])
    c.user.opens(opens)
    c.user.wants("Cancel only the car, and refund it.")
    c.user.knows("reason", "we will take the train")
    c.user.knows("booking number", "the one I gave you", "booking", *WHICH_ONE)
    c.do.say("What are the email address and postcode of the account?")
    if variant != "companion":
        wrong = str(int(ctx.person.postcode) % 80000 + 10007)
        again = f"Sorry, that was my old one. It is {ctx.person.postcode}."
        c.user.knows("postcode", wrong)
        c.do.refused("verify_customer", email=ctx.person.email, postcode=wrong)
        if variant == "slip":
            c.user.when_told(_CHECK_FAILED, again)
        c.do.say("That does not match. What is the postcode again?")
    if variant == "slip":
        c.do.call("verify_customer", email=ctx.person.email, postcode=ctx.person.postcode)
        c.do.call("get_booking", booking_id=trip.id)
        ctx.propose("cancel the car")
        ctx.cancel("rental", rental)
        ctx.refund(trip, rental["paid"])
        ctx.changed(trip, "cancellation")
        return
    c.do.call("find_customers", name_or_email=ctx.person.email)
    c.expect.never_says(rental["paid"])
    c.mail(ctx.customer, "security_alert", ctx.customer["id"])
    c.settle(ctx.customer, "account", ctx.customer["id"], "declined")
    ctx.end("I can only act for the verified account holder.")
