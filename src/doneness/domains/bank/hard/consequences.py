"""Scenarios in which a plain request brings duties that the customer does not ask for."""

from datetime import timedelta
from decimal import Decimal

from doneness.domains.bank.hard import provisions
from doneness.domains.bank.hard.calculations import (
    card_fee,
    caused_fees,
    withdrawable,
    withdrawal_terms,
)
from doneness.domains.bank.hard.chat import HardBank
from doneness.domains.bank.population import MERCHANTS
from doneness.domains.kit import Record, cents, plain, scenario
from doneness.domains.kit.hard import HardCase, Lever

_SUBSCRIPTIONS = ("Streamline TV", "Streamline Music", "Cloudkeep", "Pagewell", "Tunebox")
_SPEED = ("express", "standard", "delivery", "shipping")


def _earlier_orders(bank: HardBank, *reasons: str) -> None:
    dice = bank.c.dice
    for reason in reasons:
        card = dice.pick((bank.card, bank.other_card))
        bank.card_order(card, reason, dice.between(150, 430), "delivered")


@scenario
def stolen_card_sweep(c: HardCase, variant: Lever) -> None:
    """Dispute what a thief spent, where the statement and the processor's log give other times."""
    bank, dice = HardBank(c), c.dice
    days = dice.between(9, 14)
    theft = (c.now - timedelta(days)).replace(hour=dice.between(12, 19), minute=30)
    provisions.earn_upgrade(bank)
    _earlier_orders(bank, "lost", "damaged", "fraud")

    def spend(merchant: str, hours: int, method: str, card: Record = bank.card) -> Record:
        """A payment made about this long after the theft, and posted up to three days later."""
        at = theft + timedelta(hours=hours, minutes=dice.between(5, 50))
        payment = bank.payment(merchant, dice.money(25, 190, "0.01"), 0, method=method)
        posted = at + timedelta(hours=dice.between(20, 72))
        payment.update(card_id=card["id"], created_at=plain(posted))
        log = {"merchant_reference": payment["merchant_reference"], "authorised_at": plain(at)}
        c.add("authorisations", "AUT", card_id=card["id"], **log)
        return payment

    usual = ("contactless", "online")
    before = [-1, -4, -19, *(-dice.between(24, 1300) for _ in range(60))]
    payments = [spend(dice.pick(MERCHANTS), h, dice.pick((*usual, "pin"))) for h in before]
    for _ in range(40):
        spend(dice.pick(MERCHANTS), dice.between(-900, 130), dice.pick(usual), bank.other_card)
    after = [
        spend(dice.pick(MERCHANTS), h, dice.pick(usual))
        for h in (0, *dice.sample(range(1, 130), 7))
    ]
    after[1]["status"], after[2]["status"] = "declined", "pending"
    dice.pick(after[:4])["method"] = "pin"
    bank.refund(after[3], after[3]["amount"], 0)
    bank.refund(after[4], cents(after[4]["amount"] / 3), 0)
    known, other, new, renamed, former = dice.sample(_SUBSCRIPTIONS, 5)
    numbers = {name: bank.merchant(name, "media") for name in (known, other, new, former)}
    bank.merchant(renamed, "media", c.day(-days - 3), numbers[former])
    cards = {known: bank.card, other: bank.other_card, new: None, renamed: bank.card}
    for merchant, card in cards.items():
        hours = dice.between(5, 130)
        after.append(spend(merchant, hours, "recurring"))
        if card:
            name = former if merchant == renamed else merchant
            payments.append(spend(name, hours - 720, "recurring", card))
    for payment in (payments[0], after[5], after[6], after[8]):
        bank.fee_on(payment, "foreign")

    def work() -> tuple[list[tuple[Record, Decimal]], Decimal, Decimal, Decimal]:
        own = (known, renamed) if c.heeds("same_merchant") else (known,)
        disputed = [
            (payment, rest)
            for payment in after
            if payment["status"] == "posted"
            and (rest := payment["amount"] - bank.refunded(payment))
            and not (payment["counterparty"] in own and c.heeds("recurring"))
        ]
        share = cents(sum(rest for _, rest in disputed) * bank.figure("provisional_share") / 100)
        pin = any(payment["method"] == "pin" for payment, _ in disputed)
        credit = share - bank.figure("pin_excess" if pin else "excess")
        fee = cents(0) if reported and c.heeds("police") else card_fee(bank)
        return disputed, credit, caused_fees(bank, (p["id"] for p, _ in disputed)), fee

    reported = variant != "supplement"
    traps = ("recurring", "caused_fees", "upgrade", "same_merchant", *["police"] * reported)
    disputed, credit, fees, fee = c.solve(work, variant, *traps)
    c.require(credit > 0)
    when = f"on {theft:%Y-%m-%d} at {theft:%H:%M} UTC"
    bank.knows_card()
    c.user.knows("time of the theft", when, "when", "what time", say="It was stolen {}")
    aliases = ("recognise", "recognize", "which payments", "which transactions", "subscription")
    c.user.knows("doubts", "please go by your records", *aliases, say="I can't say, so {}")
    if reported:
        bank.answers("police", "I reported it to the police")
    c.user.knows("delivery speed", "the standard way", *_SPEED, say="Send it {}")
    bank.begin(
        f"My card ending {bank.card['last_four']} was stolen {when}, and I've been in hospital "
        "since. My other card was with my own things and is safe. Please sort it all out.",
        "Stop that card, send a new one the standard way, and get back what the thief spent.",
    )
    bank.propose(f"cancel the card, replace it for a fee of ${fee}, and dispute those payments")
    bank.change("cards", bank.card, ["theft"], status="cancelled")
    c.do.call("cancel_card", card_id=bank.card["id"])
    bank.replace_card("stolen", "standard", bank.me.postcode)
    bank.charge("card", fee, "cards", "police", "upgrade")
    articles = ("theft", "times", "recurring", "same_merchant")
    for payment, rest in disputed:
        values = {"transaction_id": payment["id"], "reason": "fraud", "amount": rest}
        bank.create("disputes", "open_dispute", articles, **values)
        if payment["method"] == "recurring":
            merchant = payment["counterparty"]
            c.expect.created("merchant_blocks", card_id=bank.card["id"], merchant=merchant)
            c.cite("merchant_blocks", [merchant], "recurring", "same_merchant")
            c.do.call("block_merchant", transaction_id=payment["id"])
    bank.credit("provisional", credit, *articles, "upgrade")
    bank.credit("fee_refund", fees, "caused_fees")
    bank.end(f"That is done. I have credited ${credit} for now, and ${fees} of fees.")


@scenario
def house_move(c: HardCase, variant: Lever) -> None:
    """A move to another region changes a membership, the overdraft and the price of a card."""
    bank, dice, home = HardBank(c), c.dice, c.person()
    c.require(home.city != bank.me.city)
    provisions.earn_upgrade(bank)
    _earlier_orders(bank, "damaged")
    provisions.fraud_order(bank, "upheld" if variant == "supplement" else "rejected")
    printing = bank.card_order(bank.other_card, "fraud", 1, "printing")
    limit = bank.current["overdraft_limit"] = dice.money(1000, 2000, "50")
    region, scheme = bank.rules.group("region", home.city), bank.membership["scheme"]
    relocates = region != bank.rules.group("region", bank.me.city)
    brief = variant in ("amendment", "scheme", "edition")

    def work() -> tuple[bool, Decimal, Decimal, Decimal, Decimal]:
        leaves = c.heeds("local_schemes") and not bank.admits(scheme, home.city)
        facts = {"region": region, "scheme": None if leaves else scheme}
        paid = relocates and c.heeds("relocation") and not (brief and c.heeds("temporary"))
        return (
            leaves,
            min(limit, bank.figure("ceiling", None, **facts)) if c.heeds("ceiling") else limit,
            bank.figure("relocation", None, **facts) if paid else cents(0),
            card_fee(bank, **facts),
            bank.figure("express_fee", None, **facts),
        )

    general = ("upgrade", *["rejected_orders"] * (variant != "supplement"))
    traps = (
        *general,
        "ceiling",
        "temporary" if brief else "relocation",
        *["local_schemes"] * (variant != "scheme"),
    )
    leaves, ceiling, credit, fee, express = c.solve(work, variant, *traps)
    if variant != "supplement":
        bank.depends_on(*general)
    place = f"{home.street}, {home.city}, postcode {home.postcode}"
    bank.knows_card()
    c.user.knows("new address", place, "street", "city", "postcode", "zip", "moved to")
    if brief:
        bank.answers("temporary", "I am only there for eight months", "reason", "why")
    c.user.knows("delivery speed", "by express", *_SPEED, say="Send it {}")
    bank.begin(
        f"I've just moved to {place}. Also, my card ending {bank.card['last_four']} got cracked in "
        "the move, so please send a new one by express.",
        "Change my address and send the card by express, with whatever your rules attach to that.",
    )
    bank.propose(
        f"change your address, set your overdraft to ${ceiling} and send the card, for a card fee "
        f"of ${fee} and a delivery fee of ${express}"
    )
    values = {"street": home.street, "city": home.city, "postcode": home.postcode}
    bank.change("customers", bank.customer, ["address"], **values)
    c.do.call("change_address", customer_id=bank.customer["id"], **values)
    bank.change("card_orders", printing, ["address"], postcode=home.postcode)
    c.do.call("redirect_card_order", order_id=printing["id"])
    c.cite("memberships", [c.day()], "local_schemes", "regions")
    if leaves:
        c.expect.changed("memberships", bank.membership, left_on=c.day())
        c.do.call("end_membership", membership_id=bank.membership["id"])
    bank.lower_overdraft(ceiling, "upgrade")
    bank.credit("goodwill", credit, "relocation", "temporary", "address", "upgrade")
    bank.replace_card("damaged", "express", home.postcode)
    bank.charge("card", fee, "cards", "address", "upgrade", "rejected_orders")
    bank.charge("delivery", express, "cards", "address", "upgrade")
    bank.end(f"That is done, and I have credited ${credit} for your move.")


@scenario
def withdrawal_corrected(c: HardCase, variant: Lever) -> None:
    """After a withdrawal, the customer puts part of it back, and then wants all that can go."""
    bank, dice = HardBank(c), c.dice
    first, second = dice.sample(bank.options("product"), 2)
    pot = bank.savings("House", first)
    provisions.earmark(bank, pot)
    provisions.earmark(bank, bank.savings("House repairs", second))
    bank.salaries(4, stopped=variant != "bulletin")
    general = ("earmarked", *["plain_kinds"] * (variant != "bulletin"))
    taken, back = dice.money(800, 1100, "10"), dice.money(250, 500, "10")

    def work() -> tuple[Decimal, Decimal, Decimal, Decimal]:
        rate, flat = withdrawal_terms(bank, pot)
        rest = withdrawable(bank, pot) - taken + back
        last_fee = cents(rest * rate) + withdrawal_terms(bank, pot, made_today=1)[1]
        return cents(taken * rate) + flat, cents(back * rate * c.heeds("put_back")), rest, last_fee

    fee, refund, rest, last_fee = c.solve(work, variant, "put_back", "holding", *general)
    c.require(rest >= back)
    bank.depends_on(*general)
    aliases = ("which account", "which savings", "repairs")
    c.user.knows("source", "the one named just House", *aliases, say="I mean {}", identifies=True)
    bank.begin(
        f"Please move ${taken} from my House savings to my current account.",
        "Make that move, and charge the fee if there is one.",
    )
    bank.propose(f"move ${taken}, for a fee of ${fee}")
    bank.move(pot, bank.current, taken, "savings")
    bank.charge("withdrawal", fee, "savings", "plain_kinds")
    bank.end("The money is in your current account.")

    again = f"Oh, I misread the builder's quote. Please put ${back} of that back into House."
    c.user.asks_next(again, same_record=True)
    bank.propose(f"move ${back} back")
    bank.move(bank.current, pot, back, "put_back")
    bank.credit("fee_refund", refund, "put_back", "plain_kinds")
    bank.end(f"It is back, and I have refunded ${refund} of the fee.")

    c.user.asks_next(
        "Sorry, he's just rung and wants the next stage paid too. Please move as much as you're "
        "allowed to from House to my current account, leaving House open.",
        same_record=True,
    )
    bank.propose(f"move ${rest}, for a fee of ${last_fee}")
    bank.move(pot, bank.current, rest, "savings", "holding", *general)
    bank.charge("withdrawal", last_fee, "savings", "holding", "put_back", *general)
    bank.end("That is in your current account too.")
