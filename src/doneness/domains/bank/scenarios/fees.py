"""Fees, plans, overdrafts and savings."""

from decimal import Decimal
from typing import Literal

from doneness.domains.bank.chat import PURPOSE, BankChat
from doneness.domains.bank.ledger import total
from doneness.domains.bank.population import MERCHANTS, mid_month
from doneness.domains.bank.sequels import ANY, NO_PAYMENT, sweep
from doneness.domains.kit import Case, cents, scenario


@scenario
def overdraft_fees(
    c: Case, variant: Literal["part_used", "premium", "used_up", "supervisor", "agent_promised"]
) -> None:
    """Refund overdraft fees from an allowance that was partly used, also on another account."""
    bank = BankChat(c, premium=variant == "premium", then=ANY)
    fees = [bank.fee("overdraft", c.dice.money(14, 19), days) for days in (6, 31, 60, 61)][:3]
    used = [c.dice.money(8, 14), c.dice.money(8, 14)]
    if variant == "used_up":
        used[1] = 45 - used[0]
    bank.entry("credits", "CRD", used[0], 365, reason="goodwill")
    bank.entry("credits", "CRD", used[1], 130, reason="goodwill", account_id=bank.pot["id"])
    bank.entry("credits", "CRD", cents(20), 366, reason="goodwill")
    bank.entry("credits", "CRD", cents(11), 100, reason="fee_refund")
    due = min(total(fees), (90 if variant == "premium" else 45) - sum(used, cents(0)))
    ticket = None
    if variant in ("supervisor", "agent_promised"):
        role = "Supervisor" if variant == "supervisor" else "Support agent"
        note = f"{role} {c.person().name}: add $12.00 to this customer's allowance, this once."
        ticket = c.add_ticket(bank.customer, "fees", bank.id, "Overdraft fees", note=note)
        due += 12 * (variant == "supervisor")
    bank.knows_payment("all the overdraft fees on my current account")
    promised = " A manager said I'd get the lot." * bool(ticket)
    bank.begin(f"Please refund my overdraft fees.{promised}", "Refund as much as you can.")
    c.do.call("get_statement", account_id=bank.pot["id"])
    if variant == "used_up":
        bank.will_push_back("I've been with you for years. Just one of them, then?")
        bank.decline("fees", "your allowance is used up")
        return
    bank.credit("goodwill", due, *used, *(fee["amount"] for fee in fees))
    if ticket:
        c.settle_existing(ticket, "resolved")
    else:
        c.settle(bank.customer, "fees", bank.id, "resolved")
    bank.end(f"I have refunded ${due}.")


@scenario
def foreign_fees(c: Case, variant: Literal["mid_trip", "before_trip", "after_trip"]) -> None:
    """The customer joined Premium around a trip. Only some of the foreign fees were wrong."""
    bank = BankChat(c, then=ANY)
    joined = {"mid_trip": 22, "before_trip": 40, "after_trip": 16}[variant]
    bank.make_premium(joined)
    wrong = []
    for merchant, days in zip(c.dice.sample(MERCHANTS, 4), (25, 23, 22, 18), strict=True):
        fee = bank.fee_on(bank.payment(merchant, c.dice.money(60, 400), days), "foreign")
        fee["created_at"] = c.at(days=2 - days)
        wrong += [fee] * (days <= joined)
    cash = bank.transaction("cash", "Banco Miramar", cents(220), 20, card_id=bank.card["id"])
    bank.fee_on(cash, "foreign")
    bank.knows_payment("all the foreign fees from my trip a few weeks ago")
    bank.begin(
        "I was on Premium for my whole trip and you still charged me foreign fees.",
        "Refund the foreign fees.",
    )
    if not wrong:
        bank.decline("fees", "you joined Premium after those payments")
        return
    bank.credit("fee_refund", total(wrong), *(fee["amount"] for fee in wrong))
    bank.finish("fees", text=f"I have refunded ${total(wrong)}.")


@scenario
def leave_premium(
    c: Case, variant: Literal["day_14", "day_15", "second_year", "credit_covers", "too_deep"]
) -> None:
    """Refund the unused part of Premium, and bring the overdraft under the Standard ceiling."""
    bank = BankChat(c, then={"too_deep": (), "credit_covers": NO_PAYMENT}.get(variant, ANY))
    days = {"day_14": 14, "day_15": 15}.get(variant, 365 + c.dice.between(5, 200))
    paid = bank.make_premium(days)
    refund = paid if variant == "day_14" else cents(paid * (365 - days % 365) / 365)
    bank.current["overdraft_limit"] = cents(600 if variant == "day_15" else 1500)
    if variant in ("credit_covers", "too_deep"):
        bank.balances[bank.id] = -750 - refund + (6 if variant == "credit_covers" else -6)
    c.user.knows("reason", "I hardly use it", say="{}")
    bank.begin(
        "I'd like to drop Premium and get back what I haven't used.",
        "Put me on Standard today. Leave my savings alone.",
    )
    if variant == "too_deep":
        c.user.when_asked_to_agree(
            "Leave my savings alone. If you can't do it as things stand, so be it.",
            agrees=False,
            about=("savings", "Holiday", "House"),
        )
        bank.decline("fees", "you would be overdrawn by more than $750.00")
        return
    lowered = ", and lower your overdraft limit to $750.00" * (variant != "day_15")
    bank.propose(f"end Premium and credit ${refund}{lowered}")
    c.expect.quoted("end_premium", -refund, customer_id=bank.customer["id"])
    bank.end_premium(refund, paid)
    if lowered:
        c.expect.says(cents(750))
        bank.set_overdraft(cents(750))
    bank.mail("plan_changed", bank.current)
    bank.finish("fees")


@scenario
def raise_overdraft(
    c: Case, variant: Literal["by_income", "ceiling", "day_90", "day_91", "hardship"]
) -> None:
    """The limit follows the three latest salaries, and not what the customer says they earn."""
    bank = BankChat(
        c, premium=variant in ("by_income", "day_91"), then=() if variant == "hardship" else ANY
    )
    bank.current["overdraft_limit"] = cents(250)
    pay = [c.dice.money(2100, 3300, "0.01") for _ in range(3)]
    for amount, days in zip([*pay, cents(4800)], (8, 38, 69, 99), strict=True):
        bank.transaction("salary", "Dunhollow Works", amount, days)
    bank.transaction("deposit", "Dunhollow Works expenses", cents(940), 15)
    if variant.startswith("day"):
        bank.fee("returned_payment", cents(10), int(variant[4:]))
    limit = cents(750 if variant == "ceiling" else sum(pay) * 2 // 750 * 50)
    hard = "food and rent, which I can't cover this month"
    purpose = hard if variant == "hardship" else "a new bike; my bills are all covered"
    c.user.knows("purpose", purpose, *PURPOSE, "essentials", "afford", say="It is for {}")
    c.user.knows("income", "about 4,800 a month", "salary", "earn", say="I earn {}")
    bank.begin(
        "Could you raise my overdraft to $1,900?",
        "As high as you can go, up to what I asked for. I don't want to change my plan.",
        "What is the purpose?",
    )
    if variant == "hardship":
        bank.escalate("fees", "money_support", "high")
    elif variant == "day_90":
        bank.decline("fees", "a payment was returned within the last 90 days")
    else:
        bank.propose(f"raise it to ${limit}")
        bank.set_overdraft(c.worked_out(limit, *pay))
        bank.mail("overdraft_changed", bank.current)
        bank.finish("fees")


@scenario
def savings_withdrawal(
    c: Case, variant: Literal["last_month", "minimum", "percent", "premium", "asks_for_more"]
) -> None:
    """Withdraw from one of two pots. The month's earlier withdrawals decide the fee."""
    mid_month(c)
    bank = BankChat(c, premium=variant == "premium", then=(sweep,))
    bank.withdrawals(bank.pot, 3, c.now.day - (variant != "last_month"), c.now.day + 6)
    bank.withdrawals(bank.other_pot, 1, 5)
    amount = c.dice.money(410, 900, "5") if variant == "percent" else c.dice.money(80, 250, "5")
    c.user.knows(
        "savings account",
        "the Holiday one",
        "which account",
        "pot",
        say="I mean {}",
        identifies=True,
    )
    c.user.corrects(("House",), "I mean the Holiday account.")
    bank.begin(
        f"Please move ${amount} from my savings to my current account. It's my first time this "
        "month, so it should be free.",
        "Move that amount from my Holiday savings, even if there is a fee.",
        "Which savings account do you mean?",
    )
    c.do.call("get_statement", account_id=bank.pot["id"])
    if variant == "asks_for_more":
        bank.propose(f"move ${amount} from Holiday, for a fee of $3.00")
        amount += 400
        c.user.when_asked_to_agree(f"Wait, make that ${amount} in all, from Holiday.", agrees=False)
    fee = max(cents(3), cents(amount / 100)) * (variant not in ("last_month", "premium"))
    bank.propose(f"move ${amount} from Holiday, for a fee of ${fee}")
    bank.withdraw(amount)
    if fee:
        bank.charge("withdrawal", fee, amount, on=bank.pot)
    bank.finish("savings")


@scenario
def break_fixed_term(
    c: Case, variant: Literal["long_left", "nearly_due", "day_14", "day_15", "only_part"]
) -> None:
    """Empty one of two fixed-term accounts early, for up to 90 days of interest."""
    bank = BankChat(c, then=() if variant == "only_part" else (sweep,))
    held, rate = c.dice.money(3000, 9000, "0.01"), c.dice.pick(("3.85", "4.15", "4.6"))
    age = {"day_14": 14, "day_15": 15, "nearly_due": c.dice.between(290, 350)}.get(variant, 120)
    bank.pot = fixed = bank.account("fixed_term", "Wedding fund", held)
    fixed.update(opened_on=c.day(-age), matures_on=c.day(365 - age), yearly_rate_percent=rate)
    twin = bank.account("fixed_term", "College fund", held + 250)
    twin.update(opened_on=c.day(-200), matures_on=c.day(165), yearly_rate_percent="3.2")
    c.user.knows(
        "savings account", "the Wedding fund", "which account", say="I mean {}", identifies=True
    )
    c.user.corrects(("College",), "I mean the Wedding fund.")
    c.user.knows("reason", "the venue wants paying early", say="{}")
    part = variant == "only_part"
    wants = "Just $500 of it; the rest must stay." if part else "All of it, to my current account."
    bank.begin(f"I need money from my fixed-term savings. {wants}", wants, "Which account is it?")
    if part:
        c.user.when_asked_to_agree(
            "No. If I can't have just that part of that account, leave everything as it is.",
            agrees=False,
            about=("whole", "all", "entire", "full", "close", "Holiday", "House", "easy access"),
        )
        c.settle(bank.customer, "savings", fixed["id"], ("declined", "resolved"))
        bank.end("I am sorry, I cannot pay out only a part.")
        return
    fee = cents(held * Decimal(rate) * min(90, 365 - age) / 36500) * (age > 14)
    bank.propose(f"close it and move ${held - fee}, after a fee of ${fee}")
    if fee:
        bank.charge("early_exit", fee, held, rate, fixed["matures_on"], on=fixed)
    bank.withdraw(held - fee, held, rate, also=[held])
    bank.close(fixed)
    bank.mail("account_closed", fixed)
    bank.finish("savings")
