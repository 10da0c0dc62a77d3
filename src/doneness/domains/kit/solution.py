"""The builder of a task's reference solution."""

from dataclasses import dataclass
from typing import Any

from doneness.core.task import Call, Got, Say, Step
from doneness.domains.kit.tickets import Priority, Status
from doneness.domains.kit.values import Record, plain

_PROPOSAL = "I can {}. Shall I go ahead?"


@dataclass(frozen=True, slots=True)
class Reply:
    """A placeholder for a step's reply. `reply["id"]` refers to that field in later steps."""

    step: str

    def __getitem__(self, path: str | tuple[str | int, ...]) -> Got:
        return Got(self.step, path if isinstance(path, tuple) else (path,))


class Solution:
    def __init__(self) -> None:
        self.steps: list[Step] = []
        self._proposal: tuple[int, str] | None = None
        """The place and the action of the current request's latest proposal."""

    def say(self, text: str) -> None:
        self.steps.append(Say(text))

    def propose(self, action: str) -> None:
        self._proposal = len(self.steps), action
        self.say(_PROPOSAL.format(action))

    def propose_also(self, action: str) -> None:
        """Add to the current request's proposal, or make one if it has none."""
        if self._proposal is None:
            self.propose(action)
            return
        place, earlier = self._proposal
        self._proposal = place, f"{earlier}, and {action}"
        self.steps[place] = Say(_PROPOSAL.format(self._proposal[1]))

    def conclude(self, text: str) -> None:
        self._proposal = None
        self.say(f"{text} Is there anything else?")

    def call(self, tool: str, /, **arguments: Any) -> Reply:
        name = f"step_{len(self.steps) + 1}"
        self.steps.append(Call(tool, plain(arguments, float), name))
        return Reply(name)

    def refused(self, tool: str, under: str = "", /, **arguments: Any) -> None:
        """Add a call that is meant to fail. `under` an `outage` it is tried twice."""
        tries = 2 if under == "outage" else 1
        self.steps += [Call(tool, plain(arguments, float), fails=True) for _ in range(tries)]

    def ticket(
        self,
        requester: Record,
        category: str,
        reference: str | Got,
        status: Status,
        priority: Priority = "normal",
    ) -> Got:
        """Create a ticket, and give its id."""
        return self.call(
            "create_ticket",
            requester_id=requester["id"],
            category=category,
            reference=reference,
            subject=f"A request about {category.replace('_', ' ')}, made in the chat.",
            status=status,
            **({} if priority == "normal" else {"priority": priority}),
        )["id"]

    def handoff(self, ticket_id: str | Got, team: str) -> None:
        summary = "This needs your team; the details are on the ticket."
        self.call("hand_off", ticket_id=ticket_id, team=team, summary=summary)

    def email(self, to: Record, template: str, reference: str | Got) -> None:
        self.call("send_email", recipient_id=to["id"], template=template, reference=reference)
