"""The starting records of an IT task: a small team, its groups, and a namesake."""

from functools import partial
from typing import Any, get_args

from doneness.domains.it.actions import Department
from doneness.domains.kit import Case, Record

COUNTRIES = {"Lisbon": "Portugal", "Warsaw": "Poland", "Toronto": "Canada"}
HOURS_AHEAD = {"Lisbon": 0, "Warsaw": 1, "Toronto": -5}
ABROAD = ("Brazil", "Norway", "Kenya", "Japan", "Chile", "Vietnam")
DEPARTMENTS: tuple[str, ...] = get_args(Department)
_PRODUCTS = ("Plotwise", "Inkforge", "Ledgerly", "Quillboard", "Meshcraft", "Tabulo", "Framewell")
_SYSTEMS = ("Atlas", "Borealis", "Cinder", "Dovetail", "Ember", "Fathom", "Gantry", "Harbor")
_LAPTOPS = ("Corvid 14", "Corvid 16", "Tern Air", "Osprey Pro")


class Office:
    def __init__(self, c: Case, *, department: str | None = None, site: str | None = None) -> None:
        self.c = c
        self.department = department or c.dice.pick(DEPARTMENTS)
        self.elsewhere = c.dice.pick([name for name in DEPARTMENTS if name != self.department])
        self.site = site or c.dice.pick(tuple(COUNTRIES))
        self.store = self.site
        self.other_store = c.dice.pick([name for name in COUNTRIES if name != self.site])
        self.systems = c.dice.sample(_SYSTEMS, len(_SYSTEMS))
        self._products = c.dice.sample(_PRODUCTS, len(_PRODUCTS))

        self.head = self.employee()
        self.manager = self.employee(manager_id=self.head["id"])
        self.deputy = self.employee(manager_id=self.manager["id"])
        self.manager["delegate_id"] = self.deputy["id"]
        self.steward = self.employee(department=self.elsewhere)
        self.me = self.employee(manager_id=self.manager["id"])
        self.namesake = self.namesake_of(self.me)

        self.all_staff = self.group("All Staff", "open", None)
        self.base = self.group(f"{self.department} Team")
        self.other_base = self.group(f"{self.elsewhere} Team", department=self.elsewhere)
        self.standing = [self.join(self.me, self.all_staff), self.join(self.me, self.base)]
        self.join(self.namesake, self.other_base)
        self.laptop = self.laptop_of(self.me)
        self.laptop_of(self.namesake)
        self.phone = self.phone_of(self.me)
        self.app = self.authenticator("phone_app", self.phone)
        self.mailbox = self.mailbox_of(self.me)
        self.mailbox_of(self.namesake)
        c.add_ticket(
            self.me, "outage", self.me["id"], "The third-floor printer streaks", days_ago=6
        )

    def employee(self, name: str = "", **values: Any) -> Record:
        name = name or self.c.person().name
        stem = name.lower().replace(" ", ".")
        taken = [row["email"] for row in self.c.rows("employees")]
        emails = (f"{stem}{number}@halden.example" for number in ("", 2, 3, 4))
        usual = {
            "name": name,
            "email": next(email for email in emails if email not in taken),
            "badge": self.c.dice.digits(6),
            "department": self.department,
            "site": self.site,
        }
        return self.c.add("employees", "EMP", **usual | values)

    def namesake_of(self, employee: Record) -> Record:
        values = {"department": self.elsewhere, "manager_id": self.steward["id"]}
        return self.employee(employee["name"], **values)

    def hr(self, employee: Record, kind: str, days: int, detail: str | None = None) -> Record:
        values = {"kind": kind, "effective_on": self.c.day(days), "detail": detail}
        return self.c.add("hr_records", "HR", employee_id=employee["id"], **values)

    def trip(self, country: str, first: int, last: int, risk: str = "normal") -> Record:
        days = {"starts_on": self.c.day(first), "ends_on": self.c.day(last)}
        values = {"employee_id": self.me["id"], "country": country, "risk": risk}
        return self.c.add("trips", "TRP", **values, **days)

    def group(self, name: str, level: str = "standard", department: str | None = "") -> Record:
        """Of the team's own department, unless another or None is given."""
        department = self.department if department == "" else department
        values = {"name": name, "level": level, "department": department}
        return self.c.add("groups", "GRP", owner_id=self.steward["id"], **values)

    def system(self, role: str, level: str = "standard", department: str | None = "") -> Record:
        return self.group(f"{self.systems.pop()} {role}", level, department)

    def join(self, employee: Record, group: Record, days: int | None = None) -> Record:
        ids = {"employee_id": employee["id"], "group_id": group["id"]}
        expiry = None if days is None else self.c.day(days)
        return self.c.add("memberships", "MEM", expires_on=expiry, **ids)

    def privileged(self, days: int = 5, employee: Record | None = None) -> Record:
        return self.join(employee or self.me, self.system("Admins", "privileged", None), days)

    def approval(
        self,
        subject: Record,
        by: Record,
        days_ago: int = 2,
        decision: str = "approved",
        **more: Any,
    ) -> Record:
        values = {
            "employee_id": self.me["id"],
            "subject_id": subject["id"],
            "approver_id": by["id"],
            "decision": decision,
            "decided_on": None if decision == "pending" else self.c.day(-days_ago),
        }
        return self.c.add("approvals", "APR", **values | more)

    def product(
        self, low: int, high: int, seats: int, edition: str = "Standard", **more: Any
    ) -> Record:
        values = {
            "name": more.get("name") or self._products.pop(),
            "edition": edition,
            "yearly_price": self.c.dice.money(low, high, "1"),
            "renews_on": self.c.day(self.c.dice.between(70, 300)),
            "seats": seats,
        }
        return self.c.add("software", "SW", **values | more)

    def licence(self, product: Record, holder: Record, idle_days: int = 3) -> Record:
        ids = {"software_id": product["id"], "employee_id": holder["id"]}
        return self.c.add("licences", "LIC", last_used_on=self.c.day(-idle_days), **ids)

    def _laptop(self, age: int, **values: Any) -> Record:
        usual = {
            "kind": "laptop",
            "model": self.c.dice.pick(_LAPTOPS),
            "pool": "issue",
            "site": self.site,
            "memory_gb": self.memory,
            "price": self.c.dice.money(1100, 1500, "10"),
        }
        laptop = self.c.add("devices", "DEV", **usual | values)
        self.bought(laptop, age)
        return laptop

    def bought(self, laptop: Record, days_ago: int) -> None:
        laptop.update(bought_on=self.c.day(-days_ago), warranty_until=self.c.day(730 - days_ago))
        if laptop.get("holder_id"):
            laptop["assigned_on"] = self.c.day(5 - days_ago)

    @property
    def memory(self) -> int:
        return 32 if self.department in ("Engineering", "Design") else 16

    def laptop_of(self, holder: Record, **values: Any) -> Record:
        age = self.c.dice.between(200, 600)
        return self._laptop(age, status="in_use", holder_id=holder["id"], **values)

    def phone_of(self, holder: Record, owner: str = "company", model: str = "Wren 8") -> Record:
        values = {"kind": "phone", "model": model, "owner": owner, "site": self.site}
        return self.c.add("devices", "DEV", status="in_use", holder_id=holder["id"], **values)

    def authenticator(self, kind: str, on: Record | None = None, days_ago: int = 190) -> Record:
        values = {"kind": kind, "device_id": on and on["id"], "added_on": self.c.day(-days_ago)}
        return self.c.add("authenticators", "AUT", employee_id=self.me["id"], **values)

    def mailbox_of(self, employee: Record) -> Record:
        sizes = {"quota_gb": 50, "used_gb": self.c.dice.between(12, 30), "older_gb": 4}
        return self.c.add("mailboxes", "MBX", employee_id=employee["id"], **sizes)

    def stock(self, pool: str, *, any_fits: bool = True) -> Record | None:
        """Fills the store room, and gives the laptop that the policy picks from this pool."""
        age = self.c.dice.between(90, 200)
        spare = partial(self._laptop, status="in_stock", pool=pool, site=self.store)
        spare(age + 70, memory_gb=self.memory // 2)
        spare(age + 50, status="reserved")
        spare(age + 90, site=self.other_store)
        spare(age + 60, pool="issue" if pool == "loan" else "loan")
        if not any_fits:
            return None
        spare(age + 40, memory_gb=self.memory * 2)
        spare(age - 12)
        return spare(age)
