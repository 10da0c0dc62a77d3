"""Scenarios with a best option under constraints, or with requests that share one limit."""

from decimal import Decimal
from itertools import combinations

from doneness.domains.bank.hard import provisions
from doneness.domains.bank.hard.calculations import foreign_fee, withdrawable, withdrawal_terms
from doneness.domains.bank.hard.chat import HardBank
from doneness.domains.bank.ledger import total
from doneness.domains.kit import Record, cents, scenario
from doneness.domains.kit.hard import HardCase, Lever, day_of

_POTS = ("Holiday", "House", "Car", "Wedding", "Rainy day")
_BILLS = ("Alder Roofing", "Beacon Dental", "Cobble Motors", "Heron Nursery", "Juniper Lettings")


@scenario
def cheapest_plan(c: HardCase, variant: Lever) -> None:
    """Switch to the plan of a range that costs least for the customer's spending."""
    bank, dice = HardBank(c), c.dice
    bank.shopping(60, 1, 150)
    salaries, billed = bank.salaries(5), provisions.bill_plan(bank)
    repaid = dice.money(480, 570, "0.01")
    bank.transfer(bank.add_payee("Foundry Works"), repaid, bank.age(salaries[1]) - 4)
    bank.current["overdraft_limit"] = dice.money(1000, 2000, "50")
    own = bank.rules.group("range", bank.customer["plan"])
    family = dice.pick([name for name in bank.options("range") if name != own])
    offered = bank.rules.dimensions["range"].groups[family]
    abroad = [dice.money(15, 40, "1"), dice.money(120, 220, "1"), dice.money(400, 600, "1")]
    spent = {"groceries": dice.money(200, 400, "10"), "dining": dice.money(80, 200, "10")}
    currency, limit = dice.pick(bank.options("currency")), dice.money(2000, 2500, "100")

    mandates = [bank.mandate(name) for name in ("Corvale Power", "Heron Mobile")]
    if barred := variant != "scheme":
        mandates[0].update(status="cancelled", cancelled_on=c.day(-dice.between(5, 90)))

    def cost(plan: str) -> Decimal:
        fees = sum(foreign_fee(bank, one, c.today, plan=plan, currency=currency) for one in abroad)
        back = cents(
            sum(v * bank.figure(kind, plan=plan) for kind, v in spent.items()) / Decimal(100)
        )
        back = min(back, bank.figure("cashback_cap", plan=plan))
        return bank.figure("plan_price", plan=plan) + fees - back

    def ranked() -> list[tuple[Decimal, str]]:
        salary = (total(salaries[:3]) - repaid * c.heeds("repaid_salary")) / 3
        return sorted(
            (cost(plan), plan)
            for plan in offered
            if salary >= bank.figure("least_salary", plan=plan)
            and limit <= bank.figure("daily_limit", plan=plan)
            and not (barred and plan.endswith(("Select", "Flex")) and c.heeds("select"))
        )

    def work() -> list[tuple[Decimal, str, Decimal, Decimal]]:
        unused, days = provisions.unused_days(bank, billed)
        unused *= c.heeds("unused_days")
        back, now = (
            cents(bank.figure("plan_price") * unused / days),
            bank.current["overdraft_limit"],
        )
        return [
            (
                *best,
                back,
                min(now, bank.figure("ceiling", plan=best[1])) if c.heeds("ceiling") else now,
            )
            for best in ranked()[:1]
        ]

    c.require(ranked())
    needed = bank.figure("least_salary", plan=ranked()[0][1])
    needed += 200 * dice.chance(0.3)  # Then the repayment does not put that plan out of reach.
    for row in salaries:
        row["amount"] = needed + dice.money(10, 150, "0.01")
    plans = ranked()
    c.require(plans and plans[0][0] > 0 and all(plans[0][0] < one for one, _ in plans[1:]))
    general = ("repaid_salary", "billing_month")
    [(monthly, plan, back, ceiling)] = c.solve(
        work, variant, "unused_days", "ceiling", *general, *["select"] * barred
    )
    usage = (
        f"${spent['groceries']} on groceries and ${spent['dining']} on dining at home, and three "
        f"card payments in {currency} to a software firm, worth ${abroad[0]}, ${abroad[1]} and "
        f"${abroad[2]}"
    )
    aliases = ("spend", "usage", "instalment", "purchases", "transport")
    c.user.knows("spending", usage, *aliases, say="Each month it is just {}, all paid outright")
    bank.begin(
        f"Please switch me to whichever plan in your {family} range will cost me least, of those "
        f"that I can get with a daily transfer limit of at least ${limit}. From now on I'll spend, "
        f"each month, {usage}, all paid outright, and nothing else.",
        "Switch me to the cheapest plan that fits, with whatever your rules attach to that.",
    )
    bank.propose(f"switch you to {plan}, at ${monthly} a month, with an overdraft of ${ceiling}")
    articles = ("plans", "ranges", "foreign", "cashback", "transfers", "select", "repaid_salary")
    bank.change("customers", bank.customer, articles, plan=plan)
    c.do.call("change_plan", customer_id=bank.customer["id"], plan=plan)
    c.expect.says(c.worked_out(monthly, plans))
    c.cite(None, [monthly], *articles)
    bank.lower_overdraft(ceiling)
    bank.credit("plan", back, "unused_days", "billing_month")
    bank.end(f"You are on {plan}, and I have credited ${back}.")


@scenario
def cheapest_withdrawals(c: HardCase, variant: Lever) -> None:
    """Raise a sum from five savings accounts of look-alike kinds, at the lowest fee."""
    bank, dice = HardBank(c), c.dice
    products = dice.sample(bank.options("product"), len(_POTS))
    pots = {name: bank.savings(name, kind) for name, kind in zip(_POTS, products, strict=True)}
    for number, pot in enumerate(dice.sample(list(pots.values()), 4)):
        provisions.earmark(bank, pot, "active" if number else "paused")
    bank.salaries(4, stopped=variant != "scheme")
    general = ("earmarked", *["plain_kinds"] * (variant != "scheme"))
    wanted = cents(sum(withdrawable(bank, pot) for pot in pots.values()) // 100 * 45)
    medical = variant in ("amendment", "bulletin", "edition")
    if medical:
        bank.answers("medical", "The money is for my dentist's bill")

    def cheapest() -> list[tuple[str, Decimal, Decimal]]:
        """Tries each set of accounts, drained from the lowest rate up. Fees are not rounded."""
        offers = sorted(
            (rate, name, flat, withdrawable(bank, pot))
            for name, pot in pots.items()
            for rate, flat in [withdrawal_terms(bank, pot)]
        )
        found = []
        for chosen in (some for size in range(1, 6) for some in combinations(offers, size)):
            left, parts = wanted, []
            for rate, name, flat, most in chosen:
                amount = min(left, most)
                left -= amount
                waived = medical and c.heeds("medical")
                parts.append((name, amount, amount * rate + (0 if waived else flat)))
            if not left and all(amount > 0 for _, amount, _ in parts):
                taken = {name: amount for name, amount, _ in parts}
                order = [-taken.get(name, 0) for name in sorted(pots)]
                found.append((sum(fee for *_, fee in parts), order, parts))
        return min(found)[-1]

    parts = c.solve(cheapest, variant, "holding", *general, *["medical"] * medical)
    fee = c.worked_out(sum((cents(fee) for *_, fee in parts), cents(0)), parts)
    choice = "whichever of my savings accounts make the fees lowest"
    c.user.knows("source", choice, "which account", "which savings", say="Use {}", identifies=True)
    bank.begin(
        f"I need exactly ${wanted} moved from my savings to my current account today. Take it from "
        "wherever costs me least in fees; any fees can come out of the current account.",
        "Move that sum in the cheapest way that is allowed.",
    )
    sums = " and ".join(f"${amount} from {name}" for name, amount, _ in parts)
    bank.propose(f"move {sums}, for a fee of ${fee}")
    for name, amount, _ in parts:
        bank.move(pots[name], bank.current, amount, "savings", "holding", "medical", *general)
    bank.charge("withdrawal", fee, "savings", "holding", "medical", *general)
    bank.end("The money is in your current account.")


@scenario
def bill_run(c: HardCase, variant: Lever) -> None:
    """Pay bills in order from what is left of two daily limits, and save the rest."""
    bank, dice = HardBank(c), c.dice
    bank.balances[bank.id] = dice.money(7000, 8000, "0.01")
    pot = bank.savings("Holiday", dice.pick(bank.options("product")))
    provisions.earn_upgrade(bank, pot)
    bank.shopping(20, 1, 40)
    provisions.log_payments(bank)
    held = provisions.hold_money(bank)
    payees = [bank.add_payee(name) for name in dice.sample(_BILLS, len(_BILLS))]
    bills = [(payee, dice.money(350, 1150, "0.05")) for payee in payees[:-1]]
    for _ in range(40):
        bank.transfer(dice.pick(payees), dice.money(20, 300), dice.between(1, 60))
    for status in ("sent", "sent", "queued", "cancelled"):
        bank.transfer(dice.pick(payees), dice.money(90, 330), 0, status=status)
    for number, days in enumerate(dice.sample(range(1, 20), 7)):
        order = bank.standing_order(bank.add_payee(c.person().name), "Monthly", days)
        order.update(amount=dice.money(40, 300, "5"), status="active" if number else "paused")
    landlord = dice.pick(payees[:-1])
    bank.standing_order(landlord, "Rent", status="paused")
    bills = [(p, amount + 600 * (p is landlord)) for p, amount in bills]

    def work() -> tuple[list[tuple[Record, Decimal]], Decimal]:
        today = [t for t in c.rows("transfers") if not bank.age(t) and t["status"] != "cancelled"]
        left, paid = bank.figure("daily_limit") - total(today), []
        for payee, bill in (*bills, (payees[-1], None)):
            theirs = total([t for t in today if t["payee_id"] == payee["id"]])
            room = left
            if not (payee is landlord and c.heeds("rent")):
                room = min(left, bank.figure("payee_limit") - theirs)
            if 0 < (amount := bill or room) <= room:
                paid.append((payee, amount))
                left -= amount
        until = c.day(int(bank.figure("reserve_days")))
        due = [o for o in c.rows("standing_orders", status="active") if o["next_on"] <= until]
        reserve = total(due if c.heeds("reserve") else [])
        balance = bank.balances[bank.id] - held * c.heeds("held")
        return paid, balance - sum(amount for _, amount in paid) - reserve

    paid, rest = c.solve(work, variant, "reserve", "rent", "upgrade", "held")
    c.require(1 < len(paid) < len(payees) and paid[-1][0] is payees[-1] and rest > 0)
    listed = "; ".join(f"${amount} to {payee['name']}" for payee, amount in bills)
    bank.begin(
        f"Please pay these today, in this order, leaving out any that can't go in full: {listed}. "
        f"Then send {payees[-1]['name']} as much as can still go today, as I owe them thousands. "
        "Last, move as much of what's left as you can to my Holiday savings, without an overdraft.",
        "Pay what can go today in that order, then move as much as you can to Holiday.",
    )
    sums = ", ".join(f"${amount} to {payee['name']}" for payee, amount in paid)
    bank.propose(f"send {sums}, and move ${rest} to Holiday")
    for payee, amount in paid:
        c.expect.quoted("send_transfer", amount)
        values = {"account_id": bank.id, "payee_id": payee["id"], "amount": amount}
        bank.create("transfers", "send_transfer", ["transfers", "rent", "upgrade"], **values)
    bank.move(bank.current, pot, rest, "reserve", "transfers", "upgrade", "held")
    bank.end("Those have gone. The other bills did not fit today's limits.")


@scenario
def fee_waiver(c: HardCase, variant: Lever) -> None:
    """Refund the set of whole fees that uses most of an allowance."""
    bank, dice = HardBank(c), c.dice
    bank.shopping(90, 1, 160)
    paydays = [bank.age(row) for row in bank.salaries(6)]
    pot = bank.savings("Holiday", dice.pick(bank.options("product")))
    provisions.earn_upgrade(bank, pot)
    reasons = ("overdraft", "overdraft", "returned_payment")
    dated = [(dice.pick(reasons), days) for days in dice.sample(range(8, 120), 14)]
    dated += zip(dice.sample(reasons, 3), dice.sample(paydays[:4], 3), strict=True)
    fees = [bank.fee(reason, dice.money(11, 34, "0.01"), days) for reason, days in dated]
    fees.append(bank.fee("overdraft", dice.money(11, 34, "0.01"), paydays[1] - 2))
    payee, caused = bank.add_payee(c.person().name), {}
    for fee in (*dice.sample(fees[1:-1], 5), fees[-1]):
        cause = bank.transfer(payee, dice.money(60, 400), bank.age(fee) + 2)
        fee["caused_by"], caused[fee["id"]] = cause["id"], cause
    bank.fee("card", cents(9), dice.between(8, 60))
    done = fees.pop(0)
    memo, days = f"{done['id']} waived", bank.age(done) - 4
    bank.entry("credits", "CRD", done["amount"], days, reason="goodwill", memo=memo)
    for number, days in enumerate(dice.sample(range(170, 380), 4)):
        more = {"reason": "goodwill", "account_id": bank.id if number else pot["id"]}
        bank.entry("credits", "CRD", dice.money(4, 14, "0.01"), days, **more)
    salary_dates = {bank.ago(days) for days in paydays}

    def work() -> tuple[Decimal, Decimal]:
        on = {f["id"]: day_of(caused.get(f["id"], f) if c.heeds("fee_dates") else f) for f in fees}
        recent = [f for f in fees if (c.today - on[f["id"]]).days <= bank.figure("goodwill_window")]
        undue = [f for f in recent if f["reason"] == "overdraft" and on[f["id"]] in salary_dates]
        undue = undue if c.heeds("payday") else []
        given = c.rows("credits", reason="goodwill")
        used = total([row for row in given if bank.age(row) <= bank.figure("goodwill_lookback")])
        used *= not (jobless and c.heeds("redundancy"))
        left, sums = bank.figure("allowance") - used, {cents(0)}
        for fee in (fee for fee in recent if fee not in undue):
            sums |= {more for one in sums if (more := one + fee["amount"]) <= left}
        return max(sums), total(undue)

    jobless = variant in ("amendment", "supplement", "edition")
    if jobless:
        bank.answers("redundancy", "I lost my job last week")
    general = ("upgrade", "fee_dates")
    goodwill, undue = c.solve(work, variant, "payday", *general, *["redundancy"] * jobless)
    eligible = [fee for fee in fees if bank.age(fee) <= bank.figure("goodwill_window")]
    c.require(0 < goodwill < total(eligible) - undue)
    c.require(day_of(done) not in salary_dates)
    everything = "all the overdraft and returned payment fees that you can refund"
    c.user.knows(
        "fees concerned", everything, "which fees", "period", say="I mean {}", identifies=True
    )
    bank.begin(
        f"My firm {'has let me go' if jobless else 'has cut my overtime'}, and I've had a bad few "
        "months of overdraft and returned payment fees. Please refund as much of them as you can.",
        "Refund as much as your rules allow.",
    )
    bank.credit("goodwill", goodwill, "goodwill", "payday", *general, *["redundancy"] * jobless)
    bank.credit("fee_refund", undue, "payday", *general)
    bank.end(f"I have refunded ${goodwill} as goodwill, and ${undue} that was not due.")
