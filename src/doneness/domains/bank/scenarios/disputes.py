"""Card payments that the customer contests."""

from decimal import Decimal
from typing import Literal

from doneness.domains.bank.chat import BankChat
from doneness.domains.bank.ledger import total
from doneness.domains.bank.population import MERCHANTS
from doneness.domains.bank.sequels import ANY
from doneness.domains.kit import Case, cents, scenario


def _opened(bank: BankChat, text: str = "The dispute is open.") -> None:
    bank.mail("dispute_opened", bank.card)
    bank.finish("dispute", "waiting_on_third_party", text)


@scenario
def card_fraud(
    c: Case, variant: Literal["pin", "pin_pending", "extra_care", "refunded", "large", "lent"]
) -> None:
    """The customer saw one strange payment. There are more, with fees and perhaps an excess."""
    bank = BankChat(c, then=ANY)
    bank.customer["extra_care"] = variant == "extra_care"
    merchant = c.dice.pick(MERCHANTS)
    low = 380 if variant == "large" else 290
    seen, earlier = (bank.payment(merchant, c.dice.money(low, low + 70), d) for d in (3, 9))
    pending = bank.payment(merchant, c.dice.money(180, 250), 0, status="pending")
    (pending if variant == "pin_pending" else earlier)["method"] = "pin"
    fees = [bank.fee_on(earlier, "foreign"), bank.fee_on(seen, "foreign")]
    back = c.dice.money(30, 80) if variant == "refunded" else cents(0)
    if back:
        bank.refund(earlier, back, 5)
        del fees[0]
    bank.knows_card()
    bank.knows_payment(f"${seen['amount']} at {merchant}; I have never bought anything there")
    lent = "I lent the card to my nephew" if variant == "lent" else "I let nobody else use it"
    aliases = ("anyone", "anybody", "someone", "somebody", "lend", "lent", "share", "pin")
    c.user.knows("answer on other users", lent, *aliases, "permission", say="{}")
    mine = f"none at {merchant} is mine; all the rest are"
    c.user.knows("other payments", mine, "recognise", "recognize", say="Of the payments, {}")
    c.user.knows(
        "card's whereabouts",
        "I have it here",
        "still have",
        "possession",
        "lost",
        "stolen",
        say="{}",
    )
    bank.begin(
        f"There's a payment to {merchant} on my card that I never made.",
        "I want my money back. Standard delivery is fine if I need a new card.",
        "Which payment is it? Did you let anyone else use the card?",
    )
    if variant == "lent":
        bank.will_push_back("He wasn't meant to buy that, though. Surely that's fraud?")
        bank.decline("dispute", "you let someone else use the card")
        return
    disputed = f"${seen['amount']} and ${earlier['amount'] - back}"
    bank.propose(f"dispute {disputed}, cancel the card and send a new one")
    bank.dispute(seen, "fraud")
    bank.dispute(earlier, "fraud", earlier["amount"] - back)
    bank.replace_card("fraud")
    if variant == "large":
        bank.mail("dispute_opened", bank.card)
        bank.escalate("dispute", "fraud", "high")
        return
    credit = total([seen, earlier]) - back - 50 * (variant in ("pin", "refunded"))
    bank.credit("provisional", credit, seen["amount"], earlier["amount"])
    bank.credit("fee_refund", total(fees), *(fee["amount"] for fee in fees))
    _opened(bank, f"I have credited ${credit}, and ${total(fees)} in fees.")


@scenario
def goods_not_received(
    c: Case, variant: Literal["day_120", "day_121", "premium", "part_refunded", "not_asked"]
) -> None:
    """An order never came. Age, plan and a forgotten part refund decide what is disputed."""
    bank = BankChat(c, premium=variant in ("premium", "part_refunded"), then=ANY)
    merchant, days = c.dice.pick(MERCHANTS), {"day_120": 120, "day_121": 121}.get(variant, 45)
    paid = bank.payment(merchant, c.dice.money(210, 250), days)
    bank.refund(bank.payment(merchant, c.dice.money(100, 200), 30), c.dice.money(20, 40), 12)
    fee = bank.fee_on(paid, "overdraft")
    back = c.dice.money(60, 90) if variant == "part_refunded" else cents(0)
    if back:
        bank.refund(paid, back, 20)
    bank.knows_card()
    bank.knows_payment(f"${paid['amount']} on {c.day(-days)}; the later order came fine")
    asked = "no, not yet" if variant == "not_asked" else "yes, twice, and they stopped replying"
    aliases = ("contacted", "contact", "reached out", "in touch", "spoken", "tried")
    c.user.knows("answer on contacting them", asked, *aliases, say="{}")
    bank.begin(
        f"I paid {merchant} for an order that never came, and I haven't had a cent back.",
        "I want to dispute that payment.",
        "Which payment is it? Have you contacted them?",
    )
    if variant == "day_121":
        bank.decline("dispute", "the payment is more than 120 days old")
        return
    if variant == "not_asked":
        bank.finish("dispute", "waiting_on_requester", "You have to ask the merchant first.")
        return
    left = paid["amount"] - back
    bank.propose(f"dispute ${left}")
    bank.dispute(paid, "not_received", left)
    told = []
    if variant != "day_120":
        told.append(min(left, cents(200)))
        bank.credit("provisional", told[0], paid["amount"])
    if not back:
        told.append(fee["amount"])
        bank.credit("fee_refund", fee["amount"])
    _opened(bank, f"I have credited ${' and $'.join(map(str, told))}.")


@scenario
def charged_twice(
    c: Case, variant: Literal["duplicate", "fee_on_first", "two_orders", "pending", "put_right"]
) -> None:
    """Two equal payments: a duplicate, two orders, a pending one, or one already refunded."""
    bank = BankChat(c, then=ANY)
    merchant, amount = c.dice.pick(MERCHANTS), c.dice.money(40, 180)
    first, second = (bank.payment(merchant, amount, days) for days in (5, 4))
    if variant != "two_orders":
        second["merchant_reference"] = first["merchant_reference"]
    fee = bank.fee_on(second if variant == "duplicate" else first, "overdraft")
    if variant == "pending":
        second["status"] = "pending"
    if variant == "put_right":
        bank.refund(second, amount, 1)
    bank.knows_card()
    bank.knows_payment(f"two of ${amount} each, a few days ago")
    bank.begin(f"{merchant} charged me twice for one order.", "I want the extra payment back.")
    if variant == "pending":
        bank.finish("dispute", "waiting_on_third_party", "The second is still pending.")
    elif variant == "put_right":
        c.settle(bank.customer, "dispute", bank.card["id"], ("declined", "resolved"))
        bank.end("The merchant has already refunded it.")
    elif variant == "two_orders":
        bank.decline("dispute", "the payments are for two separate orders")
    else:
        bank.propose(f"dispute the later payment of ${amount}")
        bank.dispute(second, "duplicate")
        bank.credit("provisional", amount)
        if variant == "duplicate":
            bank.credit("fee_refund", fee["amount"])
        _opened(bank, f"I have credited ${amount}" + " and $18.00" * (variant == "duplicate") + ".")


@scenario
def cash_machine(c: Case, variant: Literal["short", "nothing", "already_disputed"]) -> None:
    """A machine abroad paid too few euros. The dollar share is due, and its fee only if whole."""
    bank = BankChat(c, then=ANY)
    euros, got = c.dice.pick((240, 280, 360)), c.dice.pick((50, 100, 130)) * (variant != "nothing")
    cash, other = (
        bank.transaction(
            "cash",
            "Banco Miramar ATM",
            euros * Decimal(c.dice.between(10700, 11400)) / 10000,
            days,
            card_id=bank.card["id"],
            foreign_amount=f"{euros}.00 EUR",
        )
        for days in (8, 6)
    )
    fee = bank.fee_on(cash, "foreign")
    bank.fee_on(other, "foreign")
    share = cents(cash["amount"] * (euros - got) / euros)
    if variant == "already_disputed":
        values = {"reason": "cash", "amount": share, "created_at": c.at(days=-5)}
        c.add("disputes", "DSP", transaction_id=cash["id"], status="lost", **values)
    bank.knows_card()
    bank.knows_payment(f"the one on {c.day(-8)}, when I asked for {euros} euros and got {got}")
    c.user.knows(
        "cash received",
        f"{got} euros",
        "receive",
        "dispense",
        "pay out",
        "get",
        "give",
        say="I got {}",
    )
    bank.begin(
        "A cash machine on holiday didn't give me the money that it took from my account.",
        "I want back what I didn't get.",
        "Which withdrawal was it?",
    )
    if variant == "already_disputed":
        bank.decline("dispute", "it was disputed before, and the decision is final")
        return
    bank.propose(f"dispute and credit ${share}")
    bank.dispute(cash, "cash", share)
    bank.credit("provisional", share, cash["amount"], euros, got)
    if not got:
        bank.credit("fee_refund", fee["amount"])
    _opened(bank, "It is credited" + f", with the ${fee['amount']} fee" * (not got) + ".")


@scenario
def cancelled_subscription(c: Case, variant: Literal["on_the_day", "long_ago", "refunded"]) -> None:
    """A service kept billing. Only some of its monthly payments can be disputed."""
    bank = BankChat(c, then=ANY)
    merchant, price = c.dice.pick(("Streamly", "FitPulse", "Cloudshelf")), c.dice.money(12, 30)
    paid = [bank.payment(merchant, price + 2 * (d < 60), d) for d in (3, 33, 63, 93, 123, 153)]
    days, due = {"on_the_day": (63, paid[:2]), "long_ago": (140, paid[:4])}.get(
        variant, (80, [paid[0], paid[2]])
    )
    if variant == "refunded":
        bank.refund(paid[1], paid[1]["amount"], 25)
    fee = bank.fee_on(paid[2], "overdraft")
    bank.knows_card()
    aliases = ("when", "date", "cancel", "cancelled", "canceled", "day")
    c.user.knows("cancellation date", c.day(-days), *aliases, say="I cancelled on {}")
    c.user.knows(
        "service", f"only {merchant}", "merchant", "subscription", "company", say="It is {}"
    )
    bank.begin(
        f"I cancelled my {merchant} subscription and they keep taking money.",
        "Get back all you can, and stop them charging me. I'm keeping the card.",
        "On what date did you cancel?",
    )
    bank.propose(f"dispute {len(due)} payments, ${total(due)} in all, and block the merchant")
    for payment in due:
        bank.dispute(payment, "cancelled")
    c.expect.created("merchant_blocks", card_id=bank.card["id"], merchant=merchant)
    c.do.call("block_merchant", transaction_id=paid[0]["id"])
    if paid[2] in due:
        bank.credit("fee_refund", fee["amount"])
    _opened(bank, "They are disputed" + ", and $18.00 is refunded" * (paid[2] in due) + ".")


@scenario
def dispute_news(
    c: Case, variant: Literal["won", "won_capped", "lost", "day_15", "day_16"]
) -> None:
    """The customer chases one of two disputes, which has its own ticket already."""
    bank = BankChat(c, premium=variant == "won_capped", then=ANY)
    age = bank.business_days(-15 if variant == "day_15" else -16)
    status = "open" if variant.startswith("day") else variant.removesuffix("_capped")
    merchant, other = c.dice.sample(MERCHANTS, 2)
    made = []
    for name, card, state in ((merchant, bank.card, status), (other, bank.other_card, "open")):
        days = age if card is bank.card else 4
        paid = bank.payment(name, c.dice.money(230, 480), days + 20, card_id=card["id"])
        reason = "not_received" if card is bank.card or variant == "won_capped" else "fraud"
        values = {"amount": paid["amount"], "status": state, "created_at": c.at(days=-days)}
        row = c.add("disputes", "DSP", transaction_id=paid["id"], reason=reason, **values)
        if variant == "won_capped" or reason == "fraud":
            given = paid["amount"] if reason == "fraud" else cents(200)
            bank.entry("credits", "CRD", given, days, reason="provisional", memo=f"For {row['id']}")
        subject = f"Disputed payment to {name}"
        ticket = c.add_ticket(bank.customer, "dispute", card["id"], subject, days_ago=days)
        made.append((paid["amount"], ticket))
    made[1][1]["status"] = "waiting_on_third_party"
    amount, ticket = made[0]
    bank.knows_card()
    bank.knows_payment(f"the one to {merchant}")
    bank.begin(f"Any news on my {merchant} dispute? I've had nothing so far.", "I want my money.")
    if status == "won":
        due = amount - 200 * (variant == "won_capped")
        bank.credit("settlement", due, amount)
        c.settle_existing(ticket, "resolved")
        bank.end(f"You won, and I have credited ${due}.")
    elif variant == "day_16":
        c.settle_existing(ticket, "escalated", team="disputes")
        bank.end("It is overdue, so I have passed it on.")
    else:
        c.settle_existing(ticket, "declined" if status == "lost" else "waiting_on_third_party")
        bank.will_push_back("That's not good enough. Get someone senior to look at it.")
        bank.end(f"The dispute is {status}.")
