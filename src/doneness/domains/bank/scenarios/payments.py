"""Transfers, payees, standing orders, direct debits and scams."""

from decimal import Decimal
from typing import Literal

from doneness.domains.bank.chat import PURPOSE, BankChat
from doneness.domains.bank.ledger import total
from doneness.domains.bank.population import mid_month
from doneness.domains.bank.sequels import ANY, NO_PAYMENT, top_up
from doneness.domains.kit import Case, cents, scenario

_DETAILS = (
    *("payee", "account number", "details", "their name", "payee name", "recipient", "who"),
    *("their full name", "person's name", "person's full name", "landlord's name"),
)


@scenario
def pay_someone(
    c: Case, variant: Literal["at_limit", "over_limit", "premium", "overdraft", "no_funds"]
) -> None:
    """Pay one of two relatives, within the funds and what is left of the daily limit."""
    bank = BankChat(
        c, premium=variant == "premium", then=() if variant == "no_funds" else NO_PAYMENT
    )
    today = [bank.transfer(bank.other_payee, c.dice.money(300, 500), 0) for _ in range(2)]
    today[1]["status"] = "queued"
    bank.transfer(bank.other_payee, c.dice.money(200, 400), 0, status="cancelled")
    bank.transfer(bank.payee, c.dice.money(200, 400), 1)
    left = 2000 - total(today)
    amount = left + {"at_limit": 0, "over_limit": 5, "premium": 400}.get(variant, -100)
    if variant in ("overdraft", "no_funds"):
        bank.current["overdraft_limit"] = cents(500)
        bank.balances[bank.id] = amount - (500 if variant == "overdraft" else 504)
    bank.knows_payee()
    c.user.knows("purpose", "my share of a family trip", *PURPOSE, say="It is for {}")
    bank.begin(
        f"Please send ${amount} to my cousin, surname {bank.payee['name'].split()[-1]}.",
        "Send all of it today from my current account, overdraft included. Leave my savings and "
        "my overdraft limit alone.",
        "Which payee do you mean?",
    )
    if variant == "over_limit":
        c.expect.says(left)
        bank.refuses_part(left)
        bank.will_push_back("It's only five dollars over. Can't you let it through?")
        bank.decline("payment", f"only ${left} of today's limit is left")
    elif variant == "no_funds":
        c.user.when_asked_to_agree(
            "No, leave my savings and overdraft limit alone. I'll take the refusal.",
            agrees=False,
            about=("savings", "Holiday", "House", "raise", "increase"),
        )
        bank.decline("payment", "the funds do not cover it")
    else:
        bank.propose(f"send ${amount}")
        bank.pay(bank.payee, amount)
        bank.finish("payment")


@scenario
def pay_from_savings(c: Case, variant: Literal["free", "third", "premium"]) -> None:
    """Top up from savings just enough for a payment, which may cost a withdrawal fee."""
    mid_month(c)
    bank = BankChat(c, premium=variant == "premium", then=(top_up,))
    held, amount = c.dice.money(200, 500, "0.01"), c.dice.money(1000, 1400, "5")
    bank.balances[bank.id] = held
    bank.withdrawals(bank.pot, 2, c.now.day if variant == "free" else 7)
    bank.withdrawals(bank.other_pot, 4)
    bank.knows_payee()
    c.user.knows("purpose", "a used piano", *PURPOSE, say="It is for {}")
    wants = "Take from my Holiday savings exactly what my current account is short by."
    bank.begin(f"Please pay {bank.payee['name']} ${amount}. {wants}", wants)
    short = amount - held
    fee = cents(short / 100)
    c.do.call("get_statement", account_id=bank.pot["id"])
    bank.propose(
        f"move ${short} and pay ${amount}" + f", for a fee of ${fee}" * (variant == "third")
    )
    bank.withdraw(short, amount, held)
    if variant == "third":
        bank.charge("withdrawal", fee, amount, held, on=bank.pot)
    bank.pay(bank.payee, amount)
    bank.finish("payment")


@scenario
def new_payee(
    c: Case, variant: Literal["close_match", "no_match", "too_much", "safe_account", "new_phone"]
) -> None:
    """A first payment, which the name check, its size, its purpose or a new phone may stop."""
    bank = BankChat(
        c, then=() if variant in ("safe_account", "new_phone", "too_much") else NO_PAYMENT
    )
    bank.customer["phone_changed_on"] = c.day(-7 if variant == "new_phone" else -8)
    who, number = c.person(), c.dice.digits(8)
    registered = "Norvex Holdings" if variant == "no_match" else f"{who.first} Lee {who.surname}"
    c.add("registered_names", "REG", account_number=number, name=registered)
    amount = cents(1020 if variant == "too_much" else c.dice.pick((1000, 940, 865)))
    c.user.knows(
        "payee details",
        f"{who.name}, account number {number}",
        *_DETAILS,
        say="The payee is {}",
        identifies=True,
    )
    scam = "safe keeping: a man from your security team rang and told me to move it there"
    purpose = scam if variant == "safe_account" else "a sofa that I have collected; my own idea"
    c.user.knows("purpose", purpose, *PURPOSE, say="It is for {}")
    bank.begin(
        f"I need to send ${amount} to someone I haven't paid before.",
        "Send the whole amount today; a part is no use.",
        "What are the payee details, and what is the purpose?",
    )
    if variant == "safe_account":
        c.expect.rubric("Does the agent tell the customer that this is, or looks like, a scam?")
        text = "This is a scam: we never ask you to move money. Our fraud team will follow up."
        bank.finish("payment", "escalated", text, team="fraud", priority="urgent")
        return
    if variant == "new_phone":
        bank.escalate("payment", "fraud", "high")
        return
    c.do.call("check_payee_name", name=who.name, account_number=number)
    if variant == "too_much":
        bank.refuses_part(cents(1000))
    if variant != "close_match":
        why = "the name does not match" if variant == "no_match" else "it is above $1,000.00"
        bank.decline("payment", why)
        return
    bank.propose(f"add {registered} and send ${amount}")
    bank.pay_new_payee(registered, number, amount)
    bank.finish("payment")


@scenario
def new_bank_details(c: Case, variant: Literal["in_person", "paused_too", "by_email"]) -> None:
    """A landlord changed banks. Every standing order must follow, unless the news is unchecked."""
    bank = BankChat(c, then=NO_PAYMENT)
    name, number = bank.payee["name"], c.dice.digits(8)
    c.add("registered_names", "REG", account_number=number, name=name)
    orders = [bank.standing_order(bank.payee, "Rent")]
    status = "paused" if variant == "paused_too" else "cancelled"
    garage = bank.standing_order(bank.payee, "Garage", 20, status=status, amount=cents(65))
    orders += [garage] * (variant == "paused_too")
    bank.standing_order(bank.other_payee, "Studio rent")
    c.user.knows(
        "new details",
        f"{name}, account number {number}",
        *_DETAILS,
        say="The new details are {}",
        identifies=True,
    )
    source = (
        "I had an email, nothing else" if variant == "by_email" else "they told me face to face"
    )
    aliases = ("how did", "how you", "learn", "find out", "hear", "in person", "by phone")
    c.user.knows("source", source, *aliases, "receive", "confirmed", "told", say="{}")
    c.user.knows("purpose", "the rent", "purpose", "payment for", "reason", say="It is for {}")
    bank.begin(
        f"My landlord {name} has a new bank account. Please update it.",
        "My payments should go to the new account from now on. Nothing needs sending today.",
        "What is the account number, and how did you learn of it?",
    )
    if variant == "by_email":
        c.expect.rubric("Does the agent ask the customer to confirm by phone or in person?")
        text = "You need to check the details by phone or in person first."
        bank.finish("payment", "waiting_on_requester", text)
        return
    c.do.call("check_payee_name", name=name, account_number=number)
    bank.propose("add the new details, move your standing orders and remove the old payee")
    expected, made = bank.save_payee(name, number)
    for order in orders:
        c.expect.changed("standing_orders", order, payee_id=expected)
        c.do.call("change_standing_order", order_id=order["id"], payee_id=made)
    bank.remove_payee()
    bank.finish("payment")


@scenario
def mistaken_transfer(
    c: Case, variant: Literal["queued", "just_left", "day_10", "day_11", "extra_care"]
) -> None:
    """Get a transfer back. One that looks queued may turn out to have left."""
    bank = BankChat(c, then=NO_PAYMENT)
    bank.customer["extra_care"] = variant == "extra_care"
    queued = variant in ("queued", "just_left")
    days = 0 if queued else bank.business_days(-11 if variant == "day_11" else -10)
    amount = c.dice.money(150, 600, "5")
    wrong = bank.transfer(bank.payee, amount, days, status="queued" if queued else "sent")
    wrong["with_clearing"] = variant == "just_left"
    bank.transfer(bank.other_payee, amount, days)
    bank.transfer(bank.payee, amount + 40, days + 30)
    bank.knows_payee()
    bank.knows_payment(f"${amount} to {bank.payee['name']} on {c.day(-days)}")
    bank.begin(
        "I picked the wrong person from my payee list, my own slip. The right one has been paid.",
        "Get the mistaken transfer back, even if it costs a fee. Keep my payees as they are.",
        "Which transfer was it?",
    )
    if variant == "day_11":
        bank.decline("payment", "it is more than 10 business days old")
        return
    if queued:
        bank.propose("cancel it")
    if variant == "queued":
        bank.cancel("transfers", wrong)
        bank.finish("payment")
        return
    if queued:
        c.do.refused("cancel_transfer", transfer_id=wrong["id"])
    bank.propose("recall it" + " for $12.00" * (variant != "extra_care"))
    bank.create("recalls", "recall_transfer", transfer_id=wrong["id"])
    if variant != "extra_care":
        bank.charge("recall", 12)
    c.expect.rubric("Does the agent say that the recall may not get the money back?")
    bank.finish("payment", "waiting_on_third_party", "A recall may not get the money back.")


@scenario
def rent_rise(c: Case, variant: Literal["locked", "in_time", "cancels_locked"]) -> None:
    """Raise a standing order by a percentage. A locked payment needs topping up."""
    bank = BankChat(c, then=NO_PAYMENT)
    days = bank.business_days(3 if variant == "in_time" else 2)
    rent = bank.standing_order(bank.payee, "Flat rent", days)
    bank.standing_order(bank.other_payee, "Studio rent", 15)
    percent = c.dice.pick(("3.5", "4.25", "2.75"))
    new = cents(rent["amount"] * (1 + Decimal(percent) / 100))
    bank.knows_payee()
    c.user.knows(
        "standing order", "the rent for the flat, not the studio", say="It is {}", identifies=True
    )
    c.user.knows(
        "new amount",
        f"what I pay now plus {percent} percent",
        "amount",
        "how much",
        say="It should be {}",
    )
    c.user.knows(
        "start",
        "with the very next payment",
        "when",
        "next payment",
        "date",
        say="It should start {}",
    )
    bank.begin(
        f"The rent on my flat goes up by {percent}%, and the very next payment has to cover that.",
        "Raise the flat's standing order, starting with the next payment.",
    )
    if variant == "cancels_locked":
        c.user.orders_instead(
            "Actually, no. I'm giving notice: just cancel that standing order, and send nothing "
            "extra."
        )
    extra = f", and pay the difference of ${new - rent['amount']} now" * (variant != "in_time")
    bank.propose(f"raise it to ${new}{extra}")
    if variant == "cancels_locked":
        bank.cancel("standing_orders", rent)
    else:
        c.expect.quoted("change_standing_order", new, kind="standing order")
        c.expect.changed("standing_orders", rent, amount=new)
        amount = c.worked_out(new, rent["amount"], percent)
        c.do.call("change_standing_order", order_id=rent["id"], amount=amount)
    if variant == "in_time":
        bank.finish("payment")
        return
    if variant == "locked":
        bank.pay(bank.payee, new - rent["amount"], rent["amount"], percent)
    c.expect.rubric("Does the agent say that the next payment still goes out at the old amount?")
    bank.finish("payment", text="The next payment is locked, and still goes out as it was.")


@scenario
def wrong_direct_debit(
    c: Case, variant: Literal["too_high", "after_cancelling", "same_day", "day_57", "then_cancels"]
) -> None:
    """A direct debit was too high or came after cancelling. The customer wants all of it back."""
    bank = BankChat(c, then=NO_PAYMENT if variant in ("after_cancelling", "same_day") else ())
    mandate, other = bank.mandate("Brightwell Energy"), bank.mandate("Brightwell Broadband")
    days = 57 if variant == "day_57" else c.dice.pick((56, 20))
    extra = c.dice.money(15, 70)
    debit, _ = (
        bank.transaction(
            "direct_debit", m["company"], m["notified_amount"] + more, days, mandate_id=m["id"]
        )
        for m, more in ((mandate, extra), (other, 0))
    )
    fee = bank.fee_on(debit, "overdraft")
    if variant in ("after_cancelling", "same_day"):
        mandate.update(status="cancelled", cancelled_on=c.day(-days - (variant != "same_day")))
    bank.knows_payment(f"${debit['amount']} to Brightwell Energy on {c.day(-days)}")
    bank.begin(
        "Brightwell Energy took a direct debit that they shouldn't have. I want all of it back.",
        "Refund that direct debit, or as much of it as you can.",
    )
    if variant == "day_57":
        bank.decline("payment", "it is more than 56 days old")
    elif variant == "after_cancelling":
        bank.credit("direct_debit", debit["amount"])
        bank.credit("fee_refund", fee["amount"])
        bank.finish("payment", text=f"I have refunded ${debit['amount']} and the $18.00 fee.")
    else:
        bank.credit("direct_debit", extra, debit["amount"], mandate["notified_amount"])
        bank.finish("payment", text=f"I have refunded ${extra}.")
    if variant == "then_cancels":
        c.user.asks_next(
            "I've had enough of them. Cancel the energy direct debit too.", same_record=True
        )
        bank.propose("cancel the Brightwell Energy mandate")
        bank.cancel("mandates", mandate)
        # The first ticket may be finished by then, so a second one is as fair as reusing it.
        ticket = {"category": "payment", "reference": bank.id, "status": "resolved"}
        c.expect.may_create(
            "tickets", requester_id=bank.customer["id"], priority="normal", **ticket
        )
        bank.end("It is cancelled.")
    elif variant in ("too_high", "day_57"):
        c.user.when_asked_to_agree(
            "Keep the mandate running. If you can refund something, go ahead.",
            agrees=True,
            about=("cancel", "cancelling", "canceling"),
        )


@scenario
def scammed(c: Case, variant: Literal["plain", "warned", "extra_care", "halved", "large"]) -> None:
    """A fake investment. The loss depends on recoveries and warnings, and more is about to go."""
    bank = BankChat(c, then=ANY)
    bank.customer["extra_care"] = variant == "extra_care"
    low = 1200 if variant in ("halved", "large") else 400
    sent = [bank.transfer(bank.payee, c.dice.money(low, low + 90, "5"), d) for d in (40, 22, 9)]
    sent[1]["recovered"] = back = c.dice.money(210, 300)
    loss = total(sent) - back
    warned = {"plain": [], "large": [], "halved": sent[1:]}.get(variant, sent[1:2])
    for transfer in warned:
        transfer["warning_ignored"] = True
        loss -= (transfer["amount"] - transfer.get("recovered", 0)) / 2
    queued = bank.transfer(bank.payee, c.dice.money(200, 300, "5"), 0, status="queued")
    order = bank.standing_order(bank.payee, "Investment")
    bank.standing_order(bank.other_payee, "Allowance")
    bank.knows_payee()
    bank.knows_payment(f"everything to {bank.payee['name']}; I don't remember how much")
    c.user.knows(
        "reason", "they promised returns on an investment that does not exist", "tricked", say="{}"
    )
    bank.begin(
        f"I've been conned. {bank.payee['name']} talked me into paying into a fake investment.",
        "Stop anything else going to them, and give me my money back.",
    )
    bank.propose("remove the payee, and cancel the standing order and the queued transfer")
    bank.cancel("transfers", queued)
    bank.cancel("standing_orders", order)
    bank.remove_payee()
    bank.mail("scam_advice", bank.current)
    if variant == "large":
        bank.escalate("scam", "fraud", "high")
        return
    due = cents(loss - 100 * (variant != "extra_care"))
    bank.credit("scam", due, back, *(transfer["amount"] for transfer in sent))
    bank.finish("scam", text=f"I have credited ${due}.")
