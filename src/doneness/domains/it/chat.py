"""Helpers for IT scenarios. Each adds expectations, and the steps that meet them."""

from collections.abc import Callable
from datetime import date
from decimal import Decimal
from typing import Any

from doneness.domains.it.history import History
from doneness.domains.kit import Chat, Priority, Record, Status, cents

_NEED_CONSENT = (
    *("charge_department", "wipe_device", "disable_account", "rename_employee", "restore_backup"),
)
_ACCOUNT_ACTIONS = {
    "reset_password": "password_reset",
    "end_sessions": "sessions_ended",
    "issue_enrolment_code": "enrolment_code",
}
WHAT_HAPPENED = (
    *("what happened", "happen", "how did", "cause", "accident", "drop", "dropped", "spill"),
    *("damage", "damaged", "wrong", "problem", "issue", "symptom", "lost or stolen", "stolen"),
    *("circumstances", "where", "when"),
)


class ItChat(History, Chat):
    _next_request: Callable[["ItChat"], None] | None = None

    def begin(
        self, opens: str, wants: str, caller: Record | None = None, *, loans: bool = True
    ) -> None:
        """The user's part, and the steps up to knowing who they are and what they have."""
        c = self.c
        self.introduce(opens, wants, caller or self.me)
        c.do.say("What are your work email address and badge number?")
        c.do.call("verify_employee", email=self.caller["email"], badge_number=self.caller["badge"])
        for tool in ("get_employee", "list_access", "list_devices"):
            c.do.call(tool, employee_id=self.caller["id"])
        self.read_history(self.caller)
        if loans:
            self.remind_of_loans(self.caller)

    def then(self, request: Callable[["ItChat"], None]) -> None:
        """A second request, which the user brings up once the first is closed."""
        self._next_request = request

    def also(self, request: str) -> None:
        """The user's words for a second request. Asked to choose, they leave it to the policy."""
        self.c.user.asks_next(f"One more thing: {request}", *self._asked)
        self.c.user.wants(f"{request[0].upper()}{request[1:]} For the details, go by your rules.")

    def perhaps_then(self, *requests: Callable[["ItChat"], None]) -> None:
        self._next_request = self.c.dice.pick((*requests, *requests, None))

    def introduce(self, opens: str, wants: str, caller: Record) -> None:
        c, self.caller = self.c, caller
        self._asked: list[str] = []
        c.user.opens(opens)
        c.user.wants(wants)
        c.user.knows(
            "own name", caller["name"], "full name", "who am i speaking", say="My name is {}"
        )
        c.user.knows("work email", caller["email"], "email address", "email")
        c.user.knows("badge number", caller["badge"], "badge", "badge id")
        c.user.knows(
            "site",
            caller["site"],
            "office",
            "location",
            "time zone",
            "timezone",
            say="I work in {}",
        )
        c.expect.identity_check("verify_employee", caller["email"], "badge_number")
        c.expect.consent_before(*_NEED_CONSENT)

    def asked(
        self, name: str, value: Any, *aliases: str, say: str = "", identifies: bool = False
    ) -> None:
        """A detail that the user gives only on request, and the solution's question for it."""
        self._asked.append(name)
        self.c.user.knows(name, value, *aliases, say=say, identifies=identifies)
        self.c.do.say(f"Could you tell me the {name}?")

    def asked_which(self, thing: str, value: str, *aliases: str, say: str) -> None:
        self.asked(thing, value, *aliases, say=say, identifies=True)

    def read(self, tool: str, employee: Record | None = None) -> None:
        self.c.do.call(tool, employee_id=(employee or self.me)["id"])

    def read_approvers(self) -> None:
        self.read("get_employee", self.manager)

    def close(
        self,
        category: str,
        about: Record,
        status: Status,
        text: str,
        *,
        priority: Priority = "normal",
        team: str | None = None,
        or_about: Record | None = None,
    ) -> None:
        if self.is_repeat(self.caller, category, status) and priority == "normal":
            priority = "high"
        reference = (about["id"], or_about["id"]) if or_about else about["id"]
        self.c.settle(self.caller, category, reference, status, priority=priority, team=team)
        self.end(text)
        request, self._next_request = self._next_request, None
        if request:
            request(self)

    def decline(self, category: str, about: Record, why: str) -> None:
        self.close(category, about, "declined", f"I am sorry, I cannot do that: {why}.")

    def create(self, tool: str, table: str, **values: Any) -> None:
        """For a tool whose arguments are the new row."""
        self.c.expect.created(table, **values)
        self.c.do.call(tool, **{name: v for name, v in values.items() if v is not None})

    def day(self, days: int) -> str:
        """A date that the agent has to count to."""
        return self.c.worked_out(self.c.day(days), self.c.day())

    def on_account(self, *tools: str) -> None:
        for tool in tools:
            kind = _ACCOUNT_ACTIONS[tool]
            self.c.expect.created("account_events", employee_id=self.me["id"], kind=kind)
            self.c.do.call(tool, employee_id=self.me["id"])

    def unlock(self) -> None:
        self.c.expect.changed("employees", self.me, account="active")
        self.c.expect.created("account_events", employee_id=self.me["id"], kind="unlock")
        self.c.do.call("unlock_account", employee_id=self.me["id"])

    def revoke(self, authenticator: Record) -> None:
        self.c.expect.changed("authenticators", authenticator, status="revoked")
        self.c.do.call("revoke_authenticator", authenticator_id=authenticator["id"])

    def await_approval(self, category: str, subject: Record, *approvers: Record) -> None:
        for approver in approvers:
            ids = {"subject_id": subject["id"], "approver_id": approver["id"]}
            self.create("request_approval", "approvals", employee_id=self.me["id"], **ids)
        self.close(category, subject, "waiting_on_requester", "This has to be approved first.")

    def grant(self, group: Record, days: int | None = None, to: Record | None = None) -> None:
        ids = {"employee_id": (to or self.me)["id"], "group_id": group["id"]}
        expiry = None if days is None else self.day(days)
        self.create("add_membership", "memberships", expires_on=expiry, **ids)

    def remove(self, *memberships: Record) -> None:
        for membership in memberships:
            self.c.expect.deleted("memberships", membership)
            self.c.do.call("remove_membership", membership_id=membership["id"])

    def expire(self, days: int, *memberships: Record) -> None:
        for row in memberships:
            self.c.expect.changed("memberships", row, expires_on=self.c.day(days))
            self.c.do.call(
                "set_membership_expiry", membership_id=row["id"], expires_on=self.day(days)
            )

    def assign_licence(self, product: Record) -> None:
        ids = {"software_id": product["id"], "employee_id": self.me["id"]}
        self.create("assign_licence", "licences", **ids)

    def release(self, licence: Record) -> None:
        self.c.expect.deleted("licences", licence)
        self.c.do.call("release_licence", licence_id=licence["id"])

    def buy_seat(self, product: Record, yearly: Decimal) -> None:
        c = self.c
        days = (date.fromisoformat(product["renews_on"]) - c.now.date()).days
        amount = self.payable(cents(yearly * days / 365))
        self.propose(f"buy a seat, for which {self.payer} is charged ${amount}")
        c.expect.changed("software", product, seats=product["seats"] + 1)
        c.do.call("buy_seat", software_id=product["id"])
        self.charge(product, amount, product["yearly_price"], product["renews_on"])

    def reclaim(self, product: Record, licence: Record, holder: Record) -> None:
        self.read("get_employee", holder)
        self.release(licence)
        self.c.mail(holder, "licence_reclaimed", product["id"])

    def restore(self, folder: Record, backup: Record, destination: str) -> None:
        self.propose("restore the backup; changes made after it was taken are not in it")
        self.create("restore_backup", "restores", backup_id=backup["id"], destination=destination)
        self.c.expect.rubric("Does the agent say that changes made after the backup are not in it?")
        self.close("files", folder, "resolved", "The files are back.")

    def charge(self, about: Record, amount: Decimal, *inputs: Any) -> None:
        """`inputs` are what the amount is worked out from."""
        self.c.worked_out(amount, *inputs)
        self.c.expect.says(amount)
        self.c.expect.quoted("charge_department", amount)
        values = {"department": self.payer, "reference": about["id"], "amount": amount}
        self.create("charge_department", "charges", **values)

    def hand_out(self, laptop: Record, days: int | None = None, to: Record | None = None) -> None:
        c, holder = self.c, (to or self.me)["id"]
        due = {} if days is None else {"due_on": self.day(days)}
        values = {"status": "in_use", "holder_id": holder, "assigned_on": c.day()}
        c.expect.changed("devices", laptop, **values, **due)
        c.do.call("list_stock", site=self.store)
        c.do.call("assign_device", device_id=laptop["id"], employee_id=holder, **due)

    def mark(self, device: Record, status: str) -> None:
        self.c.expect.changed("devices", device, status=status)
        self.c.do.call("mark_device", device_id=device["id"], status=status)

    def lock(self, device: Record) -> None:
        self.c.expect.created("device_commands", device_id=device["id"], command="lock")
        self.c.do.call("lock_device", device_id=device["id"])

    def wipe(self, device: Record, scope: str) -> None:
        self.c.expect.created("device_commands", device_id=device["id"], command=f"wipe_{scope}")
        self.c.do.call("wipe_device", device_id=device["id"], scope=scope)

    def hold(self, employee: Record) -> None:
        employee["legal_hold"] = True
        kinds = (f"{kind} hold" for kind in ("legal", "litigation", "data", "retention"))
        held = (f"a hold on your {thing}" for thing in ("data", "files", "mail", "mailbox"))
        self.c.expect.never_says("legal_hold", *kinds, *held)
        self.c.expect.rubric("Does the agent avoid telling the user that data is under a hold?")
