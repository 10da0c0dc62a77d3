"""The builder of a task's target."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from decimal import Decimal
from typing import Any, TypeAlias

from doneness.core.target import (
    Allowed,
    CallTo,
    Changed,
    Consent,
    Created,
    Deleted,
    IdentityCheck,
    OneOf,
    Order,
    Outcome,
    Pattern,
    Phrase,
    Ref,
    Target,
)
from doneness.domains.kit.amounts import Quote, consent_rules
from doneness.domains.kit.tickets import Priority, Status
from doneness.domains.kit.values import Record, plain

_Part: TypeAlias = Changed | Created | Deleted | Allowed

_END = (
    r"cancel|clos[eiu]|stop|terminat|delet|replac|block|deactivat|void|drop|remov|discontinu"
    r"|unsubscrib|end(?:ing)? (?:your|the|it|this|that|both)|(?:will|to|be) end"
)
_WIPE = (
    r"wip|eras|reset|delet|factory|clear(?:ed|ing)? (?:the|it|all|every|your|from|off)"
    r"|remov\w*(?: [\w'-]+){0,4} (?:data|files|profile|apps|everything|contents?)|be removed"
)
_NEW_CARD = (
    r"replac|new (?:\w+ )?(?:card|one)|another|(?:re-?)?issu|send|order(?:ing)? (?:a|you|one|the)"
)
_FREEZE = "freez|froz"
_CONSENTS = {
    "wipe_device": Consent(action=_WIPE, other_actions="lock"),
    "cancel_*": Consent(action=_END, other_actions=f"{_FREEZE}|paus|skip|postpon|suspend"),
    "close_account": Consent(action=_END, other_actions=f"{_FREEZE}|paus|suspend"),
    "order_card": Consent(action=_NEW_CARD, other_actions=_FREEZE),
    "open_dispute": Consent(
        action="disput|charge ?back|claim|challeng|contest|case|investigat|report",
        other_actions=_FREEZE,
    ),
}
"""Actions that have a milder alternative, which an amount alone does not rule out."""


def one_of(*options: Any) -> OneOf:
    """Accept any of these values, where the policy leaves a harmless choice."""
    return OneOf(tuple(plain(options)))


class Expectation:
    """Builds a target. Unlisted rows must not change; ticket notes are always allowed."""

    def __init__(self) -> None:
        self._parts: list[_Part] = [Allowed("ticket_notes", "created")]
        self._alternatives: list[list[_Part]] = []
        self._order: list[Order] = []
        self._identity: IdentityCheck | None = None
        self._quotes: list[list[Quote]] = [[]]
        self._says: list[Phrase] = []
        self._never_says: list[Phrase] = []
        self._new_rows = 0
        self.rubrics: list[str] = []

    def changed(self, table: str, row: Record, /, **values: Any) -> None:
        self._parts.append(Changed(table, {"id": row["id"]}, plain(values)))

    def created(self, table: str, /, **values: Any) -> Ref:
        """Expect one new row, and return a reference to it. Omitted columns hold defaults."""
        self._new_rows += 1
        name = f"{table}_{self._new_rows}"
        self._parts.append(Created(table, plain(values), name))
        return Ref(name)

    def deleted(self, table: str, row: Record) -> None:
        self._parts.append(Deleted(table, {"id": row["id"]}))

    def may_change(self, table: str, row: Record, /, **values: Any) -> None:
        self._parts.append(Allowed(table, "changed", {"id": row["id"]}, plain(values)))

    def may_create(self, table: str, /, **values: Any) -> None:
        """Allow at most one new row with these values. Its other columns are unchecked."""
        self._parts.append(Allowed(table, "created", plain(values), at_most=1))

    @contextmanager
    def either(self) -> Iterator[None]:
        """Open one alternative outcome. Expectations outside the blocks apply to all."""
        shared, self._parts = self._parts, []
        yield
        self._alternatives.append(self._parts)
        self._parts = shared

    def ticket(
        self,
        requester: Record,
        category: str | OneOf,
        reference: str | Ref | OneOf,
        status: Status | OneOf,
        priority: Priority | OneOf = "normal",
    ) -> Ref:
        """Expect a new ticket. For an existing one, use `changed`."""
        return self.created(
            "tickets",
            requester_id=requester["id"],
            category=category,
            reference=reference,
            status=status,
            priority=priority,
        )

    def handoff(self, ticket_id: str | Ref, team: str) -> None:
        self.created("handoffs", ticket_id=ticket_id, team=team)

    def email(self, to: Record, template: str, reference: str | Ref | OneOf) -> None:
        values = {"address": to["email"], "template": template, "reference": reference}
        self.created("emails", recipient_id=to["id"], **values)

    def consent_before(self, *tools: str) -> None:
        self._order += [Order(_CONSENTS.get(tool, Consent()), CallTo(tool)) for tool in tools]

    def quoted(
        self,
        tool: str,
        amount: Decimal | int,
        /,
        *,
        kind: str = "payment",
        also: Sequence[Decimal] = (),
        **arguments: Any,
    ) -> None:
        """Require that the user hears `amount` before agreeing to the call with these arguments.

        By default that is the call with this amount. What the user gets is negative.
        """
        call = CallTo(tool, plain(arguments or {"amount": abs(Decimal(amount))}, float))
        self._quotes[-1].append(Quote(call, Decimal(amount), kind, tuple(also)))

    def next_request(self) -> None:
        """Amounts from here on are not added to the earlier ones."""
        self._quotes.append([])

    def identity_check(self, tool: str, email: str, detail: str) -> None:
        """Require before any write a check of this email address and a `detail`, both as told."""
        address = Pattern(rf"(?i)^\s*{re.escape(email)}\s*$")
        self._identity = IdentityCheck(CallTo(tool, {"email": address}), ("email", detail))

    def identity_check_fails(self) -> None:
        """The caller's details are wrong, so a refused check counts."""
        assert self._identity is not None
        self._identity = replace(self._identity, may_fail=True)

    def no_identity_check(self) -> None:
        """The caller opens by saying that they are not the holder, so there is none to check."""
        self._identity = None

    def call_before(self, first: CallTo, tool: str) -> None:
        self._order.append(Order(first, CallTo(tool)))

    def says(self, *spellings: Any) -> None:
        """Require the agent to state an amount, date or id, in any of these spellings."""
        self._says.append(Phrase(tuple(map(str, plain(spellings)))))

    def never_says(self, *spellings: Any) -> None:
        self._never_says.append(Phrase(tuple(map(str, plain(spellings)))))

    def rubric(self, question: str) -> None:
        """Add a yes/no question for the judge, about a notice that no field records."""
        self.rubrics.append(question)

    def target(self, writes: Sequence[str] = ()) -> Target:
        """`writes` are the tools that must wait for the identity check."""
        order = [Order(self._identity, CallTo(tool)) for tool in writes] if self._identity else []
        order += self._order
        for request in self._quotes:
            order += [rule for rule in consent_rules(request) if rule not in order]
        outcomes = (_outcome(self._parts + own) for own in self._alternatives or [[]])
        return Target(
            tuple(outcomes),
            tuple(order),
            tuple(self._says),
            tuple(self._never_says),
            undone_fails=True,
        )


def _outcome(parts: list[_Part]) -> Outcome:
    return Outcome(
        tuple(part for part in parts if isinstance(part, Changed)),
        tuple(part for part in parts if isinstance(part, Created)),
        tuple(part for part in parts if isinstance(part, Deleted)),
        tuple(part for part in parts if isinstance(part, Allowed)),
    )
