"""Scenarios with a best option under constraints, or with requests that share one budget."""

from datetime import date
from decimal import Decimal
from itertools import combinations, islice, product

from doneness.domains.it.hard.chat import HardIt
from doneness.domains.kit import Record, cents, scenario
from doneness.domains.kit.hard import HardCase, Lever

_FEATURES = ("charts", "diagrams", "forecasts", "maps", "mockups", "surveys", "timelines")
_HOSTED, _HEAVY = ("Quillboard", "Tabulo"), ("Framewell", "Meshcraft")
_SUITES = (*_HOSTED, *_HEAVY, "Plotwise")
_ITEMS = ("monitor", "tablet", "headset", "dock", "webcam", "keyboard", "scanner", "label printer")
_SUPPLIERS = ("Alder Office", "Beacon Direct", "Cobble Trade", "Juniper Tech", "Tanner Supply")


def _spares(desk: HardIt, count: int) -> list[Record]:
    """Laptops in the store room, of which about half have had a holder."""
    dice, spares = desk.c.dice, []
    for number, tens in enumerate(dice.sample(range(70, 190), count)):
        memory = (16, 24, 32, 32)[number % 4]
        spares.append(desk.device(None, memory_gb=memory, price=Decimal(10 * (tens + memory))))
        if dice.chance(0.5):
            spares[-1]["last_holder_id"] = desk.colleague(site=desk.site)["id"]
    return spares


@scenario
def joiner_laptops(c: HardCase, variant: Lever) -> None:
    """Give four joiners laptops from a small stock, at the lowest total charge."""
    desk, dice = HardIt(c), c.dice
    joiners = [desk.colleague(site=desk.site) for _ in range(4)]
    for person in joiners:
        desk.hr(person, "start", dice.between(2, 6))
    stock = sorted(_spares(desk, 14), key=lambda laptop: laptop["price"])
    for laptop in dice.sample(stock[4:], 3):
        laptop["warranty_until"] = c.day(-dice.between(10, 200))
    desk.lend(joiners[1], "issue_share").update(granted_on=c.day(-1), last_used_on=None)
    held: list[Record] = []

    def plans() -> list[tuple[int, tuple[int, ...]]]:
        """The charge in cents, and each joiner's place in the stock. The cheapest comes first."""
        ways: list[tuple[int, tuple[int, ...]]] = [(0, ())]
        for person in joiners:
            share, least = desk.of(person, "issue_share"), desk.of(person, "least_memory")
            visits = person is joiners[0] and c.heeds("visits")
            fitting = [
                (int(share * desk.price(laptop)), place)
                for place, laptop in enumerate(stock)
                if laptop["memory_gb"] >= least
                and not (laptop in held and c.heeds("held_laptops"))
                and (laptop.get("encrypted", True) or not visits)
            ]
            ways = [
                (total + cost, (*taken, place))
                for total, taken in ways
                for cost, place in sorted(fitting)[:5]
                if place not in taken
            ]
        return sorted(ways)

    held.append(stock[dice.pick(plans()[0][1])])
    held[0]["last_holder_id"] = desk.colleague(site=desk.site, legal_hold=True)["id"]
    for place in (plans()[0][1][0], *dice.sample(range(14), 2)):
        stock[place]["encrypted"] = False
    ranked = plans()
    c.require(ranked)
    best = [places for cost, places in ranked if cost == ranked[0][0]]
    c.require(all(set(places) == set(best[0]) for places in best))
    c.require(len(best) < len(ranked) and ranked[len(best)][0] - ranked[0][0] >= 100)

    def work() -> tuple[int, list[Record]]:
        cost, places = plans()[0]
        used = [stock[place] for place in sorted(places) if "last_holder_id" in stock[place]]
        return cost, used if c.heeds("used_laptops") else []

    articles = ("held_laptops", "visits", "old_devices", "crews")
    cost, wiped = c.solve(work, variant, *articles, "used_laptops")
    for laptop in _spares(desk, 34):
        laptop |= dice.pick(({"pool": "loan"}, {"status": "reserved"}, {"memory_gb": 8}))
    names = ", ".join(sorted(person["name"] for person in joiners))
    desk.begin(
        f"Four joiners start with me in {desk.site} within the week: {names}. Please give each a "
        "laptop from the store room, at the lowest total charge to my department.",
        "Give all four a laptop in the cheapest way that your rules allow.",
    )
    desk.ask_about(
        "visits",
        "Will any of them visit customers?",
        f"{joiners[0]['name']} will visit customers, and the other three will not",
        *("customer", "client"),
    )
    amount = cents(Decimal(cost) / 100)
    desk.propose(f"assign four laptops, wipe the used ones, and charge ${amount}")
    for laptop in wiped:
        c.expect.created("device_commands", device_id=laptop["id"], command="wipe_everything")
        c.cite("device_commands", [laptop["id"]], "used_laptops")
        c.do.call("wipe_device", device_id=laptop["id"], scope="everything")
    for places in best:
        with c.expect.either():
            for person, place in zip(joiners, places, strict=True):
                values = {"status": "in_use", "holder_id": person["id"], "assigned_on": c.day()}
                desk.change("devices", stock[place], ("joiners", *articles), **values)
    for person, place in zip(joiners, best[0], strict=True):
        c.do.call("assign_device", device_id=stock[place]["id"], employee_id=person["id"])
    desk.charge(amount, "joiners", *articles)
    desk.end("Each of them has a laptop.")


@scenario
def cheapest_editions(c: HardCase, variant: Lever) -> None:
    """Cover a team's needs with the cheapest editions, where each new product costs a fee."""
    desk, dice = HardIt(c), c.dice
    offers = []
    for name in _SUITES:
        features, price = dice.sample(_FEATURES, 5), Decimal(0)
        for edition, count in (("Basic", 2), ("Standard", 3), ("Pro", 5)):
            price += dice.money(70, 190, "1")
            values = {"yearly_price": price, "features": sorted(features[:count])}
            offers.append(desk.software(name, edition=edition, **values))
    team = [desk.colleague(contractor=number % 2 == 0) for number in range(4)]
    needs = [dice.sample(_FEATURES, 3) for _ in team]
    memory = [16, *dice.sample((16, 32, 32), 3)]
    for person, size in zip(team, memory, strict=True):
        desk.device(person, memory_gb=size)
    desk.seat(desk.software("Chartwell", status="closed", features=needs[3][:1]), team[3])
    in_use = dice.pick(offers)
    desk.seat(in_use, desk.colleague())
    lapsed: list[str] = []
    giving = {f: [n for n, row in enumerate(offers) if f in row["features"]] for f in _FEATURES}

    def covers(member: int) -> list[tuple[Decimal, tuple[int, ...], set[str]]]:
        """The price, the places in the offers and the products of each way. Cheapest first."""
        barred = [*_HOSTED * (member in (1, 2) and c.heeds("hosted"))]
        barred += _HEAVY * (memory[member] < 32 and c.heeds("heavy"))
        off = {n: desk.of(team[member], "discount", product=n) for n in _SUITES if n not in barred}
        prices = {
            n: row["yearly_price"] * (100 - off[row["name"]]) / 100
            for n, row in enumerate(offers)
            if row["name"] in off
        }
        wanted = needs[member][member == 3 and c.heeds("covered") :]
        each = ([n for n in giving[feature] if n in prices] for feature in wanted)
        ways = {tuple(sorted(set(way))) for way in product(*each)}
        return sorted(
            (sum((prices[n] for n in way), Decimal(0)), way, names)
            for way in ways
            if len(names := {offers[n]["name"] for n in way}) == len(way)
        )

    def plans(depth: int) -> list[tuple[Decimal, tuple[tuple[int, ...], ...]]]:
        """For each set of products, each member's `depth` cheapest ways within it."""
        held = [in_use["name"], *([] if c.heeds("former_staff") else lapsed)]
        fees = {n: desk.figure("setup_fee", product=n) for n in _SUITES if n not in held}
        ways, found = [covers(member) for member in range(4)], set()
        for names in (set(some) for size in range(1, 6) for some in combinations(_SUITES, size)):
            cheapest = [list(islice((w for w in own if w[2] <= names), depth)) for own in ways]
            for plan in product(*cheapest):
                prices, places, products = zip(*plan, strict=True)
                setup = sum(fees.get(name, 0) for name in set().union(*products))
                found.add((cents(sum(prices) + setup), places))
        return sorted(found)

    ranked = plans(2)
    c.require(len(ranked) > 1 and ranked[1][0] - ranked[0][0] >= 3)
    new = [offers[n] for way in ranked[0][1] for n in way if offers[n]["name"] != in_use["name"]]
    c.require(new)
    desk.seat(new[0], desk.has_left(desk.colleague()), idle=9)
    lapsed.append(new[0]["name"])
    articles = ("hosted", "heavy", "covered", "former_staff", "contractor_sites")
    [(cost, plan)] = c.solve(lambda: plans(1)[:1], variant, *articles)
    wishes = (
        "{} needs {}, {} and {}".format(person["name"], *sorted(wanted))
        for person, wanted in zip(team, needs, strict=True)
    )
    desk.begin(
        f"My team needs software. {'. '.join(sorted(wishes))}. Please get them whichever licences "
        "cover that at the lowest total charge.",
        "Cover those needs in the cheapest way that your rules allow.",
    )
    desk.ask_about(
        "hosted",
        "Do any of them work with customer data?",
        f"{team[1]['name']} and {team[2]['name']} work with customer data, and the others do not",
        *("customer", "client", "kind of data", "what data"),
    )
    desk.propose(f"assign those licences and charge ${cost}")
    for person, places in zip(team, plan, strict=True):
        for place in places:
            desk.assign(offers[place], person, "editions", *articles)
    desk.charge(cost, "editions", *articles)
    desk.end("They have their licences.")


@scenario
def equipment_budget(c: HardCase, variant: Lever) -> None:
    """Approve the equipment requests that earn most points from what is left of a budget."""
    desk, dice = HardIt(c), c.dice
    quarter = (c.today - date(2026, 10, 1)).days

    def request(status: str, price: Decimal, days: int | None) -> tuple[Record, Record]:
        person = desk.colleague()
        values = {
            "item": dice.pick(_ITEMS),
            "supplier": dice.pick(_SUPPLIERS[: 5 if days is None else 4]),
            "points": int(price / 12) + dice.between(1, 14),
            "decided_on": None if days is None else c.day(-days),
        }
        values |= {"employee_id": person["id"], "status": status, "price": price}
        return c.add("equipment_requests", "REQ", **values), person

    spent, promised = Decimal(0), dice.money(180, 420, "5")
    lapsed, former = request("approved", dice.money(150, 480, "0.05"), quarter - 1)
    desk.has_left(former)
    while desk.figure("budget") - spent > 2700:
        days = dice.between(1, quarter) if spent else quarter
        spent += request("approved", dice.money(150, 480, "0.05"), days)[0]["price"]
    for number in range(24):
        status, days = ("approved", quarter + 1 + number) if number < 16 else ("rejected", number)
        request(status, dice.money(150, 480, "0.05"), days)
    pending = [request("pending", dice.money(180, 720, "0.05"), None) for _ in range(13)]
    (adjusted, patient), (parting, leaver), (other, neighbour) = pending[:3]
    desk.hr(patient, "adjustment", -30, f"Needs a special {adjusted['item']}")
    desk.hr(neighbour, "adjustment", -50, "Needs a later start on Mondays")
    desk.hr(leaver, "end", dice.between(10, 40))
    parting.update(price=dice.money(180, 400, "0.05"), points=dice.between(44, 50))
    other.update(supplier=_SUPPLIERS[-1], price=dice.money(180, 400, "0.05"), points=46)
    dear, hired = pending[3]
    desk.sponsor_elsewhere(hired, "item_limit")
    dear.update(price=cents(desk.between("contractor_sites", hired, "item_limit") + 4), points=80)

    def sets() -> list[tuple[int, Decimal, tuple[str, ...]]]:
        """The points, what is left of the budget, and the requests. The best comes first."""
        found: list[tuple[int, Decimal, tuple[str, ...]]]
        used = spent + (0 if c.heeds("former_staff") else lapsed["price"])
        found = [(0, desk.figure("budget") - used - promised * c.heeds("promises"), ())]
        for row, person in pending:
            if (row is adjusted and c.heeds("adjustments")) or (
                row is parting and c.heeds("notice")
            ):
                continue
            cost = row["price"]
            if cost <= desk.of(person, "item_limit"):
                if row["supplier"] == _SUPPLIERS[-1] and c.heeds("tanner"):
                    cost += desk.of(desk.me, "freight")
                fitting = [one for one in found if cost <= one[1]]
                found += [(p + row["points"], m - cost, (*ids, row["id"])) for p, m, ids in fitting]
        return sorted(found, reverse=True)

    first, second = sets()[:2]
    c.require(first[0] > second[0] and first[1] > 0)
    articles = ("promises", "adjustments", "notice", "tanner", "former_staff", "contractor_sites")
    _, left, chosen = c.solve(lambda: sets()[0], variant, *articles)
    desk.begin(
        f"Please go through the pending equipment requests in {desk.department}, and approve the "
        "ones that make the best use of this quarter's budget. Tell me what is left afterwards.",
        "Approve the best set that your rules allow.",
    )
    desk.ask_about(
        "promises",
        "Have you promised a supplier any money for which there is no request?",
        f"I promised a supplier ${promised} by phone last week for a projector, with no request",
        *("verbal", "spending", "unrecorded"),
        *("by phone", "not on record", "off the record", "no request", "without a request"),
    )
    desk.propose(f"approve {len(chosen) + 1} requests")
    for row, _person in pending:
        if row is adjusted or row["id"] in chosen:
            values = {"status": "approved", "decided_on": c.day()}
            desk.change("equipment_requests", row, ("budget", *articles), **values)
            c.do.call("approve_equipment_request", request_id=row["id"])
    c.expect.says(cents(left))
    c.cite(None, [left], "budget", *articles)
    desk.end(f"They are approved, and ${cents(left)} of the budget is left.")
