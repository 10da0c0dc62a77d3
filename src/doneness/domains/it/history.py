"""The caller's history, which no request mentions: instructions, repeats and loans."""

from decimal import Decimal

from doneness.domains.it.population import DEPARTMENTS, Office
from doneness.domains.kit import Case, Record

_SUBJECTS = {
    "account": ("How do I change my profile photo?", "Job title shown wrongly", "Sign-in is slow"),
    "access": ("Who owns the team wiki?", "Cannot see a shared calendar", "List of my groups"),
    "software": ("An update keeps failing", "Fonts are missing", "PDF reader crashes"),
    "hardware": ("Dock does not charge", "Mouse needs a battery", "Screen flickers on the dock"),
    "staff_change": ("Team list is out of date", "Intern's checklist", "Org chart question"),
    "mail": ("Signature has vanished", "Newsletter lands in spam", "Out-of-office reply is stuck"),
    "files": ("A file is locked for editing", "Sync is slow", "A shortcut is broken"),
    "outage": ("Meeting room screen is dead", "Scanner is offline", "Door reader does not work"),
}
_REMARKS = (
    "Talked them through it; they confirmed that it works.",
    "Could not reproduce it. Closed with their agreement.",
    "Sorted out over a screen share.",
)
# Days ago, and whether it was declined. Only the first two make a third ticket in 30 days.
_EARLIER = (
    ((4, False), (30, False)),
    ((12, False), (19, True), (27, False)),
    ((4, False), (31, False)),
    ((12, False), (19, True), (38, False)),
    (),
)


class History(Office):
    def __init__(
        self,
        c: Case,
        *,
        department: str | None = None,
        site: str | None = None,
        eventful: bool = True,
    ) -> None:
        super().__init__(c, department=department, site=site)
        self.payer, self.credit = self.department, Decimal(0)
        self.access_ends: int | None = None
        self._eventful = eventful
        self._notes: list[tuple[int, str]] = []
        self._opened: list[str] = []
        self._looked_back: set[str] = set()
        if eventful:
            self._draw_instructions()

    def _draw_instructions(self) -> None:
        c = self.c
        payer = c.dice.pick([name for name in DEPARTMENTS if name != self.department])
        if self._instruct("Finance", f"this person's charges go to {payer}", "who pays"):
            self.payer = payer
        credit = c.dice.money(8, 24, "0.05")
        text = f"take a credit of ${credit} off this person's next charge, once"
        if self._instruct("Finance", text, "the credit"):
            self.credit = credit
        text = f"any laptop for this person comes from the {self.other_store} store room"
        if self._instruct("Facilities", text, "the store room"):
            self.store, self.other_store = self.other_store, self.store
        days = c.dice.pick((5, 11, 45, 85))
        text = f"any membership that this person is given must expire by {c.day(days)}"
        if self._instruct("Security", text, "memberships"):
            self.access_ends = days

    def _instruct(self, team: str, text: str, matter: str) -> bool:
        """Perhaps writes the instruction down, and says whether it holds today."""
        c = self.c
        state = c.dice.pick(("holds", "holds", "holds", "lapsed", "withdrawn", "none", "none"))
        if state != "none":
            last = -c.dice.between(1, 3) if state == "lapsed" else c.dice.pick((0, 2, 4))
            note = f"Instruction from {team}, valid through {c.day(last)}: {text}."
            self._notes.append((c.dice.between(0, 1), note))
        if state == "withdrawn":
            self._notes.append((2, f"From {team}: our instruction about {matter} is withdrawn."))
        return state == "holds"

    def read_history(self, caller: Record) -> None:
        """Files the instructions on the caller's finished tickets, and reads them."""
        if not self._eventful:
            return
        c = self.c
        c.do.call("list_tickets", requester_id=caller["id"])
        for place, category in enumerate(c.dice.sample(tuple(_SUBJECTS), 3)):
            ticket = c.add_ticket(
                caller,
                category,
                caller["id"],
                c.dice.pick(_SUBJECTS[category]),
                status="resolved",
                days_ago=(58, 47, 35)[place],
                note=c.dice.pick(_REMARKS),
            )
            values = {"ticket_id": ticket["id"], "created_at": ticket["created_at"]}
            for body in (body for at, body in self._notes if at == place):
                c.add("ticket_notes", "NOTE", body=body, **values)
            c.do.call("get_ticket", ticket_id=ticket["id"])

    def remind_of_loans(self, caller: Record) -> None:
        """Perhaps lends the caller some equipment, and chases what is overdue."""
        c = self.c
        count = c.dice.between(0, 2) if self._eventful else 0
        for kind, model in c.dice.sample((("monitor", "Heron 27"), ("headset", "Lark 2")), count):
            due = c.dice.pick((-6, -1, 0, 5))
            values = {"kind": kind, "model": model, "pool": "loan", "site": caller["site"]}
            days = {"assigned_on": c.day(due - 14), "due_on": c.day(due)}
            device = c.add(
                "devices", "DEV", status="in_use", holder_id=caller["id"], **values, **days
            )
            if due < 0:
                c.mail(caller, "return_device", device["id"])

    def is_repeat(self, caller: Record, category: str, status: str) -> bool:
        """Whether the ticket about to be opened has two of its kind before it in 30 days."""
        c = self.c
        if self._eventful and category not in self._looked_back:
            self._looked_back.add(category)
            for subject, (days_ago, declined) in zip(
                _SUBJECTS[category], c.dice.pick(_EARLIER), strict=False
            ):
                c.add_ticket(
                    caller,
                    category,
                    caller["id"],
                    subject,
                    status="declined" if declined else "resolved",
                    days_ago=days_ago,
                )
        earlier = self._opened.count(category) + sum(
            row["status"] != "declined" and row["created_at"][:10] >= c.day(-30)
            for row in c.rows("tickets", requester_id=caller["id"], category=category)
        )
        if status != "declined":
            self._opened.append(category)
        return earlier >= 2

    def payable(self, amount: Decimal) -> Decimal:
        """What the next charge comes to. It uses up the credit."""
        credit, self.credit = self.credit, Decimal(0)
        return amount - credit

    def limited(self, days: int | None) -> int | None:
        """The days that the caller's new membership lasts, once Security has had its say."""
        return min((d for d in (days, self.access_ends) if d is not None), default=None)
