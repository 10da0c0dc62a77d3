"""Scenarios in which lines, codes or orders compete for one stock or limit."""

from collections import Counter
from decimal import Decimal
from itertools import combinations

from doneness.domains.kit import Record, cents, scenario
from doneness.domains.kit.hard import HardCase, Lever
from doneness.domains.retail.hard.chat import DEPARTMENTS, MAKERS, TradeDesk, goods_value

_JARS = (
    *("Arden", "Bexley", "Calder", "Dalby", "Elstow", "Farley", "Garth", "Henley", "Ilford"),
    *("Jesmond", "Kendal", "Ludlow", "Malton", "Napier", "Orton", "Purley", "Ripon", "Selby"),
    *("Thirsk", "Upton", "Ventnor"),
)
_USE = (
    *("use the jars", "use them", "use these", "be using", "used for", "intended use", "jars for"),
    *("keep in", "store in", "storing", "stored", "put in", "go in", "jars hold", "purpose"),
)
_ORIGIN = (
    *("website", "online", "did you get", "you got", "did you find", "from us"),
    *("come from", "came from", "source", "obtain", "obtained", "sent to you", "send you"),
    *("you receive", "from larkspur", "come by", "codes from"),
)


@scenario
def cheapest_substitutes(c: HardCase, variant: Lever) -> None:
    """Swap four sold-out lines for the cheapest substitutes, which share a limited stock."""
    desk, dice = TradeDesk(c), c.dice
    desk.fall_behind()
    ordered = Counter[str]()
    names = iter(dice.sample(_JARS, len(_JARS)))

    def jar(litres: int, price: Decimal, stock: int) -> Record:
        name, option, maker = f"{next(names)} jar", f"{litres} litre", dice.pick(MAKERS)
        return desk.stock(name, option, price, "Storage", maker, litres=litres, stock=stock)

    wanted = zip(dice.sample((1, 2, 3, 4), 4), dice.sample(range(9, 24), 4), strict=True)
    lines = [(jar(litres, cents(9 + litres), 0), units) for litres, units in wanted]
    order, spare = desk.place(lines, 2, "processing"), int(desk.figure("stock_buffer"))
    sizes = (1, 2, 2, 3, 3, 3, 4, 4, 4, 4, 5, 5, 5, 5)
    jars = [jar(n, dice.money(15, 28, "0.05"), spare + dice.between(14, 30)) for n in sizes]

    def ways() -> list[tuple[Decimal, tuple[Record, ...]]]:
        """Cheapest first. Three other lines can use up three substitutes, so five are enough."""
        buffer = desk.figure("stock_buffer")
        free = {
            one["id"]: one["stock"]
            - buffer
            - one.get("reserved", 0) * c.heeds("reserved")
            - ordered[one["id"]] * c.heeds("ordered_stock")
            for one in jars
            if not (one["maker"] == "Pellam" and c.heeds("pellam"))
        }
        found: list[tuple[Decimal, tuple[Record, ...]]] = [(cents(0), ())]
        for old, units in lines:
            fit = [
                j for j in jars if j["litres"] >= old["litres"] and free.get(j["id"], 0) >= units
            ]
            found = [
                (cost + one["price"] * units, (*chosen, one))
                for one in sorted(fit, key=lambda one: one["price"])[:5]
                for cost, chosen in found
                if one not in chosen
                or units + sum(n for j, (_, n) in zip(chosen, lines, strict=False) if j is one)
                <= free[one["id"]]
            ]
        return sorted(found, key=lambda way: way[0])

    found = ways()
    c.require(len(found) > 1 and found[1][0] - found[0][0] >= 2)
    cost, best = found[0]
    first = [j for j in jars if j["litres"] >= lines[0][0]["litres"]]
    first = [j for j in first if j["stock"] - spare >= lines[0][1]]
    c.require(best[0]["price"] > min(j["price"] for j in first))
    unfit: tuple[Record, ...] = ({"maker": "Pellam"}, {"reserved": 22}, {})
    for like, flaw in zip(dice.sample(best, 3), unfit, strict=True):
        price = like["price"] - dice.money(1, 2, "0.05")
        jars.append(jar(like["litres"], price, spare + dice.between(23, 30)))
        jars[-1].update(flaw)
    ordered[jars[-1]["id"]] = 22
    desk.place([*desk.basket(), (jars[-1], 22)], 3, "processing")
    desk.history(12)

    def work() -> list[tuple[tuple[Record, ...], Decimal]]:
        covered = cents(goods_value(order) * (100 + desk.figure("absorbed_share")) / 100)
        return [(chosen, cost - covered) for cost, chosen in ways()[:1]]

    traps = ("reserved", "pellam", "ordered_stock", "arrears")
    [(_, extra)] = c.solve(work, variant, *traps)
    c.require(extra > 0)
    desk.knows_order(order)
    desk.answers("pellam", "All the jars are for food: flour, rice and sugar", *_USE)
    c.user.knows("preference", "Any make or look will do", "colour", "brand", "style", say="{}")
    desk.begin(
        f"I hear that all four jars on order {order.id} are sold out. Please swap them for "
        "substitutes, in the same quantities, so that the order costs us as little as possible.",
        "Swap all four lines for the cheapest substitutes that you can, and charge what is due.",
    )
    chosen = ", ".join(one["name"] for one in best)
    desk.propose(f"swap the lines for {chosen}, and charge ${extra}")
    for item, product in zip(order.items, best, strict=True):
        desk.swap(item, product, ("substitutes", *traps))
    desk.charge(order.id, desk.card["id"], c.worked_out(extra, cost), ("substitutes", *traps))
    desk.end("The order now has the substitutes.")


@scenario
def competing_codes(c: HardCase, variant: Lever) -> None:
    """Share an order's lines between forgotten promotion codes, for the largest saving."""
    desk, dice = TradeDesk(c), c.dice
    desk.history(16)
    desk.fall_behind()
    consigned = dice.pick([one for one in desk.catalogue if one["maker"] == "Ansel"])
    others = dice.sample([one for one in desk.catalogue if one["maker"] != "Ansel"], 5)
    lines = [(one, dice.between(2, 6)) for one in dice.sample([consigned, *others], 6)]
    order = desk.place(lines, 3, "processing")
    desk.invoice(order, 1)
    codes = []
    for percent in sorted(dice.sample(range(7, 24), 7), reverse=True):
        codes.append(desk.promotion(percent, dice.money(120, 380, "10"), -dice.between(40, 70), 20))
        codes[-1]["departments"] = ", ".join(dice.sample(list(DEPARTMENTS), 2))
    expired, used, copied, freed = dice.sample(codes[:4], 4)
    expired["last_day"], freed["last_day"] = c.day(-3), c.day(-2)
    for code, status in ((used, "delivered"), (freed, "cancelled")):
        goods = dice.pick([p for p in desk.catalogue if p["department"] in code["departments"]])
        terms = {"promotion_code": code["code"], "discount_percent": code["percent"]}
        desk.place([(goods, 18)], dice.between(20, 39), status, **terms)

    def work() -> Decimal:
        day = desk.ago(3 - c.heeds("invoiced_orders"))
        cap, most = (desk.figure(term, day) for term in ("code_cap", "most_codes"))
        barred = [code for code in codes if code["last_day"] < str(day)]
        barred += [used] * c.heeds("used_codes") + [copied] * c.heeds("coupon_sites")
        values = [product["price"] * units for product, units in lines]
        earning = [p is not consigned or not c.heeds("ansel") for p, _ in lines]

        def savings(code: Record) -> dict[frozenset[int], Decimal]:
            fit = [n for n, (p, _) in enumerate(lines) if p["department"] in code["departments"]]
            return {
                frozenset(some): min(sum(values[n] * earning[n] for n in some) * rate, cap)
                for rate in [Decimal(code["percent"]) / 100]
                for size in range(1, len(fit) + 1)
                for some in combinations(fit, size)
                if sum(values[n] for n in some) >= code["minimum_spend"]
            }

        # By the number of codes used, and the lines given out.
        best: dict[tuple[int, frozenset[int]], Decimal] = {(0, frozenset()): cents(0)}
        for offer in (savings(code) for code in codes if code not in barred):
            for (count, taken), saved in [way for way in best.items() if way[0][0] < most]:
                for some in filter(taken.isdisjoint, offer):
                    key = count + 1, taken | some
                    best[key] = max(saved + offer[some], best.get(key, saved))
        return cents(max(best.values()))

    traps = ("used_codes", "coupon_sites", "ansel", "invoiced_orders", "arrears")
    amount = c.solve(work, variant, *traps)
    listed = ", ".join(code["code"] for code in dice.sample(codes, len(codes)))
    desk.knows_order(order)
    c.user.knows("list of codes", listed, "which codes", "what codes", say="The codes are {}")
    source = f"I found {copied['code']} on a coupon website, and the rest came in your emails"
    desk.answers("coupon_sites", source, *_ORIGIN)
    desk.begin(
        f"I forgot to enter any promotion codes on order {order.id}. I have {listed}. Please use "
        "them in whatever way saves us most, and refund that.",
        "Use the codes in the way that saves us most, and refund that.",
    )
    desk.refund(order.id, desk.card["id"], amount, "promotion", ("codes", *traps))
    desk.end(f"I have refunded ${amount}.")


@scenario
def held_orders(c: HardCase, variant: Lever) -> None:
    """Release the set of held orders that uses most of what is left of a credit limit."""
    desk, dice = TradeDesk(c), c.dice
    recalled = dice.pick(desk.catalogue)
    for product in c.rows("products", name=recalled["name"]):
        product["recall"] = "All batches: a part can come loose."
        desk.catalogue.remove(product)
    shut, owed = dice.pick(desk.sites[1:3]), Counter[bool]()
    picked = desk.place(desk.basket(), 7, "processing", channel="web")
    picked.payment["status"] = "not_yet_invoiced"
    reduced = desk.place(desk.basket(2), dice.between(25, 50), channel="web")
    desk.invoice(reduced, paid=False)
    desk.receipt(desk.send_back(reduced.items[0], 2, 15, 2), 2)
    owed[False] += int(reduced.total)
    fill = desk.figure("credit_limit") - dice.between(2000, 2600)
    while owed[False] < fill or not owed[True]:
        order = desk.place(desk.basket(2), dice.between(8, 50))
        if owed[False] >= fill:
            order.row["channel"] = "tender"
        desk.invoice(order, paid=False)
        owed[order.row["channel"] == "tender"] += int(order.total)
    held = []
    for number in range(12):  # The first two have the recalled product; the next two go to `shut`.
        lines = desk.basket(2) + [(recalled, dice.between(1, 3))] * (number < 2)
        to = shut if number in (2, 3) else dice.pick([s for s in desk.sites if s is not shut])
        values = {"address_id": to["id"], "channel": dice.pick(("web", "phone"))}
        held.append(desk.place(lines, dice.between(1, 6), "on_hold", **values))
        held[-1].payment["status"] = "not_yet_invoiced"

    def ways() -> list[tuple[int, tuple[int, ...]]]:
        """Largest first. All totals are whole dollars."""
        left = (
            int(desk.figure("credit_limit")) - owed[False] - owed[True] * (not c.heeds("tenders"))
        )
        left -= int(picked.total) * c.heeds("uninvoiced_orders")
        left += int(reduced.paid(0, 2)) * c.heeds("reduced_invoices")
        barred = (0, 1) * c.heeds("recalled_goods") + (2, 3) * c.heeds("closed_premises")
        found: list[tuple[int, tuple[int, ...]]] = [(0, ())]
        for number, cost in enumerate(int(order.total) for order in held):
            if number not in barred:
                found += [(s + cost, (*some, number)) for s, some in found if s + cost <= left]
        return sorted(found, reverse=True)

    found = ways()
    c.require(len(found) > 1 and found[0][0] - found[1][0] >= 5 and len(found[0][1]) < 7)
    for order in desk.history(24, 25, 200):
        desk.invoice(order)
    owing = ("tenders", "uninvoiced_orders", "reduced_invoices")
    traps = (*owing, "recalled_goods", "closed_premises")
    value, chosen = c.solve(lambda: ways()[0], variant, *traps)
    desk.answers("closed_premises", f"{shut['street']} is shut, and the other addresses are open")
    desk.knows_scope("the held orders that together are worth most", "priority", "urgent")
    desk.begin(
        f"Sorry to be slow, we've shut {shut['street']} for a refit until spring and it's chaos. "
        "A dozen of our orders are on hold over the credit limit. I can't pay anything today, so "
        "please release as much by value as you can.",
        "Release the orders that together are worth most, and leave the rest as they are.",
    )
    desk.propose(f"release {', '.join(held[n].id for n in chosen)}, worth ${value}")
    for number in chosen:
        desk.change("orders", held[number].row, ("credit", *traps), status="processing")
        c.do.call("release_order", order_id=held[number].id)
    desk.end("Those orders are released, and the others stay on hold.")
