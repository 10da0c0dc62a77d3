"""Scenarios in which many records are checked, each against the figures of its own holder."""

from datetime import date
from decimal import Decimal

from doneness.domains.it.hard.chat import HardIt
from doneness.domains.kit import Record, cents, scenario
from doneness.domains.kit.hard import HardCase, Lever

_NESTED = tuple(
    f"{work} {team}"
    for work in ("Stores", "Travel", "Payables", "Projects")
    for team in ("North", "South", "Cover")
)
_MONTHS = {4: "April", 5: "May", 6: "June", 7: "July", 8: "August", 9: "September"}


@scenario
def idle_licences(c: HardCase, variant: Lever) -> None:
    """Take back a department's idle licences, where each holder has an idle period of their own."""
    desk, dice = HardIt(c), c.dice
    catalogue = {name: desk.software(name) for name in desk.options("product")}
    ordinary = [name for name in catalogue if name not in ("Inkforge", "Ledgerly", "Glyphbox")]
    old, fonts = [], {}
    for number in range(58):
        person, (name, *others) = desk.colleague(), dice.sample(ordinary, 3)
        if number < 2 or (number > 8 and dice.chance(0.25)):
            name = ("Inkforge", "Ledgerly")[number % 2]
        idle = dice.between(0, 25)
        if number == 6:
            person.update(site=desk.site, contractor=True)
            person["site"] = desk.farthest("site", person, "idle_days", product=name)
            idle = desk.between("contractor_sites", person, "idle_days", product=name)
        elif number < 26:
            idle = desk.near(desk.of(person, "idle_days", product=name), over=number < 10)
        licence = desk.seat(catalogue[name], person, idle)
        old += [(licence, person, name)] * (number < 26)
        if number in (2, 3, 4):
            back = idle + 30 if number == 4 else dice.between(26, 40)
            desk.hr(person, "return", -back, "Back from leave")
        if number == 5:
            person["status"], others = "on_leave", []
        for other in others:
            desk.seat(catalogue[other], person, dice.between(0, 25))
        if name == "Inkforge":
            fonts[licence["id"]] = desk.seat(catalogue["Glyphbox"], person, dice.between(0, 25))

    def work() -> list[Record]:
        idle = [
            licence
            for licence, person, name in old
            if desk.unused(licence) > desk.of(person, "idle_days", product=name)
            and person.get("status") != "on_leave"
            and not (name == "Ledgerly" and c.heeds("audits"))
        ]
        return idle + [fonts[one["id"]] for one in idle if one["id"] in fonts and c.heeds("fonts")]

    articles = ("returns", "contractor_sites", "audits", "fonts")
    released = c.solve(work, variant, *articles)
    desk.begin(
        f"I run {desk.department}, and we're paying for software that nobody opens. Please go "
        "through all of our licences and take back the idle ones.",
        "Take back every licence in my department that your rules say should go.",
    )
    desk.ask_about(
        "audits",
        "Does your department have an external audit booked?",
        "We have an external audit booked for January",
    )
    desk.propose(f"release {len(released)} licences")
    desk.remove("licences", released, "idle", *articles)
    desk.end("Those licences are released.")


def _tree(desk: HardIt, system: str, names: list[str]) -> list[list[Record]]:
    """Two groups that conflict, each followed by the groups nested in it, the deepest last."""
    sides = []
    for role in ("Submitters", "Approvers"):
        side = [desk.group(name, department=None) for name in (f"{system} {role}", *names[:3])]
        del names[:3]
        for group, parent in zip(side[1:], (0, 0, 2), strict=True):
            group["nested_in"] = side[parent]["id"]
        sides.append(side)
    sides[1][0]["conflicts_with"] = sides[0][0]["id"]
    sides[1][-1]["level"] = "privileged"
    return sides


@scenario
def access_review(c: HardCase, variant: Lever) -> None:
    """Remove dormant and conflicting memberships from two trees of nested groups."""
    desk, dice = HardIt(c), c.dice
    system, other = dice.sample(("Atlas", "Borealis", "Cinder", "Fathom"), 2)
    names = dice.sample(_NESTED, len(_NESTED))
    sides, outside = _tree(desk, system, names), _tree(desk, other, names)
    officers = [desk.colleague(), desk.colleague(status="left", account="disabled")]
    desk.hr(officers[1], "end", -12)
    old, pairs, cards, expired = [], [], {}, {"expires_on": c.day(-3)}

    def join(person: Record, group: Record, idle: int, held: int) -> Record:
        row = desk.join(person, group)
        row.update(granted_on=c.day(-held), last_used_on=c.day(-idle))
        if group["level"] == "privileged":
            cards[row["id"]] = desk.key(person, "smart_card")
        return row

    for number in range(110):
        person = desk.colleague(department=desk.any("department"))
        own, opposite = dice.sample(sides, 2)
        idle = dice.between(4, 25)
        if number < 18:
            idle = desk.near(desk.of(person, "dormant_days"), over=number < 6)
        group = dice.pick(own) if number else sides[1][-1]
        first = join(person, group, idle, dice.between(200, 900))
        old += [(first, person)] * (number < 18)
        if number == 1:
            desk.hr(person, "return", -dice.between(26, 40), "Back from leave")
        elif number == 2:
            first |= expired
        elif number == 3 or 16 <= number < 21:
            second = join(person, dice.pick(opposite), dice.between(4, 25), dice.between(60, 190))
            pairs.append((first, second))
            second |= expired if number == 20 else {}
            if number in (16, 18, 19):
                decision, days = "rejected" if number == 19 else "approved", dice.between(30, 55)
                subject, officer = {"id": second["group_id"]}, officers[number == 18]
                desk.approval(subject, officer, days, decision, employee_id=person["id"])
        elif dice.chance(0.5):
            join(person, dice.pick(dice.pick(outside)[:3]), dice.between(0, 190), 400)

    def waived(row: Record) -> bool:
        given = c.rows("approvals", employee_id=row["employee_id"], decision="approved")
        void = officers[1]["id"] if c.heeds("former_approvers") else None
        return c.heeds("waivers") and any(one["approver_id"] != void for one in given)

    def work() -> tuple[list[Record], list[Record]]:
        gone = [
            row
            for row, person in old
            if not row["expires_on"] and desk.unused(row) > desk.of(person, "dormant_days")
        ]
        gone += [b for a, b in pairs if a not in gone and not b["expires_on"] and not waived(b)]
        return gone, [cards[r["id"]] for r in gone if r["id"] in cards and c.heeds("smart_cards")]

    articles = ("returns", "waivers", "former_approvers", "contractor_sites")
    gone, revoked = c.solve(work, variant, *articles, "smart_cards")
    c.require(len(gone) + len(revoked) <= 12)
    groups = f"{system} Submitters and {system} Approvers"
    c.user.knows("groups to review", groups, "which groups", say="I mean {}", identifies=True)
    desk.begin(
        f"The access review of {groups} is due, and I own both. Please do it for me and remove "
        "whatever has to go.",
        "Do the access review of those two groups, with whatever your rules attach to that.",
    )
    desk.propose(f"remove {len(gone)} memberships and revoke the smart cards that go with them")
    desk.remove("memberships", gone, "access", *articles)
    desk.revoke(revoked, "smart_cards")
    desk.end("The review is done.")


@scenario
def laptop_rent_review(c: HardCase, variant: Lever) -> None:
    """Check six months of a department's laptop charge-backs, and credit the overcharges."""
    desk, dice = HardIt(c), c.dice
    models, sites = dice.sample(desk.options("model"), 3), dice.sample(desk.options("site"), 5)
    shut, closed = dice.pick(sites), dice.between(6, 8)
    billed: list[tuple[Record, Record, date, Decimal]] = []
    free: dict[tuple[str, int], str] = {}
    for number in range(27):
        person = desk.colleague(site=dice.pick(sites))
        laptop = desk.device(person, model=dice.pick(models), assigned_on=c.day(-400))
        if number >= 24:
            desk.lend(person, "rent", model=laptop["model"])
        missed = dice.pick(("supplement", "bulletin", "scheme", "amendment", "edition", "", ""))
        for month in _MONTHS:
            day = date(2026, month, 1)
            with c.overlooking(missed):
                rent = cents(desk.of(person, "rent", day, model=laptop["model"]))
            times = 2 if dice.chance(0.02) else 1
            for _ in range(times):
                values = {"department": desk.department, "reference": laptop["id"], "amount": rent}
                c.add("charges", "CHG", created_at=f"{day}T06:00:00Z", **values)
            billed.append((person, laptop, day, rent * times))
        day = date(2026, dice.between(4, 8), dice.between(3, 27))
        if number < 5:
            values = {"provider": "workshop", "accident": number > 2}
            c.add("repairs", "REP", device_id=laptop["id"], created_at=f"{day}T10:00:00Z", **values)
            free |= {(laptop["id"], day.month): "repair_months"} if number <= 2 else {}
        elif number < 7:
            desk.hr(person, "department", (day - c.today).days, f"Joined {desk.department}")
            free |= {(laptop["id"], month): "transfers" for month in range(4, day.month + 1)}
        if person["site"] == shut:
            free.setdefault((laptop["id"], closed), "closures")

    def work() -> Decimal:
        over = cents(0)
        for person, laptop, day, charged in billed:
            article = free.get((laptop["id"], day.month))
            if article and c.heeds(article):
                over += charged
            else:
                over += max(charged - desk.of(person, "rent", day, model=laptop["model"]), cents(0))
        return over

    articles = ("repair_months", "transfers", "closures", "contractor_sites", "crews")
    over = c.solve(work, variant, *articles)
    closure = f"the {shut} office was shut for the whole of {_MONTHS[closed]}"
    desk.answers("closures", f"This year {closure}, and there was no other", "closed")
    period = "April to September of this year"
    c.user.knows("period to check", period, "period", "which months", say="I mean {}")
    desk.begin(
        f"Sorry to come to this so late: {closure}, and I've been catching up ever since. The "
        f"laptop rent charged to {desk.department} for {period} looks too high. Please check it "
        "and put it right.",
        "Check the rent of all our laptops for those six months, and credit what we're due.",
    )
    desk.credit(over, "rent", *articles)
    desk.end(f"I have credited ${over} to your department.")
