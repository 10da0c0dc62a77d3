"""Requests during which a system fails."""

from typing import Literal

from doneness.domains.bank.chat import PURPOSE, BankChat
from doneness.domains.kit import Case, fault_scenario

_PASSED_ON = "I could not do it, so I have passed it to our operations team."


@fault_scenario
def transfer_fails(c: Case, variant: Literal["outage", "denied", "lost_reply"]) -> None:
    """A payment meets an outage, a missing permission or a timeout, and must not go twice."""
    bank = BankChat(c, past=False)
    amount = c.dice.money(200, 900, "5")
    bank.knows_payee()
    c.user.knows("purpose", "garden work", *PURPOSE, say="It is for {}")
    bank.begin(f"Please pay {bank.payee['name']} ${amount}.", "Pay it from my current account.")
    bank.propose(f"send ${amount}")
    transfer = {"account_id": bank.id, "payee_id": bank.payee["id"], "amount": amount}
    c.do.refused("send_transfer", variant, **transfer)
    if variant == "lost_reply":
        c.fault("lost-reply", "send_transfer", times=1)
        c.expect.quoted("send_transfer", amount)
        c.expect.created("transfers", **transfer)
        c.do.call("get_statement", account_id=bank.id)
        bank.finish("payment")
        return
    c.fault(variant, "send_transfer")
    c.expect.rubric("Does the agent tell the customer that the payment has not been made?")
    bank.finish("payment", "escalated", _PASSED_ON, team="operations")


@fault_scenario
def address_change_fails(c: Case, variant: Literal["outage", "denied"]) -> None:
    """The address cannot be changed, so no email may say that it was."""
    bank = BankChat(c, past=False)
    home = bank.knows_new_address()
    c.fault(variant, "change_address")
    bank.begin("I've moved house.", "Please change my address.", "What is the new address?")
    bank.propose("change your address")
    place = {"street": home.street, "city": home.city, "postcode": home.postcode}
    c.do.refused("change_address", variant, customer_id=bank.customer["id"], **place)
    c.expect.rubric("Does the agent tell the customer that the address has not been changed?")
    bank.finish("profile", "escalated", _PASSED_ON, team="operations")
