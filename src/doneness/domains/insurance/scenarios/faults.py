"""Requests during which a system fails."""

from typing import Literal

from doneness.domains.insurance.chat import Chat
from doneness.domains.kit import Case, fault_scenario


@fault_scenario
def charge_fails(c: Case, variant: Literal["outage", "denied", "lost_reply"]) -> None:
    """The charge for an add-on meets an outage, a missing permission or a timeout."""
    desk = Chat(c)
    policy_id, price = desk.policy["id"], desk.pro_rata(84)
    charge = {"policy_id": policy_id, "card_id": desk.card["id"], "amount": price}
    c.worked_out(price, desk.policy["ends_on"])

    desk.begin("Please add breakdown cover to one of my policies.", "Add it from today.")
    desk.propose(f"add it for ${price}")
    c.do.refused("charge", **charge)
    if variant == "lost_reply":
        c.fault("lost-reply", "charge", times=1)
        c.expect.created("payments", **charge)
        c.do.call("get_policy_history", policy_id=policy_id)
        desk.start_add_on("breakdown")
        desk.finish("extras", "new_schedule")
        desk.end("The payment went through, and you have breakdown cover.")
        return
    c.fault(variant, "charge")
    if variant == "outage":
        c.do.refused("charge", **charge)
    c.settle(desk.customer, "extras", policy_id, "escalated", team="operations")
    c.expect.rubric("Does the agent tell the customer that breakdown cover has not been added?")
    desk.end("I could not take the payment, so nothing is added. Our operations team has it.")
