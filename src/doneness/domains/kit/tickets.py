"""The ticketing system, hand-offs and mail, which all domains share."""

from collections.abc import Sequence
from typing import Any, Literal, TypeAlias

from doneness.core.errors import Refusal
from doneness.domains.kit.tool_context import Prose, ToolContext, reads, writes
from doneness.domains.kit.values import Record
from doneness.worlds import FunctionTool

Status: TypeAlias = Literal[
    "open", "waiting_on_requester", "waiting_on_third_party", "escalated", "resolved", "declined"
]
Priority: TypeAlias = Literal["normal", "high", "urgent"]


def ticket_tools(
    requesters: str, categories: Sequence[str], teams: Sequence[str], templates: Sequence[str]
) -> list[FunctionTool]:
    def list_tickets(ctx: ToolContext, requester_id: str) -> list[Record]:
        """List all tickets of one person, finished ones included, without their notes."""
        return ctx.find("tickets", requester_id=ctx.get(requesters, requester_id)["id"])

    def get_ticket(ctx: ToolContext, ticket_id: str) -> Record:
        """Read one ticket with its notes and hand-offs."""
        return ctx.get("tickets", ticket_id) | {
            "notes": ctx.find("ticket_notes", ticket_id=ticket_id),
            "handoffs": ctx.find("handoffs", ticket_id=ticket_id),
        }

    def create_ticket(
        ctx: ToolContext,
        requester_id: str,
        category: str,
        reference: str,
        subject: Prose,
        status: Status = "open",
        priority: Priority = "normal",
    ) -> Record:
        """Create a ticket. `reference` is the id of the record that it is about."""
        return ctx.insert(
            "tickets",
            "TKT",
            requester_id=ctx.get(requesters, requester_id)["id"],
            category=category,
            reference=_known(ctx, reference),
            subject=subject,
            status=status,
            priority=priority,
        )

    def update_ticket(
        ctx: ToolContext,
        ticket_id: str,
        status: Status | None = None,
        priority: Priority | None = None,
        category: str | None = None,
        reference: str | None = None,
        note: Prose = "",
    ) -> Record:
        """Change the given fields of a ticket, add an internal note to it, or both."""
        if reference is not None:
            _known(ctx, reference)
        given = {"status": status, "priority": priority, "category": category}
        values = {name: v for name, v in (given | {"reference": reference}).items() if v}
        ticket = ctx.update("tickets", ticket_id, **values)
        if note:
            ctx.insert("ticket_notes", "NOTE", ticket_id=ticket_id, body=note)
        return ticket

    def hand_off(ctx: ToolContext, ticket_id: str, team: str, summary: Prose) -> Record:
        """Put a ticket in another team's queue. Cannot be undone. The ticket is not changed."""
        ctx.get("tickets", ticket_id)
        return ctx.insert("handoffs", "HND", ticket_id=ticket_id, team=team, summary=summary)

    def send_email(ctx: ToolContext, recipient_id: str, template: str, reference: str) -> Record:
        """Send a standard email to the address now on file for a person. Cannot be undone.

        `reference` is the id of the record that the email is about.
        """
        return ctx.insert(
            "emails",
            "EML",
            recipient_id=recipient_id,
            address=ctx.get(requesters, recipient_id)["email"],
            template=template,
            reference=_known(ctx, reference),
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


def _known(ctx: ToolContext, reference: str) -> str:
    if not ctx.exists(reference):
        raise Refusal(f"no record has the id {reference!r}.")
    return reference
