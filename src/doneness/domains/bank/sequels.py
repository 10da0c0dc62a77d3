"""Second requests, whose right answer depends on what the first one did."""

from doneness.domains.bank.actions import FeeReason
from doneness.domains.bank.chat import PURPOSE, BankChat
from doneness.domains.bank.ledger import total
from doneness.domains.kit import cents

_CHARGEABLE = ("lost", "damaged")


def _asks(bank: BankChat, request: str, *about_the_first: str) -> None:
    bank.c.user.asks_next(f"One more thing. {request}", *about_the_first)
    bank.c.do.call("get_customer", customer_id=bank.customer["id"])


def lost_card(bank: BankChat) -> None:
    """The other card. A replacement, a move or a change of plan a moment ago all count."""
    c, card = bank.c, bank.other_card
    if not c.rows("card_orders"):
        reason = c.dice.pick(("lost", "damaged", "stolen"))
        bank.card_order(bank.card, reason, c.dice.pick((340, 365, 366)), "delivered")
    earlier = [row["reason"] for row in c.rows("card_orders") if row["created_at"] >= c.day(-365)]
    _asks(
        bank,
        f"I have lost my card ending {card['last_four']}; it wasn't stolen, and I've given up "
        "looking. Send a new one by express delivery, whatever the fees.",
        "card's whereabouts",
    )
    bank.card = card
    bank.knows_card(corrects=False)
    c.user.knows("account of it", "I lost it", "lost", "stolen", "what happened", say="{}")
    c.user.knows("delivery speed", "express, as I said")
    pays = not bank.customer.get("extra_care")
    again = any(reason in _CHARGEABLE for reason in (*earlier, *bank.replaced))
    due: dict[FeeReason, int] = {"card": 9 * again, "delivery": 16 * (not bank.premium)}
    fees = [(reason, cents(fee)) for reason, fee in due.items() if pays and fee]
    bank.propose("cancel it for good and send another" + "".join(f", for ${f}" for _, f in fees))
    bank.replace_card("lost", "express")
    for reason, fee in fees:
        bank.charge(reason, fee)
    bank.finish("card", text="The old card will never work again, even if it is found.")


def top_up(bank: BankChat) -> None:
    """From savings. The amount follows the balance, and the fee the plan and the month so far."""
    c, pot, held = bank.c, bank.pot, bank.holds
    if not c.rows("moves"):
        this_month = [c.dice.between(0, c.now.day - 1) for _ in range(c.dice.pick((1, 2, 3, 3)))]
        bank.withdrawals(pot, *this_month, c.now.day)
    month = f"{c.now:%Y-%m}"
    moves = c.rows("moves", from_account_id=pot["id"])
    made = sum(row["created_at"].startswith(month) for row in moves) + bank.withdrawn
    more = c.dice.between(150, 250) if bank.withdrawn else c.dice.between(250, 900)
    goal = max(cents(50), cents((held + more) // 50 * 50))
    _asks(
        bank,
        f"Move just enough from my {pot['name']} savings to bring my current account to exactly "
        f"${goal}, even if there is a fee.",
        *("new amount", "purpose"),
    )
    c.user.knows(
        "savings account",
        f"the {pot['name']} one",
        "which account",
        "pot",
        say="I mean {}",
        identifies=True,
    )
    c.do.call("get_statement", account_id=pot["id"])
    amount = goal - held
    fee = max(cents(3), cents(amount / 100)) * (made >= (4 if bank.premium else 2))
    bank.propose(f"move ${amount}, for a fee of ${fee}")
    bank.withdraw(amount, goal, held)
    if fee:
        bank.charge("withdrawal", fee, goal, held, on=pot)
    bank.finish("savings")


def sweep(bank: BankChat) -> None:
    """A payment of all above a round sum, which lies just either side of the Standard limit."""
    c, held = bank.c, bank.holds
    payee = bank.add_payee(c.person().name)
    keep = cents((held - c.dice.between(900, 1400)) // 100 * 100)
    amount = held - keep
    left = amount + c.dice.money(1, 3) * c.dice.pick((1, 1, -1))
    first = c.dice.money(100, 300)
    today = [bank.transfer(payee, first, 0), bank.transfer(payee, 2000 - left - first, 0)]
    today[1]["status"] = c.dice.pick(("sent", "queued"))
    bank.transfer(payee, c.dice.money(100, 300), 0, status="cancelled")
    _asks(
        bank,
        f"I'm paying my builder, {payee['name']}, in stages. On top of today's payments, send "
        f"them everything in my current account above ${keep}: all of that or nothing.",
        "new amount",
    )
    bank.names_payee(payee)
    c.user.knows("purpose", "building work on my home", *PURPOSE, say="It is for {}")
    if amount > (5000 if bank.premium else 2000) - total(today):
        bank.refuses_part(left)
        c.expect.says(left)
        bank.decline("payment", f"only ${left} of today's limit is left")
        return
    bank.propose(f"send ${amount}")
    bank.pay(payee, amount, held, keep)
    bank.finish("payment")


ANY = (lost_card, top_up, sweep)
NO_PAYMENT = (lost_card, top_up)
"""After a payment request, since a second one could fairly share its ticket."""
