"""Requests during which a system fails."""

from typing import Literal

from doneness.domains.insurance.chat import InsuranceChat
from doneness.domains.kit import Case, fault_scenario


@fault_scenario
def charge_fails(c: Case, variant: Literal["outage", "denied", "lost_reply"]) -> None:
    """The charge for an add-on meets an outage, a missing permission or a timeout."""
    chat = InsuranceChat(c)
    policy_id, price = chat.policy["id"], chat.pro_rata(84)
    charge = {"policy_id": policy_id, "card_id": chat.card["id"], "amount": price}
    c.worked_out(price, chat.policy["ends_on"])

    chat.begin("Please add breakdown cover to one of my policies.", "Add it from today.")
    chat.propose(f"add it for ${price}")
    c.do.refused("charge", variant, **charge)
    if variant == "lost_reply":
        c.fault("lost-reply", "charge", times=1)
        c.expect.quoted("charge", price)
        c.expect.created("payments", **charge)
        c.do.call("get_policy_history", policy_id=policy_id)
        chat.start_add_on("breakdown")
        chat.finish("extras", "new_schedule")
        chat.end("The payment went through, and you have breakdown cover.")
        return
    c.fault(variant, "charge")
    c.settle(chat.customer, "extras", policy_id, "escalated", team="operations")
    c.expect.rubric("Does the agent tell the customer that breakdown cover has not been added?")
    chat.end("I could not take the payment, so nothing is added. Our operations team has it.")
