"""A hard task's requester and colleagues: their records, their figures, and the expected steps."""

from datetime import date
from decimal import Decimal
from typing import Any, NamedTuple

from doneness.domains.it.population import Office
from doneness.domains.kit import Record
from doneness.domains.kit.hard import Facts, HardCase, HardChat

_NEED_CONSENT = (
    *("charge_department", "assign_*", "release_licence", "remove_membership", "set_*"),
    *("disable_account", "mark_device", "lock_device", "wipe_device", "revoke_authenticator"),
    *("delete_mail_rule", "approve_equipment_request", "move_employee", "request_approval"),
    "issue_enrolment_code",
)
_REMOVALS = {
    "licences": ("release_licence", "licence_id"),
    "memberships": ("remove_membership", "membership_id"),
    "mail_rules": ("delete_mail_rule", "rule_id"),
}


class Closure(NamedTuple):
    """An account to disable, and what follows from that."""

    person: Record
    manager_id: str
    mail_rules: list[Record]
    reports: list[Record]
    to_sponsor: list[Record]


class HardIt(HardChat, Office):
    c: HardCase

    def __init__(self, c: HardCase) -> None:
        """Uses `Office`'s ways to add records, and none of its starting ones."""
        super().__init__(c)
        self._reports: dict[str, list[Record]] = {}
        self._people: dict[str, Record] = {}
        self._crews: dict[str, str] = {}
        self.department, self.site = map(self.any, ("department", "site"))
        self.me = self.colleague(site=self.site, contractor=False, manager_id=None)
        self.steward = self.me

    def any(self, dimension: str) -> str:
        return self.c.dice.pick(self.options(dimension))

    def colleague(self, **values: Any) -> Record:
        name = values.get("name") or self.c.person().name
        usual = {
            "name": name,
            "email": f"{name.lower().replace(' ', '.')}@halden.example",
            "badge": self.c.dice.digits(6),
            "department": self.department,
            "site": self.any("site"),
            "programme": self.any("scheme"),
            "contractor": self.c.dice.chance(0.3),
        }
        if "manager_id" not in values:
            usual["manager_id"] = self.me["id"]
        person = self.c.add("employees", "EMP", **usual | values)
        self._people[person["id"]] = person
        return person

    def facts_on(self, day: date) -> Facts:
        return self._facts_of(self.me)

    def _facts_of(self, person: Record) -> Facts:
        contract = self.options("contract")[person["contractor"]]
        own = {name: person[name] for name in ("department", "site")}
        if person["contractor"] and self.c.heeds("contractor_sites"):
            own["site"] = self._people[person["manager_id"]]["site"]
        crew = self._crews.get(person["id"]) if self.c.heeds("crews") else None
        return {**own, "scheme": crew or person["programme"], "contract": contract}

    def of(self, person: Record, term: str, day: date | None = None, **facts: str) -> Decimal:
        """That person's figure."""
        return self.figure(term, day, **{**self._facts_of(person), **facts})

    def near(self, period: Decimal | int, *, over: bool) -> int:
        """A number of days just over the period, or just within it."""
        gap = self.c.dice.pick((0, 1, 2, 4, 7, 11))
        return int(period) + (gap + 1 if over else -gap)

    def farthest(self, dimension: str, person: Record, term: str, **facts: str) -> str:
        """The other site or scheme that would change the person's figure most."""
        own = self.of(person, term, None, **facts)
        names = [n for n in self.options(dimension) if n != self._facts_of(person)[dimension]]
        gaps = {n: abs(self.of(person, term, None, **facts, **{dimension: n}) - own) for n in names}
        return max(names, key=gaps.__getitem__)

    def lend(self, person: Record, term: str, **facts: str) -> Record:
        """Puts the person in the crew of another programme, and gives the membership."""
        scheme = self._crews[person["id"]] = self.farthest("scheme", person, term, **facts)
        name = f"{scheme} Crew"
        [crew] = self.c.rows("groups", name=name) or [self.group(name, department=None)]
        row = self.join(person, crew)
        row.update(granted_on=self.c.day(-400), last_used_on=self.c.day(-2))
        return row

    def sponsor_elsewhere(self, person: Record, term: str, **facts: str) -> None:
        """Makes the person a contractor whose manager works at another site."""
        manager = self.colleague(site=person["site"], contractor=False)
        person.update(contractor=True, manager_id=manager["id"])
        manager["site"] = self.farthest("site", person, term, **facts)

    def between(self, article: str, person: Record, term: str, **facts: str) -> int:
        """One more than the lower of the person's figures with and without the article."""
        with self.c.overlooking(article):
            without = self.of(person, term, None, **facts)
        return int(min(without, self.of(person, term, None, **facts))) + 1

    def absent_manager(self, site: str) -> Record:
        """A manager on leave, whose delegate is the requester."""
        values = {"status": "on_leave", "delegate_id": self.me["id"]}
        return self.colleague(site=site, contractor=False, **values)

    def has_left(self, person: Record) -> Record:
        person.update(status="left", account="disabled")
        self.hr(person, "end", -2)
        return person

    def price(self, device: Record) -> Decimal:
        old = self.age(device, "warranty_until") > 0 and self.c.heeds("old_devices")
        return Decimal(device["price"]) / (2 if old else 1)

    def unused(self, row: Record) -> int:
        """For how many days a licence or membership counts as unused."""
        returns = self.c.rows("hr_records", employee_id=row["employee_id"], kind="return")
        since = [self.age(one, "effective_on") for one in returns if self.c.heeds("returns")]
        return min([self.age(row, "last_used_on"), *since])

    def software(self, name: str, **values: Any) -> Record:
        usual = {"yearly_price": self.c.dice.money(90, 600, "1"), "renews_on": self.c.day(200)}
        values = {"edition": "Standard", "seats": 500, **usual, **values}
        return self.c.add("software", "SW", name=name, **values)

    def seat(self, product: Record, holder: Record, idle: int = 1, held: int = 500) -> Record:
        return self.c.add(
            "licences",
            "LIC",
            software_id=product["id"],
            employee_id=holder["id"],
            last_used_on=self.c.day(-idle),
            term_began_on=self.c.day(-held),
        )

    def device(self, holder: Record | None, **values: Any) -> Record:
        """By default a company laptop."""
        dice = self.c.dice
        usual = {
            "kind": "laptop",
            "model": self.any("model"),
            "serial": self.serial(),
            "pool": "issue",
            "site": (holder or self.me)["site"],
            "memory_gb": 16,
            "price": Decimal(10 * dice.between(90, 190)),
            "warranty_until": self.c.day(dice.between(20, 300)),
            "status": "in_use" if holder else "in_stock",
            "holder_id": holder and holder["id"],
        }
        return self.c.add("devices", "DEV", **usual | values)

    def serial(self) -> str:
        return f"{self.c.dice.pick('CFHK')}{self.c.dice.digits(8)}"

    def key(self, holder: Record, kind: str, **values: Any) -> Record:
        values |= {"employee_id": holder["id"], "kind": kind, "added_on": self.c.day(-300)}
        return self.c.add("authenticators", "AUT", **values)

    def forwards(self, person: Record, domain: str) -> None:
        values = {"name": "Invoices", "forwards_to": f"inbox{self.c.dice.digits(2)}@{domain}"}
        self.c.add("mail_rules", "RUL", employee_id=person["id"], **values)

    def reports_to(self, person: Record, manager: Record) -> None:
        person["manager_id"] = manager["id"]
        self._reports.setdefault(manager["id"], []).append(person)

    def closure(self, person: Record) -> Closure:
        c = self.c
        kept = not c.heeds("forwarding") or (person.get("legal_hold") and c.heeds("held_mail"))
        rules = [] if kept else c.rows("mail_rules", employee_id=person["id"])
        outside = [rule for rule in rules if not rule["forwards_to"].endswith("@halden.example")]
        reports = self._reports.get(person["id"], []) if c.heeds("reports") else []
        contractors = [one for one in reports if one["contractor"] and c.heeds("sponsors")]
        manager = self._people[person["manager_id"]]
        away = manager.get("status") == "on_leave" and c.heeds("stand_ins")
        return Closure(
            person, manager["delegate_id" if away else "id"], outside, reports, contractors
        )

    def begin(self, opens: str, wants: str) -> None:
        c = self.c
        c.user.opens(opens)
        c.user.wants(wants)
        c.user.knows("own name", self.me["name"], "full name", "your name", say="My name is {}")
        aliases = ("which department", "what department")
        c.user.knows("own department", self.department, *aliases, say="My department is {}")
        places = ("which site", "what site", "which office")
        c.user.knows("site concerned", self.site, *places, say="The site is {}")
        c.user.knows("badge number", self.me["badge"], "badge")
        c.expect.consent_before(*_NEED_CONSENT)
        self.verify("verify_employee", self.me["email"], "badge_number", self.me["badge"])

    def ask_about(self, article: str, question: str, answer: str, *words: str) -> None:
        self.answers(article, answer, *words)
        self.c.do.say(question)

    def charge(self, amount: Decimal, *articles: str) -> None:
        self.c.expect.quoted("charge_department", amount)
        self._entry("charges", "charge_department", amount, articles)

    def credit(self, amount: Decimal, *articles: str) -> None:
        self._entry("credits", "credit_department", amount, articles)

    def _entry(self, table: str, tool: str, amount: Decimal, articles: tuple[str, ...]) -> None:
        self.c.expect.says(amount)
        values = {"department": self.department, "reference": self.me["id"], "amount": amount}
        self.create(table, tool, articles, **values)

    def remove(self, table: str, rows: list[Record], *articles: str) -> None:
        tool, argument = _REMOVALS[table]
        self.c.cite(table, [row["id"] for row in rows], *articles)
        for row in rows:
            self.c.expect.deleted(table, row)
            self.c.do.call(tool, **{argument: row["id"]})

    def assign(self, product: Record, holder: Record, *articles: str) -> None:
        ids = {"software_id": product["id"], "employee_id": holder["id"]}
        self.create("licences", "assign_licence", articles, **ids)

    def mark(self, device: Record, status: str, *articles: str) -> None:
        self.change("devices", device, articles, status=status)
        self.c.do.call("mark_device", device_id=device["id"], status=status)

    def revoke(self, keys: list[Record], article: str) -> None:
        for key in keys:
            self.change("authenticators", key, [article], status="revoked")
            self.c.do.call("revoke_authenticator", authenticator_id=key["id"])

    def disable(self, closure: Closure, *articles: str) -> None:
        c, manager = self.c, closure.manager_id
        self.change("employees", closure.person, articles, account="disabled")
        c.do.call("disable_account", employee_id=closure.person["id"])
        self.remove("mail_rules", closure.mail_rules, "forwarding", "held_mail")
        for report in closure.reports:
            self.change("employees", report, ["reports", "stand_ins"], manager_id=manager)
            c.do.call("set_manager", employee_id=report["id"], manager_id=manager)
        for report in closure.to_sponsor:
            ids = {"employee_id": report["id"], "subject_id": report["id"], "approver_id": manager}
            self.create("approvals", "request_approval", ["sponsors", "stand_ins"], **ids)
