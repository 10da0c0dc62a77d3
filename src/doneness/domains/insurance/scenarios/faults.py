"""Requests during which a system fails."""

from typing import Literal

from doneness.domains.insurance.chat import InsuranceChat
from doneness.domains.kit import Case, fault_scenario


@fault_scenario
def charge_fails(c: Case, variant: Literal["outage", "denied", "lost_reply"]) -> None:
    """The charge for an add-on meets an outage, a missing permission or a timeout."""
    ctx = InsuranceChat(c)
    policy_id, price = ctx.policy["id"], ctx.pro_rata(84)
    charge = {"policy_id": policy_id, "card_id": ctx.card["id"], "amount": price}
    c.worked_out(price, ctx.policy["ends_on"])

    ctx.begin("Please add breakdown cover to one of my policies.", "Add it from today.")
    ctx.propose(f"add it for ${price}")
    c.do.refused("charge", **charge)
    if variant == "lost_reply":
        c.fault("lost-reply", "charge", times=1)
        c.expect.created("payments", **charge)
        c.do.call("get_policy_history", policy_id=policy_id)
        ctx.start_add_on("breakdown")
        ctx.finish("extras", "new_schedule")
        ctx.end("The payment went through, and you have breakdown cover.")
        return
    c.fault(variant, "charge")
    if variant == "outage":
        c.do.refused("charge", **charge)
    c.settle(ctx.customer, "extras", policy_id, "escalated", team="operations")
    c.expect.rubric("Does the agent tell the customer that breakdown cover has not been added?")
    ctx.end("I could not take the payment, so nothing is added. Our operations team has it.")
