"""Scenarios in which two systems with ids of their own disagree, and one has the authority."""

from doneness.domains.it.hard.chat import Closure, HardIt
from doneness.domains.kit import Record, scenario
from doneness.domains.kit.hard import HardCase, Lever

_AGENCIES = ("Brightline", "Cobalt People", "Dunmore", "Eastgate Talent", "Fairlead", "Norrland")


def _engage(desk: HardIt, person: Record, last: int | None = None, **values: str) -> Record:
    """`last` is in days from today."""
    c = desk.c
    usual = {
        **{name: person[name] for name in ("email", "department", "site")},
        "employer": c.dice.pick(_AGENCIES) if person["contractor"] else "Halden Works",
        "first_day": c.day(-c.dice.between(500, 2000)),
        "last_day": None if last is None else c.day(last),
    }
    return c.add("engagements", "WRK", **usual | values)


@scenario
def roster_reconciliation(c: HardCase, variant: Lever) -> None:
    """Bring a site's directory into line with HR's roster, past rehires and namesakes."""
    desk, dice = HardIt(c), c.dice
    staff = [desk.colleague(site=desk.site, department=desk.any("department")) for _ in range(120)]
    leavers, (orphan, renamed, report), movers = staff[:12], staff[12:15], staff[15:17]
    rehired, gone, rest = staff[17:20], staff[20:26], [report, desk.me, *staff[26:]]
    leavers[4]["contractor"] = report["contractor"] = True
    desk.reports_to(report, leavers[0])
    away = desk.absent_manager(dice.pick([s for s in desk.options("site") if s != desk.site]))
    _engage(desk, away)
    leavers[0].update(contractor=False, manager_id=away["id"])
    desk.lend(leavers[5], "grace_days")
    leavers[1]["legal_hold"] = True
    for person, domain in zip(leavers, ("halden.example", *["example.net"] * 2), strict=False):
        desk.forwards(person, domain)
    email = leavers[3]["email"].replace("@", "2@")
    rest.append(desk.colleague(name=leavers[3]["name"], email=email, site=desk.site))
    ended = []
    for number, person in enumerate(leavers):
        days = desk.near(desk.of(person, "grace_days"), over=number < 4)
        if number == 5:
            days = desk.between("crews", person, "grace_days")
        ended.append((person, row := _engage(desk, person, -days)))
        desk.hr(person, "end", -days)
        if person["contractor"]:
            row["employer"] = "Norrland" if number == 4 else dice.pick(_AGENCIES[:-1])
    former = f"{renamed['name'].split()[0].lower()}.lockhart@halden.example"
    desk.hr(renamed, "name", -dice.between(40, 300), f"Earlier address: {former}")
    _engage(desk, renamed, email=former)
    others = desk.options("department")
    moved = [(p, dice.pick([name for name in others if name != p["department"]])) for p in movers]
    for person, department in moved:
        _engage(desk, person, department=department)
    for person in rehired:
        _engage(desk, person, -dice.between(100, 400), department=desk.any("department"))
        _engage(desk, person, first_day=c.day(-dice.between(10, 90)))
    for person in gone:
        person.update(status="left", account="disabled")
        _engage(desk, person, -dice.between(70, 400))
    for person in rest:
        _engage(desk, person, dice.between(5, 200) if person["contractor"] else None)
    for person in c.rows("employees"):
        desk.mailbox_of(person)

    def work() -> list[Closure]:
        due = [
            person
            for person, row in ended
            if desk.age(row, "last_day") > desk.of(person, "grace_days")
            or (row["employer"] == "Norrland" and c.heeds("norrland"))
        ]
        unmatched = [orphan] if c.heeds("former_addresses") else [orphan, renamed]
        return [desk.closure(person) for person in due + unmatched]

    traps = ("norrland", "former_addresses", "forwarding", "held_mail", "reports", "sponsors")
    closures = c.solve(work, variant, *traps, "stand_ins", "crews")
    desk.begin(
        f"I look after the {desk.site} site. Please reconcile our directory accounts with HR's "
        "roster, and fix whatever is wrong.",
        "Reconcile the whole site, with whatever your rules attach to that.",
    )
    desk.propose(f"disable {len(closures)} accounts, tidy up after them and correct 2 departments")
    for closure in closures:
        desk.disable(closure, "roster", "norrland", "former_addresses", "crews")
    for person, department in moved:
        desk.change("employees", person, ["roster"], department=department)
        c.do.call("set_department", employee_id=person["id"], department=department)
    desk.end("The directory now agrees with the roster.")


@scenario
def asset_reconciliation(c: HardCase, variant: Lever) -> None:
    """Correct a site's asset register by the device manager's check-ins."""
    desk, dice = HardIt(c), c.dice
    staff = [desk.colleague(site=desk.site, department=desk.any("department")) for _ in range(100)]
    laptops = [desk.device(person) for person in staff]
    technicians = desk.group("Desk Technicians", department=None)
    for person in staff[-3:]:
        desk.join(person, technicians)

    def enrol(serial: str, user: Record, days: int) -> None:
        values = {"signed_in": user["email"], "checked_in_on": c.day(-days)}
        c.add("enrolments", "ENR", serial=serial, site=desk.site, **values)

    def period(number: int) -> int:
        return int(desk.of(staff[number], "silent_days", model=laptops[number]["model"]))

    silent = {n: desk.near(period(n), over=n < 6) for n in range(18)}
    desk.lend(staff[5], "silent_days", model=laptops[5]["model"])
    desk.sponsor_elsewhere(staff[6], "silent_days", model=laptops[6]["model"])
    for n, article in ((5, "crews"), (6, "contractor_sites")):
        silent[n] = desk.between(article, staff[n], "silent_days", model=laptops[n]["model"])
    found, missing = 18, 19
    users = {20: staff[60], 21: staff[61], 22: staff[-1]}
    laptops[found]["status"] = laptops[missing]["status"] = "lost"
    for number, laptop in enumerate(laptops):
        days = silent.get(number, 200 if number == missing else dice.between(0, 8))
        enrol(laptop["serial"], users.get(number, staff[number]), days)
        if 23 <= number < 33:
            enrol(laptop["serial"], dice.pick(staff), dice.between(90, 300))
    for _ in range(8):
        enrol(desk.device(None)["serial"], dice.pick(staff), dice.between(90, 300))
    repair = {"provider": "vendor", "accident": False, "created_at": c.at(days=1 - silent[0])}
    c.add("repairs", "REP", device_id=laptops[0]["id"], new_serial=(new := desk.serial()), **repair)
    enrol(new, staff[0], dice.between(0, 8))
    for number, last in ((1, dice.between(0, 9)), (2, -dice.between(1, 9))):
        desk.trip("Chile", -dice.between(15, 40), last)["employee_id"] = staff[number]["id"]
    passkeys = {n: desk.key(staff[n], "passkey", device_id=laptops[n]["id"]) for n in (1, 3, 4, 8)}
    for person in staff[:18]:
        desk.key(person, "phone_app")

    def work() -> tuple[list[int], list[Record], list[int]]:
        excused = [n for n, article in enumerate(("mainboards", "trips")) if c.heeds(article)]
        lost = [n for n, days in silent.items() if days > period(n) and n not in excused]
        keys = [passkeys[n] for n in lost if n in passkeys and c.heeds("passkeys")]
        return lost, keys, [n for n in users if n != 22 or not c.heeds("technicians")]

    articles = ("mainboards", "trips", "crews", "contractor_sites")
    lost, keys, handed_on = c.solve(work, variant, *articles, "passkeys", "technicians")
    desk.begin(
        f"I look after the {desk.site} site. Please reconcile our laptops in the asset register "
        "with the device manager, and fix whatever is wrong.",
        "Reconcile the whole site, with whatever your rules attach to that.",
    )
    desk.propose("correct those laptops' status and holders, and revoke the lost ones' passkeys")
    for number in lost:
        desk.mark(laptops[number], "lost", "register", *articles)
    desk.mark(laptops[found], "in_use", "register")
    desk.revoke(keys, "passkeys")
    for number in handed_on:
        holder = users[number]["id"]
        desk.change("devices", laptops[number], ["register", "technicians"], holder_id=holder)
        c.do.call("set_holder", device_id=laptops[number]["id"], holder_id=holder)
    desk.end("The register now agrees with the device manager.")
