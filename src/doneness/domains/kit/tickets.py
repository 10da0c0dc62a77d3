"""The ticketing system, hand-offs and mail, which all domains share."""

from collections.abc import Sequence
from typing import Any, Literal, TypeAlias

from doneness.core.errors import Refusal
from doneness.domains.kit.desk import Desk, Prose, reads, writes
from doneness.domains.kit.values import Record
from doneness.worlds.functions import FunctionTool

Status: TypeAlias = Literal[
    "open", "waiting_on_requester", "waiting_on_third_party", "escalated", "resolved", "declined"
]
Priority: TypeAlias = Literal["normal", "high", "urgent"]


def ticket_tools(
    people: str, categories: Sequence[str], teams: Sequence[str], templates: Sequence[str]
) -> list[FunctionTool]:
    def list_tickets(desk: Desk, requester_id: str) -> list[Record]:
        """List all tickets of one person, finished ones included, without their notes."""
        return desk.find("tickets", requester_id=desk.get(people, requester_id)["id"])

    def get_ticket(desk: Desk, ticket_id: str) -> Record:
        """Read one ticket with its notes and hand-offs."""
        return desk.get("tickets", ticket_id) | {
            "notes": desk.find("ticket_notes", ticket_id=ticket_id),
            "handoffs": desk.find("handoffs", ticket_id=ticket_id),
        }

    def create_ticket(
        desk: Desk,
        requester_id: str,
        category: str,
        reference: str,
        subject: Prose,
        status: Status = "open",
        priority: Priority = "normal",
    ) -> Record:
        """Create a ticket. `reference` is the id of the record that it is about."""
        return desk.insert(
            "tickets",
            "TKT",
            requester_id=desk.get(people, requester_id)["id"],
            category=category,
            reference=_known(desk, reference),
            subject=subject,
            status=status,
            priority=priority,
        )

    def update_ticket(
        desk: Desk,
        ticket_id: str,
        status: Status | None = None,
        priority: Priority | None = None,
        category: str | None = None,
        reference: str | None = None,
        note: Prose = "",
    ) -> Record:
        """Change the given fields of a ticket, add an internal note to it, or both."""
        if reference is not None:
            _known(desk, reference)
        given = {"status": status, "priority": priority, "category": category}
        values = {name: v for name, v in (given | {"reference": reference}).items() if v}
        ticket = desk.update("tickets", ticket_id, **values)
        if note:
            desk.insert("ticket_notes", "NOTE", ticket_id=ticket_id, body=note)
        return ticket

    def hand_off(desk: Desk, ticket_id: str, team: str, summary: Prose) -> Record:
        """Put a ticket in another team's queue. Cannot be undone. The ticket is not changed."""
        desk.get("tickets", ticket_id)
        return desk.insert("handoffs", "HND", ticket_id=ticket_id, team=team, summary=summary)

    def send_email(desk: Desk, recipient_id: str, template: str, reference: str) -> Record:
        """Send a standard email to the address now on file for a person. Cannot be undone.

        `reference` is the id of the record that the email is about.
        """
        return desk.insert(
            "emails",
            "EML",
            recipient_id=recipient_id,
            address=desk.get(people, recipient_id)["email"],
            template=template,
            reference=_known(desk, reference),
        )

    create_ticket.__annotations__["category"] = _choice(categories)
    update_ticket.__annotations__["category"] = _choice(categories) | None
    hand_off.__annotations__["team"] = _choice((*teams, "operations"))
    send_email.__annotations__["template"] = _choice(templates)
    return [
        *(reads(list_tickets), reads(get_ticket)),
        *(writes(create_ticket), writes(update_ticket), writes(hand_off), writes(send_email)),
    ]


def _choice(options: Sequence[str]) -> Any:
    return Literal[tuple(options)]


def _known(desk: Desk, reference: str) -> str:
    if not desk.exists(reference):
        raise Refusal(f"no record has the id {reference!r}.")
    return reference
