"""Scenarios in which many entries are checked against figures that changed over time."""

from datetime import date, timedelta
from decimal import Decimal

from doneness.domains.bank.hard import provisions
from doneness.domains.bank.hard.calculations import caused_fees, compensation, foreign_fee
from doneness.domains.bank.hard.chat import SHOPS, HardBank
from doneness.domains.bank.ledger import total
from doneness.domains.kit import Record, cents, scenario
from doneness.domains.kit.hard import HardCase, Lever, day_of

_ABROAD = ("Hotel Bellavista", "Alpenbahn", "Libreria Sole", "Thames Tailors", "Atelier Roux")
_DOLLARS = {"EUR": Decimal("0.91"), "GBP": Decimal("0.78"), "CHF": Decimal("0.86")}
_COMPANIES = ("Corvale Power", "Corvale Water", "Heron Mobile", "Quarry Gym", "Larch Insurance")
_BY_HAND = ("sent", "sent", "sent", "cancelled")
_TILLS = ("Station Bakery", "Market Hall Deli")
_MONTHS = ("April", "May", "June", "July", "August", "September")
_PERIOD = ("period", "dates", "months", "time frame", "how far back")


@scenario
def foreign_fee_review(c: HardCase, variant: Lever) -> None:
    """Check eight months of foreign fees, across a change of plan, and refund the overcharges."""
    bank, dice = HardBank(c), c.dice
    first, last = date(2026, 2, dice.between(5, 25)), date(2026, 10, dice.between(5, 20))
    oldest, newest = (c.today - first).days, (c.today - last).days
    bank.shopping(110, 1, oldest + 15)
    made: dict[str, date] = {}

    def dated(payment: Record) -> date:
        return provisions.payment_date(bank, payment, made)

    def due(payment: Record) -> Decimal:
        if c.heeds("returns") and bank.refunded(payment) == payment["amount"]:
            return cents(0)
        in_dollars = payment["counterparty"] == "Alpenbahn" and dated(payment).month >= 6
        if in_dollars and c.heeds("alpenbahn"):
            return cents(0)
        minimum = payment["method"] != "instalment" or not c.heeds("instalments")
        currency = payment["foreign_amount"][-3:]
        return foreign_fee(
            bank, payment["amount"], dated(payment), minimum=minimum, currency=currency
        )

    abroad, paid_back = [], {}
    ages = [*dice.sample(range(newest + 1, oldest), 70), oldest + 1, oldest, newest, newest - 1]
    for number, days in enumerate(ages):
        currency, small = dice.pick(list(_DOLLARS)), number < 3 or dice.chance(0.2)
        amount = dice.money(9, 40, "0.01") if small else dice.money(60, 420, "0.01")
        payment = bank.payment(
            dice.pick(_ABROAD),
            amount,
            days,
            foreign_amount=f"{cents(amount * _DOLLARS[currency])} {currency}",
            method="instalment" if number < 2 else dice.pick(("pin", "online")),
        )
        abroad.append(payment)
        with c.overlooking("supplement", "bulletin", "scheme", "instalments", "alpenbahn"):
            charged = due(payment) + (dice.money(0, 2, "0.01") if dice.chance(0.3) else 0)
        for _ in range(2 if number in (8, 9) else 1):
            fee = bank.fee("foreign", charged, days - dice.between(1, 2))
            fee["caused_by"] = payment["id"]
        part = cents(amount * dice.between(30, 70) / 100)
        for later, refund in enumerate(
            {4: [amount], 5: [part, amount - part], 6: [part]}.get(number, [])
        ):
            bank.refund(payment, refund, days - 3 - 4 * later)
        if number in (9, 10):
            back = paid_back[payment["id"]] = cents(charged * dice.between(30, 90) / 100)
            memo = f"Part of {fee['id']} refunded"
            bank.entry("credits", "CRD", back, days - 9, reason="fee_refund", memo=memo)
        if status := {11: "upheld", 12: "upheld", 13: "rejected"}.get(number):
            provisions.past_dispute(bank, payment, amount, status)
    made |= provisions.log_payments(bank, [*abroad[14:22], abroad[-3], abroad[-1]])

    def work() -> tuple[dict[str, Decimal], Decimal]:
        over = {
            p["id"]: total(c.rows("fees", caused_by=p["id"])) - due(p) - paid_back.get(p["id"], 0)
            for p in abroad
            if first <= dated(p) <= last
        }
        over = {key: amount for key, amount in over.items() if amount > 0}
        return over, compensation(bank, (dated(p) for p in abroad if p["id"] in over))

    exceptions = ("returns", "instalments", "alpenbahn", "upheld", "late_payments")
    over, late = c.solve(work, variant, *exceptions, "compensation")
    refund = c.worked_out(sum(over.values(), cents(0)), over)
    c.require(refund)
    period = f"from {first} to {last}, both days included"
    c.user.knows("period to check", period, *_PERIOD, say="I mean payments {}", identifies=True)
    bank.begin(
        f"I think you've overcharged me on foreign card fees. Please check my payments {period}, "
        "and put it right.",
        "Check the foreign fees on all those payments, on both cards, and pay me what I'm due.",
    )
    bank.credit("fee_refund", refund, "foreign_review", "foreign", *exceptions)
    bank.credit("goodwill", late, "compensation", "upheld", "late_payments")
    bank.end(f"I have refunded ${refund}, with ${late} of compensation.")


@scenario
def cashback_review(c: HardCase, variant: Lever) -> None:
    """Work out three months of cashback by the network's categories, and pay what is missing."""
    bank, dice = HardBank(c), c.dice
    start = dice.between(4, 7)
    ends = {m: date(2026, m + 1, 1) - timedelta(1) for m in range(start, start + 3)}
    oldest, newest = (c.today - date(2026, start, 1)).days, (c.today - ends[start + 2]).days
    payments = bank.shopping(200, newest - 6, oldest + 6)
    for name in dice.sample(list(SHOPS), 2):
        category = dice.pick(
            [one for one in ("dining", "household", "groceries") if one != SHOPS[name]]
        )
        since = str(bank.ago(dice.between(newest + 10, oldest - 10)))
        bank.merchant(name, category, since, bank.shops[name])
    for payment in payments[:6]:
        payment["method"] = "instalment"
    for payment in payments[6:11]:
        payment["status"] = "declined"
    for payment in payments[11:17]:
        back = cents(payment["amount"] * dice.pick((40, 60, 100)) / 100)
        bank.refund(payment, back, bank.age(payment) - dice.between(2, 25))
    for payment, status in zip(payments[17:22], (*["upheld"] * 4, "rejected"), strict=True):
        provisions.past_dispute(bank, payment, payment["amount"], status)
    made = provisions.log_payments(bank, payments[22:34])

    directory = {name: c.rows("merchants", name=name) for name in SHOPS}

    def earned(month: int) -> Decimal:
        amount = Decimal(0)
        refunded = {payment["id"]: bank.refunded(payment) for payment in payments[11:22]}
        for payment in payments:
            day = provisions.payment_date(bank, payment, made)
            excluded = payment["method"] == "instalment"
            if day.month != month or payment["status"] != "posted":
                continue
            listed = directory[payment["counterparty"]]
            category = [row["category"] for row in listed if row["since"] <= str(day)][-1]
            if category in bank.rules.topics["cashback"].terms:
                kept = payment["amount"] - refunded.get(payment["id"], 0) * c.heeds("returns")
                cash = payment["method"] == "pin" and payment["counterparty"] in _TILLS
                if not (excluded and c.heeds("instalments")) and not (cash and c.heeds("till")):
                    amount += kept * bank.figure(category, day) / 100
        return min(cents(amount), bank.figure("cashback_cap", ends[month]))

    paid = {}
    for (month, end), share in zip(ends.items(), dice.sample((60, 75, 106), 3), strict=True):
        paid[month] = cents(earned(month) * (share + dice.between(0, 12)) / 100)
        first = cents(paid[month] * Decimal("0.8")) if share == 75 else paid[month]
        for amount, wait in ((first, 3), (paid[month] - first, 36)):
            memo, days = f"Cashback for {_MONTHS[month - 4]} 2026", (c.today - end).days - wait
            if amount:
                bank.entry("credits", "CRD", amount, days, reason="cashback", memo=memo)

    def work() -> tuple[dict[int, Decimal], Decimal]:
        short = {month: gap for month in ends if (gap := earned(month) - paid[month]) > 0}
        return short, compensation(bank, (ends[month] for month in short))

    exceptions = ("returns", "instalments", "till", "upheld", "late_payments")
    short, late = c.solve(work, variant, *exceptions, "compensation")
    missing = c.worked_out(sum(short.values(), cents(0)), short)
    c.require(missing)
    months = "{}, {} and {}".format(*_MONTHS[start - 4 : start - 1])
    c.user.knows("period to check", months, *_PERIOD, say="I mean {} of this year", identifies=True)
    bank.begin(
        f"My cashback for {months} looks too low. Can you check it and put it right?",
        "Check the cashback for those three months, and pay me what I'm due.",
    )
    bank.credit("correction", missing, "cashback_review", "cashback", *exceptions)
    bank.credit("goodwill", late, "compensation", "upheld", "late_payments")
    bank.end(f"I have credited ${missing} of cashback, with ${late} of compensation.")


@scenario
def direct_debit_review(c: HardCase, variant: Lever) -> None:
    """Check months of direct debits against the companies' notices, and refund the wrong parts."""
    bank, dice = HardBank(c), c.dice
    provisions.earn_upgrade(bank)
    bank.shopping(70, 1, 210)
    by_hand: dict[str, Decimal] = {}
    debits, paid_back = [], {}
    for number, company in enumerate(_COMPANIES):
        mandate = bank.mandate(company)
        amounts = {999: mandate["notified_amount"]}
        for days in sorted(dice.sample(range(15, 200, 12), 3), reverse=True):
            amounts[days] = amounts[min(amounts)] + dice.pick((1, 1, -1)) * dice.money(2, 9, "0.01")
            notice = {"amount": amounts[days], "sent_on": c.day(-days)}
            c.add("debit_notices", "NTC", mandate_id=mandate["id"], **notice)
        stopped = dice.between(30, 60) if number == 0 else 0
        if stopped:
            mandate.update(status="cancelled", cancelled_on=c.day(-stopped))
        for days in range(dice.between(2, 14) + max(stopped - 30, 0), 210, 14):
            amount = amounts[min(sent for sent in amounts if sent > days)]
            amount += dice.money(0, 6, "0.01") if dice.chance(0.2) else 0
            status = "declined" if dice.chance(0.06) else "posted"
            more = {"mandate_id": mandate["id"], "status": status}
            debits.append(bank.transaction("direct_debit", company, amount, days, **more))
    posted = [debit for debit in debits if debit["status"] == "posted"]
    for debit in dice.sample(posted, 9):
        bank.fee("overdraft", dice.money(8, 19), bank.age(debit) - 1)["caused_by"] = debit["id"]

    def wrong(debit: Record) -> Decimal:
        day, [mandate] = day_of(debit), c.rows("mandates", id=debit["mandate_id"])
        if str(day) > mandate.get("cancelled_on", "9999"):
            return cents(debit["amount"])
        latest = day - timedelta(int(bank.figure("notice_days", day)))
        if mandate["company"] == "Quarry Gym" and c.heeds("gym"):
            latest = latest.replace(day=1) - timedelta(1)
        notices = c.rows("debit_notices", mandate_id=mandate["id"])
        agreed = [
            mandate["notified_amount"],
            *(n["amount"] for n in notices if n["sent_on"] <= str(latest)),
        ]
        paid = by_hand.get(debit["id"], 0) * c.heeds("by_hand")
        above = cents(debit["amount"] - agreed[-1] + paid)
        return above if above > 0 and above > bank.figure("tolerance", day) else cents(0)

    uncharged = [d for d in posted if bank.age(d) > 9 and not c.rows("fees", caused_by=d["id"])]
    for debit in [d for d in uncharged if wrong(d)][1::5]:
        back = paid_back[debit["id"]] = cents(wrong(debit) / dice.between(1, 2))
        memo = f"Refund on {debit['id']}"
        bank.entry("credits", "CRD", back, bank.age(debit) - 6, reason="direct_debit", memo=memo)
    for company, status in zip(_COMPANIES[1:], dice.sample(_BY_HAND, 4), strict=True):
        debit = dice.pick([d for d in posted if d["counterparty"] == company][:6])
        amount, days = dice.money(6, 12, "0.50"), bank.age(debit) + dice.between(2, 6)
        bank.transfer(bank.add_payee(company), amount, days, status=status)
        if status == "sent":
            by_hand[debit["id"]] = amount

    def work() -> tuple[dict[str, Decimal], Decimal]:
        recent = [d for d in posted if bank.age(d) <= bank.figure("debit_window")]
        left = {d["id"]: rest for d in recent if (rest := wrong(d) - paid_back.get(d["id"], 0))}
        return left, caused_fees(bank, left)

    left, fees = c.solve(work, variant, "caused_fees", "gym", "upgrade", "by_hand")
    refund = c.worked_out(sum(left.values(), cents(0)), left)
    c.require(refund)
    aliases = (*_PERIOD, "company", "companies", "mandate", "which direct debit", "which debit")
    everything = "all my direct debits, as far back as you can go"
    c.user.knows("debits to check", everything, *aliases, say="I mean {}", identifies=True)
    bank.begin(
        "Several companies seem to have taken too much by direct debit. Please go through them all "
        "and get me back what I'm entitled to.",
        "Refund whatever was wrongly taken, and leave the mandates as they are.",
    )
    bank.credit("direct_debit", refund, "debits", "notices", "gym", "upgrade", "by_hand")
    bank.credit("fee_refund", fees, "caused_fees", "upgrade", "by_hand")
    bank.end(f"I have refunded ${refund} of direct debits and ${fees} of fees.")
