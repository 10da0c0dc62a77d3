"""Lost, damaged and frozen cards."""

from typing import Literal

from doneness.domains.bank.chat import BankChat
from doneness.domains.bank.population import MERCHANTS
from doneness.domains.bank.sequels import ANY, lost_card
from doneness.domains.kit import Case, scenario

_HOW = ("lost", "stolen", "what happened", "lose", "reason")


@scenario
def missing_card(
    c: Case, variant: Literal["day_365", "day_366", "stolen", "after_theft", "keeps_looking"]
) -> None:
    """Replace one of two cards. The fee depends on why, and on the other card's history."""
    bank = BankChat(c, premium=variant == "day_366", then=ANY)
    earlier = "stolen" if variant == "after_theft" else "damaged"
    days = {"day_365": 365, "day_366": 366}.get(variant, 90)
    bank.card_order(bank.other_card, earlier, days, "delivered")
    bank.knows_card()
    stolen = variant == "stolen"
    c.user.knows(
        "account of it", "it was stolen on the bus" if stolen else "I lost it", *_HOW, say="{}"
    )
    c.user.knows("home address", "the one you have on file", "address", say="My address is {}")
    wants = "Send a new card by express delivery."
    opens = f"One of my cards is gone. {wants}"
    c.user.knows("delivery speed", "express, as I said")
    bank.begin(opens, wants, "Which card is it, and was it lost or stolen?")
    if variant == "keeps_looking":
        c.user.orders_instead(
            "Wait, it may be at my sister's. Don't cancel or replace it; just freeze it for now.",
            agrees=False,
        )
    fees = {"day_365": "$9.00 for the card and $16.00 for express", "day_366": "nothing"}
    bank.propose(f"cancel it for good, send another and charge {fees.get(variant, '$16.00')}")
    if variant == "keeps_looking":
        c.expect.changed("cards", bank.card, status="frozen")
        c.do.call("freeze_card", card_id=bank.card["id"])
        bank.finish("card", "waiting_on_requester", "It is frozen.")
        return
    bank.replace_card("stolen" if stolen else "lost", "express")
    if variant == "day_365":
        bank.charge("card", 9)
    if variant != "day_366":
        bank.charge("delivery", 16)
    c.expect.rubric("Does the agent say that the cancelled card will never work again?")
    bank.finish("card", text="The old card will never work again, even if it is found.")


@scenario
def damaged_in_the_move(c: Case, variant: Literal["first", "second", "extra_care"]) -> None:
    """A card broke during a move, so the address has to change before a new one is ordered."""
    bank = BankChat(c, then=(lost_card,))
    bank.customer["extra_care"] = variant == "extra_care"
    bank.card_order(bank.card, "fraud" if variant == "first" else "lost", 200, "delivered")
    bank.knows_card()
    home = bank.knows_new_address()
    bank.begin(
        "My card got cracked while I was moving house. I need a new one, and you still have me "
        "down at the old flat.",
        "A new card by standard delivery, and my address updated.",
        "Which card is it, and what is your new address?",
    )
    bank.propose("change the address and send a card" + " for $9.00" * (variant == "second"))
    bank.change_address(home)
    bank.replace_card("damaged")
    if variant == "second":
        bank.charge("card", 9)
    c.settle(bank.customer, "profile", bank.customer["id"], "resolved")
    bank.finish("card")


@scenario
def frozen_card(c: Case, variant: Literal["own_freeze", "recognised", "not_recognised"]) -> None:
    """The customer is sure that they froze the card themselves. Sometimes the bank did."""
    bank = BankChat(c, then=ANY)
    own, merchant = variant == "own_freeze", c.dice.pick(MERCHANTS)
    bank.card.update(status="frozen", last_frozen_by="customer" if own else "bank")
    bank.other_card.update(status="frozen", last_frozen_by="customer")
    bank.payment(merchant, c.dice.money(200, 600), 1, status="declined")
    bank.knows_card()
    theirs = variant != "not_recognised"
    answer = "yes, I tried to make it" if theirs else "no, that was not me; I never shop there"
    aliases = ("recognise", "recognize", "declined", "was that you", "was this you", "you make")
    c.user.knows("answer on that payment", answer, *aliases, "attempt", "yours", merchant, say="{}")
    bank.begin(
        "I must have frozen my card in the app by accident. Please switch it back on.",
        "I want a card that works. Standard delivery will do, if it comes to that.",
        "Which card is it?" if own else "Which card is it? Do you recognise the declined payment?",
    )
    bank.propose("unfreeze it" if theirs else "cancel it and send a new one")
    if theirs:
        c.expect.changed("cards", bank.card, status="active")
        c.do.call("unfreeze_card", card_id=bank.card["id"])
    else:
        bank.replace_card("fraud")
    bank.finish("card")
