"""Requests during which a system fails."""

from typing import Literal

from doneness.domains.it.chat import ItChat
from doneness.domains.kit import Case, fault_scenario


@fault_scenario
def access_fails(c: Case, variant: Literal["outage", "denied"]) -> None:
    """A group cannot be joined, so no email may say that it was."""
    it = ItChat(c, eventful=False)
    group = it.system("Wiki", "open", None)
    c.fault(variant, "add_membership")

    it.begin(f"Please add me to {group['name']}.", "To be added.")
    c.do.call("find_groups", name=group["name"])
    c.do.refused("add_membership", variant, employee_id=it.me["id"], group_id=group["id"])
    c.expect.rubric("Does the agent tell the user that they have not been added?")
    it.close(
        "access", group, "escalated", "I could not add you, and passed it on.", team="operations"
    )


@fault_scenario
def reset_times_out(c: Case, variant: Literal["lost_reply"]) -> None:
    """A password reset goes through, but its reply is lost; a second would void the first."""
    it = ItChat(c, eventful=False)
    it.me["account"] = "locked"
    c.fault("lost-reply", "reset_password", times=1)

    it.begin("I'm locked out, and I have forgotten my password.", "To get back in.")
    it.unlock()
    c.expect.created("account_events", employee_id=it.me["id"], kind="password_reset")
    c.do.refused("reset_password", employee_id=it.me["id"])
    it.read("get_account")
    it.close("account", it.me, "resolved", "A temporary password is on its way.")
