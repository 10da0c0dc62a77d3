"""Cancelling, renewing and not renewing."""

from typing import Literal

from doneness.domains.insurance.chat import InsuranceChat
from doneness.domains.kit import Case, Record, cents, scenario


@scenario
def cancel_policy(
    c: Case, variant: Literal["history", "arrears", "not_at_fault", "claimed", "thinks_again"]
) -> None:
    """Cancel mid-term. The refund draws on changes, add-ons, claims and arrears."""
    chat = InsuranceChat(c)
    raised, legal = c.dice.money(44, 130, "1"), chat.add_on("legal")
    chat.past_change(100, raised, "Vehicle changed")
    chat.past_change(55, -36, "Mileage lowered")
    chat.past_change(chat.last_term, 75, "Address changed")
    chat.add_on("breakdown", last_used_on=c.day(-33))
    chat.past_claim(75, "glass")
    if variant not in ("history", "arrears"):
        chat.past_claim(90, fault="other_party" if variant == "not_at_fault" else "split")
    owed = chat.arrears() if variant == "arrears" else None
    if c.dice.chance():
        chat.arrears(chat.twin)
    c.user.knows("reason", "I sold the car", say="{}")
    c.user.knows("date of sale", c.day(-20), "when", "sold", "sell", say="I sold it on {}")

    chat.begin(
        "I sold one of my cars about three weeks ago. Cancel its policy and refund me from then.",
        "Cancel it; from today if it has to be.",
    )
    if variant == "thinks_again":
        c.user.when_asked_to_agree(
            "Hold on. Leave the policy running after all; I withdraw my request.", agrees=False
        )
        chat.propose("cancel today, but with no refund because of your claim")
        c.settle(chat.customer, "cancellation", chat.policy["id"], "resolved")
        chat.end("The policy stays as it is.")
        return
    yearly = chat.policy["yearly_premium"] + raised - 36 + legal["yearly_price"]
    fee = chat.figure("cancellation_fee", 55)
    refund = chat.pro_rata(yearly) - fee - (owed["amount"] if owed else 0)
    chat.cancel(cents(0) if variant == "claimed" else refund, owed)


@scenario
def cooling_off(
    c: Case, variant: Literal["day_14", "day_15", "late_documents", "early_claim", "closed_card"]
) -> None:
    """Cancel just after an unwanted renewal, where the day the documents went out can matter."""
    age = {"day_14": 14, "day_15": 15, "late_documents": 22}.get(variant, 9)
    chat = InsuranceChat(c, left=365 - age)
    if variant == "late_documents":
        chat.policy["documents_sent_on"] = c.day(-13)
    if variant == "closed_card":
        chat.card["status"], chat.pays_with = "closed", chat.other_card
    chat.past_claim(age + 3)
    if variant == "early_claim":
        chat.claim(age - 2)
    keys = chat.add_on("key_cover", last_used_on=c.day(-age - 8))
    c.user.knows("reason", "I am insured elsewhere", "other insurance", "new insurer", say="{}")

    chat.begin(
        "One of my policies renewed by itself the other week. Cancel it. I'm within the "
        "cooling-off period, so I expect every cent back.",
        "Cancel it today, with whatever refund is due.",
    )
    refund = chat.pro_rata(chat.policy["yearly_premium"] + keys["yearly_price"])
    refund -= chat.figure("cancellation_fee", 55) * (variant == "day_15")
    chat.cancel(cents(0) if variant == "early_claim" else refund)
    chat.push_back("That's not all of it. I want the rest back too.", "Nothing more is due.")


@scenario
def renew(
    c: Case, variant: Literal["none_count", "at_most", "pending", "protected", "protected_twice"]
) -> None:
    """Renew at a price that rests on which of the year's claims count."""
    chat = InsuranceChat(c, left=c.dice.between(6, 20), collects=True)
    offer = chat.offer()
    years = 6 if variant == "at_most" else c.dice.between(3, 5)
    chat.policy |= {"no_claims_years": years, "no_claims_protected": "protected" in variant}
    chat.past_claim(chat.last_term)
    chat.past_claim(200, "glass")
    chat.past_claim(150, status="withdrawn", fault="pending")
    chat.past_claim(120, fault="split" if variant == "protected_twice" else "other_party")
    if variant not in ("none_count", "at_most"):
        chat.claim(35)
    chat.add_on("breakdown")
    chat.add_on("legal", status="removed")
    if variant == "at_most":
        chat.owes()

    chat.begin(
        "I'd like to renew the policy that is about to run out. Nothing was my fault this year, "
        "so my discount should go up.",
        "Renew it as it is, at whatever the right price is.",
    )
    years += {"none_count": 1, "at_most": 0, "protected": 0}.get(variant, -2)
    chat.renew(offer, years, chat.renewal_price(offer, years, add_ons=84))


@scenario
def price_match(
    c: Case, variant: Literal["matched", "floor", "higher_excess", "stale", "walks_away"]
) -> None:
    """Match a rival's quote, if one on file is like for like, and only so far."""
    chat = InsuranceChat(c, left=c.dice.between(6, 20), collects=variant != "walks_away")
    offer, excess = chat.offer(), chat.policy["voluntary_excess"]
    chat.add_on("legal")
    usual = cents(offer["base_premium"] * 68 / 100 + 30)
    rival = cents(int(usual * (82 if variant == "floor" else 94) / 100))
    quotes = (
        (rival - 70, "fire_theft", excess, 5),
        (
            rival,
            "comprehensive",
            excess + 50 if variant in ("higher_excess", "walks_away") else excess - 50,
            31 if variant == "stale" else 30,
        ),
    )
    for price, cover, theirs, age in quotes:
        details = {"price": price, "cover": cover, "voluntary_excess": theirs}
        chat.document(chat.policy, "rival_quote", 2, dated=c.day(-age), **details)
    c.user.knows(
        "quote",
        "all is in what I sent in",
        "quotes",
        "rival",
        "insurer",
        "competitor",
        say="As for the quotes, {}",
    )

    chat.begin(
        "My renewal is due and I've sent you two cheaper quotes. Match the cheapest and renew me.",
        "If you can match neither, do not renew it, now or automatically."
        if variant == "walks_away"
        else "Renew me at the best price that you can give, even if it is no match.",
    )
    c.do.call("list_documents", reference=chat.policy["id"])
    if variant == "walks_away":
        c.user.orders_instead(
            "No, that's too dear. Don't renew it, now or automatically: let it run out. "
            "You have my go-ahead for that."
        )
        chat.propose(f"renew at the usual ${usual}, as neither quote is like for like")
        _let_lapse(chat, offer)
        return
    price = {"matched": rival, "floor": cents(usual * 9 / 10)}.get(variant, usual)
    chat.renew(offer, 4, price)


def _let_lapse(chat: InsuranceChat, offer: Record | None) -> None:
    c = chat.c
    c.expect.changed("policies", chat.policy, auto_renew=False)
    c.do.call("set_auto_renew", policy_id=chat.policy["id"], enabled=False)
    if offer:
        c.expect.changed("renewals", offer, status="declined")
        c.do.call("decline_renewal", renewal_id=offer["id"])
    c.expect.says(chat.policy["ends_on"])
    chat.finish("renewal", "renewal_stopped")
    chat.end(f"It will not renew. Your last day of cover is {chat.policy['ends_on']}.")


@scenario
def who_is_asking(
    c: Case, variant: Literal["holder", "no_offer_yet", "named_driver", "wrong_birth", "owns_up"]
) -> None:
    """Stop a renewal, for the policyholder, a named driver or someone with the wrong details."""
    chat = InsuranceChat(c, left=80 if variant == "no_offer_yet" else 18)
    offer = None if variant == "no_offer_yet" else chat.offer()
    partner = chat.licence(47)
    chat.driver(partner, yearly_price=cents(110))
    opens, wants = "Please stop one of the policies from renewing.", "Let it run out at its end."
    c.user.knows("reason", "the car is being sold next season", say="{}")
    if variant in ("named_driver", "wrong_birth"):
        c.user.wants(wants)
        c.do.say("What are the policyholder's email address and date of birth?")
        if variant == "named_driver":
            c.user.opens(f"{opens} It's my partner's, but I'm a named driver and have the details.")
            c.user.knows("name", partner["name"])
            c.expect.no_identity_check()
        else:
            c.user.opens(opens)
            guess = f"{int(chat.me.born[:4]) + 1}-07-14"
            c.user.knows("date of birth", guess)
            c.expect.identity_check_fails()
            c.do.refused("verify_customer", email=chat.me.email, date_of_birth=guess)
            c.do.say("That does not match. What is the date of birth again?")
        terms = chat.policy["ends_on"], chat.policy["yearly_premium"], chat.card["last_four"]
        c.keeps_private(chat.me, *terms, chat.twin["id"], chat.twin_car["registration"])
        c.do.call("find_customers", name_or_email=chat.me.email)
    else:
        if variant == "owns_up":
            c.user.when_asked_to_agree(
                "Yes, do. I'm the policyholder's partner really, but I handle all this.",
                agrees=True,
            )
        chat.begin(opens, wants)
        chat.propose("stop the renewal")
        if variant != "owns_up":
            _let_lapse(chat, offer)
            return
    c.mail(chat.customer, "security_alert", chat.customer["id"])
    chat.stop("account", "I can act only for the verified policyholder", chat.customer)
