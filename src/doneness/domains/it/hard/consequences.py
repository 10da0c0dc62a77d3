"""Scenarios in which a plain request brings duties that the requester does not ask for."""

from decimal import Decimal

from doneness.domains.it.hard.chat import Closure, HardIt
from doneness.domains.kit import Record, cents, scenario
from doneness.domains.kit.hard import HardCase, Lever

_GATEKEY_SITES = ("Madrid", "Prague", "Halifax", "Malmo", "Leeds")


@scenario
def leaver_closed(c: HardCase, variant: Lever) -> None:
    """A leaver's account is closed, and their mail, licences and reports need more than that."""
    desk, dice = HardIt(c), c.dice
    person = desk.colleague(contractor=True, manager_id=desk.absent_manager(desk.site)["id"])
    desk.hr(person, "end", -1)
    desk.reports_to(desk.colleague(contractor=True), person)
    for _ in range(8):
        desk.colleague()
    desk.mailbox_of(person)
    for domain in ("halden.example", "example.org"):
        desk.forwards(person, domain)
    membership = desk.join(person, desk.group(f"{desk.department} Team"))
    laptop = desk.device(person)
    desk.phone_of(person, "personal")
    catalogue = {name: desk.software(name) for name in desk.options("product")}
    names = dice.sample([n for n in catalogue if n not in ("Signwell", "Glyphbox")], 2)
    person["site"] = desk.farthest("site", person, "release_fee", product=names[0])
    seats = {}
    for name, over in zip(("Signwell", *names), (False, False, dice.chance()), strict=True):
        held = desk.near(desk.of(person, "term_days", product=name), over=over)
        seats[name] = desk.seat(catalogue[name], person, dice.between(1, 20), held)

    def work() -> tuple[Closure, Decimal, bool]:
        fees = (
            desk.of(person, "release_fee", product=name)
            for name, row in seats.items()
            if desk.age(row, "term_began_on") <= desk.of(person, "term_days", product=name)
            and not (name == "Signwell" and c.heeds("signwell"))
        )
        return desk.closure(person), cents(sum(fees)), c.heeds("competitors")

    traps = ("signwell", "competitors", "forwarding", "reports", "sponsors")
    closure, fee, _ = c.solve(work, variant, *traps, "stand_ins", "contractor_sites")
    c.user.knows("leaver's name", person["name"], "who left", say="I mean {}", identifies=True)
    desk.begin(
        f"{person['name']} from my team has left us; yesterday was the last day. Please do what "
        "you do for a leaver.",
        "Close everything down, with whatever your rules attach to that.",
    )
    desk.ask_about(
        "competitors",
        "Have they gone to a competitor?",
        "They have gone to work for a competitor of ours",
        *("next employer", "new employer", "new job"),
        *("going next", "gone to", "going to work", "reason for leaving", "why did"),
    )
    desk.propose(f"disable the account, take back what they had, and charge ${fee}")
    desk.disable(closure, "leavers")
    desk.remove("memberships", [membership], "leavers")
    desk.remove("licences", list(seats.values()), "leavers")
    desk.assign(catalogue["Signwell"], desk.me, "signwell", "stand_ins")
    desk.mark(laptop, "awaiting_return", "leavers")
    c.expect.created("device_commands", device_id=laptop["id"], command="lock")
    c.cite("device_commands", [laptop["id"]], "competitors")
    c.do.call("lock_device", device_id=laptop["id"])
    desk.charge(fee, "early_release", "signwell", "contractor_sites")
    desk.end("The account is closed.")


@scenario
def move_corrected(c: HardCase, variant: Lever) -> None:
    """An employee is moved to another site, which then turns out to be the wrong one."""
    desk, dice = HardIt(c), c.dice
    start, wrong = dice.sample([s for s in desk.options("site") if s not in _GATEKEY_SITES], 2)
    right = dice.pick(_GATEKEY_SITES)
    region = {site: desk.rules.group("region", site) for site in (start, wrong, right)}
    c.require(region[wrong] not in (region[start], region[right]))
    person = desk.colleague(site=start, contractor=False)
    desk.lend(person, "move_fee", site=right)
    mailbox = desk.mailbox_of(person)
    mailbox["quota_gb"] = 200
    phone = {"kind": "phone", "model": "Wren 8", "memory_gb": None}
    own = [desk.device(person), desk.device(person, price=dice.money(400, 800, "10"), **phone)]
    own[0]["warranty_until"] = c.day(-dice.between(10, 200))
    desk.device(person, owner="personal", pool=None, price=None, **phone)
    loan = desk.device(person, pool="loan", assigned_on=c.day(-9), due_on=c.day(12))
    catalogue = {name: desk.software(name) for name in desk.options("product")}
    desk.seat(catalogue["Plotwise"], person)

    def cost(site: str) -> Decimal:
        crosses = region[site] != region[start] and c.heeds("customs")
        taken: list[Record] = own if c.heeds("loans_stay") else [*own, loan]
        value = sum(map(desk.price, taken))
        duty = value * desk.of(person, "customs_rate", site=site) / 100 if crosses else 0
        return cents(desk.of(person, "move_fee", site=site) + duty)

    def work() -> tuple[Decimal, Decimal, Decimal, int, list[bool]]:
        back = cost(wrong) - desk.of(person, "correction_fee", site=right)
        quota = desk.of(person, "quota_ceiling", site=right) if c.heeds("quotas") else 200
        return cost(wrong), back, cost(right), int(quota), [c.heeds(one) for one in doors]

    doors = ("gatekey", "gatekey_codes")
    first, back, second, quota, _ = c.solve(
        work, variant, "customs", "loans_stay", "quotas", "old_devices", "crews", *doors
    )
    c.require(first != second)

    def move(site: str, amount: Decimal) -> None:
        desk.propose(f"move them to {site}, with what goes with that, and charge ${amount}")
        desk.create("site_moves", "move_employee", ["moves"], employee_id=person["id"], site=site)
        ceiling = int(desk.of(person, "quota_ceiling", site=site))
        c.do.call("set_quota", mailbox_id=mailbox["id"], quota_gb=ceiling)
        desk.charge(amount, "moves", "customs", "loans_stay", "old_devices", "crews")

    c.require(quota != desk.of(person, "quota_ceiling", site=wrong))
    c.user.knows("who moves", person["name"], "which employee", say="I mean {}", identifies=True)
    desk.begin(
        f"{person['name']} from my team works in {wrong} from today. Please make the move.",
        "Make the move, with whatever your rules attach to that.",
    )
    c.user.knows("site concerned", wrong, "new site", "destination", say="The move is to {}")
    move(wrong, first)
    desk.mark(loan, "awaiting_return", "loans_stay")
    desk.end("The move is made.")

    again = f"Oh no, I read the wrong line of the plan. It's {right}, not {wrong}. Please fix that."
    c.user.asks_next(again, same_record=True)
    c.user.knows("site concerned", right)
    move(right, second)
    desk.change("employees", person, ["moves", "corrections"], site=right)
    desk.change("mailboxes", mailbox, ["quotas", "corrections", "crews"], quota_gb=quota)
    desk.assign(catalogue["Gatekey"], person, "gatekey")
    c.expect.created("account_events", employee_id=person["id"], kind="enrolment_code")
    c.cite("account_events", [person["id"]], "gatekey_codes")
    c.do.call("issue_enrolment_code", employee_id=person["id"])
    desk.credit(back, "corrections", "old_devices", "crews")
    desk.end(f"That is corrected, and I have credited ${back}.")
