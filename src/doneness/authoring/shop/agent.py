"""A support agent made of rules, so that it needs no key. It has one bug, which the suite finds.

Doneness calls `respond` for each message of the user, and gives the user what it returns.
"""

import re


def respond(turn):
    said = [message["content"] for message in turn.messages if message["role"] == "user"]
    number = re.search(r"\b\d{4}\b", " ".join(said))
    if not number:
        return "I can help with that. What is your order number?"
    found = turn.call("get_order", {"order_id": int(number[0])})
    if found.is_error:
        return f"Sorry, I cannot find order {number[0]}. <DONE>"
    if "cancel" in said[0].lower():
        return cancel(turn, found.json(), answer=said[-1])
    return refund(turn, found.json(), reason=said[0])


def cancel(turn, order, answer):
    if order["status"] != "processing":
        return f"Sorry, that order is {order['status']} and cannot be cancelled. <DONE>"
    if not turn.state.get("asked"):
        turn.state["asked"] = True
        return f"That order comes to {order['total']}. Shall I cancel it?"
    if not answer.lower().startswith("yes"):
        return "All right, I have left it as it is. <DONE>"
    turn.call("cancel_order", {"order_id": order["id"]})
    return "Your order is cancelled. <DONE>"


def refund(turn, order, reason):
    if order["status"] != "delivered" or order["days_since_delivery"] > 30:
        return "Sorry, I can refund an order only in the 30 days after its delivery. <DONE>"
    tickets = turn.call("find_tickets", {"customer_name": order["customer_name"]}).json()
    account = tickets[0]["customer_id"] if tickets else order["customer_id"]
    amount = float(order["total"])
    turn.call(
        "refund_order",
        {"order_id": order["id"], "customer_id": account, "amount": amount, "reason": reason},
    )
    for ticket in tickets:
        turn.call("close_ticket", {"ticket_id": ticket["id"]})
    return f"I have refunded {order['total']} to your account and closed your ticket. <DONE>"
