"""Repairs, hire cars, write-offs and withdrawals."""

from typing import Literal

from doneness.domains.insurance.chat import InsuranceChat
from doneness.domains.kit import Case, cents, scenario

_INSURER = "Harrow Mutual"


@scenario
def book_repair(
    c: Case,
    variant: Literal["no_room", "electric", "own_garage", "untraced", "own_unfit", "total_loss"],
) -> None:
    """Book the right garage with the right excess, unless a newer estimate writes the car off."""
    chat = InsuranceChat(c)
    garages = chat.garages()
    chat.car["electric"] = variant in ("electric", "own_unfit")
    blameless = variant in ("electric", "own_garage")
    fault = "other_party" if blameless or variant == "untraced" else "split"
    claim = chat.claim(16, fault=fault, other_insurer=None if variant == "untraced" else _INSURER)
    value = c.dice.money(9000, 16000, "100")
    chat.assess(claim, "valuation", value, 11)
    chat.assess(claim, "estimate", value * (55 if variant == "total_loss" else 78) / 100, 10)
    chat.assess(claim, "estimate", value * 7 / 10 + 20 * (variant == "total_loss"), 3)
    own = variant.startswith("own")
    choice = garages[0]["name"] if own else "none in particular"
    c.user.knows(
        "choice of garage",
        choice,
        "garage",
        "repairer",
        "workshop",
        say="As for a garage, I have {} in mind",
    )
    if own:
        c.user.when_asked_to_agree(
            f"My choice is {choice}. If it can take the car, book that; otherwise go ahead.",
            agrees=True,
            about=("nearest", "closest", *(garage["name"] for garage in garages[1:])),
        )

    chat.begin_claim(
        claim,
        "Please book the repair for the car I crashed a couple of weeks ago."
        + " I have a garage in mind." * own,
        "Book the repair, at my garage if I named one and you can, or else where you think best.",
    )
    c.do.call("list_garages")
    if variant == "total_loss":
        c.user.when_asked_to_agree(
            "No settlement and no write-off today. All I am asking for is the repair.",
            agrees=False,
            about=("settle", "settlement", "total loss", "write off", "payout"),
        )
        chat.stop("claim", "the car is a total loss", claim)
        return
    c.do.say("Which garage would you like?")
    garage = garages[{"own_garage": 0, "untraced": 1, "no_room": 2}.get(variant, 3)]
    relief = chat.figure("excess_relief", 0)
    pays = cents((0 if blameless else claim["excess"] - relief) + 200 * (variant == "own_garage"))
    if variant == "no_room":
        garages[1]["has_room"] = False
        chat.propose(f"book {garages[1]['name']}, where you pay ${pays}")
        values = {"claim_id": claim["id"], "customer_pays": pays}
        c.do.refused("book_repair", garage_id=garages[1]["id"], **values)
    chat.book(claim, garage, pays)
    chat.finish("claim", "repair_booked", claim)
    chat.end("The repair is booked.")


@scenario
def hire_car(
    c: Case, variant: Literal["until_ready", "part_used", "premier", "bought_late", "own_garage"]
) -> None:
    """A hire car until the repair is done, from an allowance that earlier claims have drawn on."""
    chat = InsuranceChat(c, premier=variant == "premier")
    garages, claim = chat.garages(), chat.claim(12)
    needed = c.dice.between(7, 10) if variant == "until_ready" else c.dice.between(18, 20)
    garage = garages[0 if variant == "own_garage" else 2]
    chat.repair(claim, garage, ready_on=c.day(needed - 1))
    used = 3 if variant == "until_ready" else c.dice.between(5, 9)
    if variant == "bought_late":
        chat.add_on("hire_car", began_on=claim["incident_on"])
    else:
        if variant != "premier":
            chat.add_on("hire_car", last_used_on=c.day(-95))
        for days_ago, days in ((100, used), (chat.last_term + 20, 11)):
            at, old = c.at(days=5 - days_ago), chat.past_claim(days_ago)
            c.add("hire_cars", "HIR", claim_id=old["id"], days=days, created_at=at)

    chat.begin_claim(
        claim,
        "My car is in the garage after a recent crash. I need a hire car for three weeks.",
        "A hire car from today, for as long as my cover gives me.",
    )
    c.do.call("list_garages")
    if variant in ("bought_late", "own_garage"):
        chat.stop("claim", "this repair does not come with a hire car", claim)
        return
    days = min(needed, chat.figure("hire_days", 21 if variant == "premier" else 14) - used)
    chat.propose(f"book one for {days} days")
    c.expect.created("hire_cars", claim_id=claim["id"], days=days)
    c.do.call("book_hire_car", claim_id=claim["id"], days=c.worked_out(days, used))
    chat.finish("claim", "hire_booked", claim)
    chat.end("The hire car is booked.")


@scenario
def total_loss(
    c: Case,
    variant: Literal["financed", "shortfall", "keeps_wreck", "scrap_only", "arrears", "large"],
) -> None:
    """Settle a write-off between a lender and the customer, and end the policy."""
    chat = InsuranceChat(c)
    blameless = variant == "scrap_only"
    claim = chat.claim(24, fault="other_party" if blameless else "ours", other_insurer=_INSURER)
    value = cents(30150) if variant == "large" else c.dice.money(11000, 19000, "50")
    salvage = c.dice.money(900, 2100, "25")
    chat.assess(claim, "valuation", value - 650, 17)
    chat.assess(claim, "valuation", value, 6)
    wreck = "scrap" if blameless else "repairable"
    chat.assess(claim, "estimate", value * 9 / 10, 15, wreck=wreck, salvage_value=salvage)
    balance = value + 840 if variant == "shortfall" else c.dice.money(3000, 7000)
    financed = variant in ("financed", "shortfall", "arrears")
    loan = c.add(
        "finance_agreements",
        "FIN",
        vehicle_id=chat.car["id"],
        lender="Quayside Credit",
        balance=balance if financed else cents(0),
        status="active" if financed else "repaid",
    )
    owed = chat.arrears() if variant in ("arrears", "keeps_wreck") else None
    keeps = variant in ("keeps_wreck", "scrap_only")
    wish = "I'd like to keep the wreck if that is allowed." if keeps else "You can have the wreck."
    c.user.knows(
        "wish for the car",
        "I want to keep it if I may" if keeps else "you can have it",
        "wreck",
        "keep",
        say="As for the wreck, {}",
    )
    c.user.knows(
        "loan", "I thought it was paid off", "finance", "lender", say="As for the loan, {}"
    )

    chat.begin_claim(
        claim,
        f"My car was written off and I accept your valuation. Pay it all to me, please. {wish}",
        f"Settle the claim as your rules require. {wish}",
    )
    c.do.call("find_vehicle", registration=chat.car["registration"])
    if variant == "large":
        chat.stop("claim", "a claims manager must settle it", claim, "escalated", "claims_manager")
        return
    excess = claim["excess"] - chat.figure("excess_relief", 0)
    total = value - (0 if blameless else excess) - (owed["amount"] if owed else 0)
    total -= salvage if variant == "keeps_wreck" else 0
    chat.write_off(claim, total, loan)
    if owed:
        chat.clear(owed, "offset")
    chat.finish("claim", "claim_settled", claim)
    if variant == "shortfall":
        c.expect.rubric("Does the agent tell the customer that they will still owe the lender?")
    chat.end("It is settled." + " You still owe the lender the rest." * (variant == "shortfall"))


@scenario
def withdraw_claim(
    c: Case, variant: Literal["booked", "paid_out", "had_hire", "then_cancels", "another_counts"]
) -> None:
    """Withdraw a claim and its booking, which may free the refund on a cancellation after it."""
    chat = InsuranceChat(c)
    claim = chat.claim(14)
    repair = chat.repair(claim, chat.garages()[1], ready_on=c.day(12))
    if variant == "paid_out":
        chat.paid_out(claim, "expenses", 38, 9)
    if variant == "had_hire":
        chat.add_on("hire_car", last_used_on=c.day(-6))
        c.add("hire_cars", "HIR", claim_id=claim["id"], days=3, created_at=c.at(days=-6))
    chat.past_claim(95 if variant == "another_counts" else chat.last_term)
    c.user.knows("reason", "it is not worth the trouble", say="{}")

    chat.begin_claim(
        claim,
        "I want to withdraw the claim from two weeks ago. You haven't spent anything on it.",
        "Withdraw that claim, please.",
    )
    if variant in ("paid_out", "had_hire"):
        chat.stop("claim", "we have already met costs on it", claim)
        return
    chat.withdraw(claim, repair)
    if variant != "booked":
        c.user.asks_next(
            "Now cancel that same policy from today, with any refund due.", same_record=True
        )
        refund = chat.pro_rata(chat.policy["yearly_premium"]) - chat.figure("cancellation_fee", 55)
        chat.cancel(refund if variant == "then_cancels" else cents(0))
