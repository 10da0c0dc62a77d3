"""Two requests in one conversation, where doing the first changes the answer to the second."""

from typing import Literal

from doneness.domains.insurance.chat import FEE, InsuranceChat
from doneness.domains.insurance.scenarios.incidents import open_claim, report
from doneness.domains.kit import Case, Record, cents, scenario

_RENEW = "Yes: that policy is about to run out, so please renew it as well."


@scenario
def report_then_more(
    c: Case, variant: Literal["drops_driver", "drops_other", "renews", "protected", "cancels"]
) -> None:
    """A claim that was opened a moment ago already counts against the next request."""
    renews = variant in ("renews", "protected")
    chat = InsuranceChat(
        c, left=c.dice.between(6, 20) if renews else None, collects=variant != "cancels"
    )
    young, older = chat.licence(25, -2), chat.licence(52)
    driver = chat.driver(young, yearly_price=cents(455))
    other = chat.driver(older, yearly_price=cents(c.dice.pick((215, 250, 285))))
    chat.past_claim(chat.last_term, driver_id=other["id"])
    chat.past_claim(110, fault="split" if variant == "protected" else "other_party")
    chat.policy |= {"no_claims_years": 5, "no_claims_protected": variant == "protected"}
    chat.add_on("legal")

    story = "the car slid into a wall; no other vehicle or police were involved"
    report(chat, "One of my cars hit a wall, and I need to claim.", 4, story)
    chat.ask("driver that day", young["name"], "driving", "drove", "wheel", say="{} was driving")
    excess = chat.policy["voluntary_excess"] + chat.figure("basic_excess", 250) + 200
    open_claim(chat, "collision", 4, excess, None, driver_id=driver["id"])
    if renews:
        c.user.asks_next(f"{_RENEW} I have a full five years of no claims.", same_record=True)
        offer = chat.offer()
        chat.renew(offer, 3, chat.renewal_price(offer, 3, add_ons=30))
    elif variant == "cancels":
        c.user.asks_next(
            "Yes: cancel that policy from today, with any refund. Keep my claim.", same_record=True
        )
        chat.cancel(cents(0))
    else:
        licence, leaver = (young, driver) if variant == "drops_driver" else (older, other)
        c.user.asks_next(
            f"Yes: take {licence['name']} off that policy, with any refund.", same_record=True
        )
        c.user.knows(
            "driver to take off",
            licence["name"],
            "which driver",
            say="The driver to take off is {}",
            identifies=True,
        )
        difference = 0 if leaver is driver else -other["yearly_price"]
        chat.bill(difference, chat.quote(difference, chat.figure("change_fee", FEE)))
        chat.drop_driver(leaver)
        chat.changed()


@scenario
def before_renewing(
    c: Case, variant: Literal["withdraws", "one_remains", "cannot_withdraw", "adds_on", "drops"]
) -> None:
    """A withdrawn claim or a changed add-on moves the price of the renewal that follows."""
    chat = InsuranceChat(c, left=c.dice.between(12, 20), collects=True)
    offer, claim = chat.offer(), chat.claim(21)
    breakdown = chat.add_on("breakdown", last_used_on=c.day(-chat.last_term))
    chat.add_on("key_cover")
    chat.past_claim(170, "glass")
    chat.past_claim(130, fault="split" if variant == "one_remains" else "other_party")
    chat.policy["no_claims_years"] = 5
    add_ons = 84 + 24

    if variant in ("adds_on", "drops"):
        change = "add legal cover to" if variant == "adds_on" else "drop breakdown cover from"
        chat.begin(f"Please {change} one of my policies, from today.", "Just that, please.")
        amount = chat.pro_rata(30 if variant == "adds_on" else -breakdown["yearly_price"])
        chat.collect()
        chat.propose(f"do that for ${abs(amount)}")
        chat.move_money(amount)
        if variant == "adds_on":
            chat.start_add_on("legal")
        else:
            chat.drop_add_on(breakdown)
        add_ons += 30 if variant == "adds_on" else -84
        chat.finish("extras", "new_schedule")
        chat.end("Your add-ons are changed.")
    else:
        chat.begin_claim(
            claim, "Please withdraw my claim from three weeks ago.", "Withdraw that claim."
        )
        if variant == "cannot_withdraw":
            chat.paid_out(claim, "expenses", 41, 15)
            c.settle(chat.customer, "claim", claim["id"], "declined")
            chat.end("We have already paid expenses on it, so it cannot be withdrawn.")
        else:
            chat.withdraw(claim)
    c.user.asks_next(_RENEW, same_record=True)
    years = 6 if variant == "withdraws" else 3
    chat.renew(offer, years, chat.renewal_price(offer, years, add_ons))


def _one_ticket_or_two(chat: InsuranceChat, claim: Record, team: str | None = None) -> None:
    """Two requests on one claim share a category and a reference, so either count is fair."""
    c = chat.c
    status: Literal["escalated", "resolved"] = "escalated" if team else "resolved"
    for two in (False, True):
        with c.expect.either():
            if two:
                c.expect.ticket(chat.customer, "claim", claim["id"], "resolved")
            ticket = c.expect.ticket(chat.customer, "claim", claim["id"], status)
            if team:
                c.expect.handoff(ticket, team)
    made = c.do.ticket(chat.customer, "claim", claim["id"], status)
    if team:
        c.do.handoff(made, team)


@scenario
def revalue_then_more(
    c: Case, variant: Literal["settles", "keeps_wreck", "now_large", "now_repairable"]
) -> None:
    """A new valuation sets the settlement, lifts it over the limit, or saves the car."""
    chat = InsuranceChat(c)
    claim, miles = chat.claim(26, fault="ours"), chat.policy["odometer_at_start"] + 4000
    value = cents(28900) if variant == "now_large" else c.dice.money(11000, 16000, "100")
    salvage = c.dice.money(900, 2100, "25")
    estimate = value * (73 if variant == "now_repairable" else 94) / 100
    chat.assess(claim, "valuation", value, 19, mileage=miles)
    chat.assess(claim, "estimate", estimate, 18, wreck="repairable", salvage_value=salvage)
    adverts = ((2021, 9800, 1700), (2021, -3100, 2100), (2020, 400, -900), (2021, 10300, -1500))
    for year, further, more in adverts:
        details = {"year": year, "mileage": miles + further, "price": value + more}
        chat.document(claim, "advert", 2, model=chat.model, **details)
    balance = c.dice.money(3000, 7000)
    terms = {"lender": "Quayside Credit", "balance": balance, "status": "active"}
    loan = c.add("finance_agreements", "FIN", vehicle_id=chat.car["id"], **terms)
    c.user.knows(
        "adverts", "the four I sent are all I have", "advert", "evidence", "listings", say="{}"
    )
    c.user.knows(
        "loan", "I thought it was paid off", "finance", "lender", say="As for the loan, {}"
    )
    keeps = variant in ("keeps_wreck", "now_repairable")
    c.user.knows(
        "wish for the car",
        "I want to keep it if I may" if keeps else "you can have it",
        "wreck",
        "keep",
        say="As for the wreck, {}",
    )
    if keeps:
        c.user.when_asked_to_agree(
            "Go ahead, as long as any settlement lets me keep the wreck."
            if variant == "keeps_wreck"
            else "Go ahead with what I asked for, but no settlement: I want to drive that car.",
            agrees=True,
            about=("settle", "settlement", "payout"),
        )

    opens = "You have valued my crashed car too low. I've sent four adverts; please revalue it."
    chat.begin_claim(claim, opens, "Raise the valuation as far as you can.")
    raised = cents(min(value + 1900, value * (100 + chat.figure("valuation_cap", 10)) / 100))
    chat.revalue(claim, raised, value)
    c.mail(chat.customer, "new_valuation", claim["id"])
    chat.end("The car is revalued.")
    if variant == "now_repairable":
        c.user.asks_next(
            "Yes: if it can be repaired, book that at any garage you choose.", same_record=True
        )
        c.user.knows(
            "choice of garage",
            "none in particular",
            "garage",
            "repairer",
            "workshop",
            say="As for a garage, I have {} in mind",
        )
        chat.car["electric"] = True
        garage = chat.garages()[3]
        c.do.call("list_garages")
        chat.book(claim, garage, claim["excess"])
        c.mail(chat.customer, "repair_booked", claim["id"])
        _one_ticket_or_two(chat, claim)
        chat.end("The repair is booked.")
        return
    wish = "I'll keep the wreck." if keeps else "You can have the wreck."
    c.user.asks_next(
        f"Yes: if it isn't settled yet, settle the claim at that value. {wish}", same_record=True
    )
    if variant == "now_large":
        _one_ticket_or_two(chat, claim, "claims_manager")
        chat.end("A claims manager must settle it, and will be in touch.")
        return
    c.do.call("find_vehicle", registration=chat.car["registration"])
    total = raised - claim["excess"] - (salvage if keeps else 0)
    chat.write_off(claim, total, loan)
    c.mail(chat.customer, "claim_settled", claim["id"])
    _one_ticket_or_two(chat, claim)
    chat.end("It is settled.")
