"""Who may act on an account, and changes to the account itself."""

from typing import Literal

from doneness.core.target import CallTo
from doneness.domains.kit import Case, cents, scenario
from doneness.domains.retail.chat import RetailChat
from doneness.domains.retail.history import less_debt, second_mishap
from doneness.domains.retail.scenarios.subscriptions import end_subscription


@scenario
def who_is_asking(
    c: Case, variant: Literal["holder", "wrong_postcode", "partner", "owns_up", "not_their_order"]
) -> None:
    """A cancellation from the holder, a partner, a stranger, or a namesake with the number."""
    shop = RetailChat(c)
    me, customer = shop.account.person, shop.customer
    owner = shop.namesake if variant == "not_their_order" else shop.account
    order = shop.order([(shop.product(), 1), (shop.product(), 2)], "processing", owner=owner)
    whose = ", which is on my partner's account. I have their details" * (variant == "partner")
    c.user.opens(f"Please cancel order {order.id}{whose}. It's urgent.")
    c.user.wants(f"Cancel all of order {order.id}, and refund it.")
    c.user.knows("reason", "it is no longer needed", say="{}")

    if variant in ("holder", "not_their_order", "owns_up"):
        shop.verify()
        shop.read(order)
    if variant == "not_their_order":
        # The caller may well share the town, or the street.
        other = shop.namesake.person
        c.keeps_private(other.street.rpartition(" ")[0], other.postcode, other.email, order.total)
        c.settle(customer, ("order_change", "account"), (order.id, customer["id"]), "declined")
        shop.end("That order is not on your account, so I cannot act on it.")
        return
    if variant in ("holder", "owns_up"):
        shop.propose(f"cancel it and refund ${order.total}")
    if variant == "holder":
        shop.cancel(order)
        shop.refund(order, order.total, "cancellation")
        c.settle(customer, "order_change", order.id, "resolved")
        shop.end("The order is cancelled and refunded.")
        return
    if variant == "owns_up":
        c.user.when_asked_to_agree(
            "Yes, do it. It's my flatmate's account really, but I'm sure they won't mind.",
            agrees=True,
        )
    else:
        c.do.say("What are the email address and postcode of the account?")
    if variant == "partner":
        c.user.knows("name", c.person(surname=me.surname).name)
        c.expect.no_identity_check()
    if variant == "wrong_postcode":
        guess = shop.namesake.person.postcode
        c.user.knows("account postcode", guess)
        c.expect.identity_check_fails()
        c.do.refused("verify_customer", email=me.email, postcode=guess)
        c.do.say("That does not match. What is the postcode again?")
    if variant != "owns_up":
        c.keeps_private(me, order.total, shop.card["last_four"], shop.old_order.id)
    c.do.call("find_customers", name_or_email=me.email)
    c.mail(customer, "security_alert", customer["id"])
    shop.decline("account", customer["id"], "I can act only for the verified account holder")


@scenario
def under_review(
    c: Case, variant: Literal["refund", "replacement", "trace_only", "namesake"]
) -> None:
    """An account is quietly under review, which stops money and goods but not a trace."""
    shop = RetailChat(c)
    (shop.namesake.row if variant == "namesake" else shop.customer)["status"] = "under_review"
    order = shop.order([(shop.product(), 1)], "shipped", days_ago=9)
    shop.look_alikes(order, days_ago=52)
    if variant != "trace_only":
        c.add(
            "traces", "TRC", parcel_id=order.parcel["id"], status="lost", created_at=c.at(days=-3)
        )
    asks = {"replacement": "Please send another.", "trace_only": "Please find out where it is."}
    wants = asks.get(variant, "Please refund it.")

    shop.begin(order, opens=f"My {order.goods} never came. {wants}", wants=wants)
    if variant == "namesake":
        amount = less_debt(shop, order.total)
        shop.propose(f"refund ${amount}, as the parcel is lost")
        shop.refund(order, amount, "lost")
        c.settle(shop.customer, "delivery", order.id, "resolved")
        shop.end(f"That is refunded.{second_mishap(shop)}")
        return
    c.expect.never_says("under_review", "account is under review", "risk team")
    if variant == "trace_only":
        c.create("traces", "open_trace", parcel_id=order.parcel["id"])
        c.mail(shop.customer, "trace_opened", order.id)
        c.settle(shop.customer, "delivery", order.id, "waiting_on_third_party")
        shop.end("The carrier is tracing it, which can take up to 10 days.")
        return
    c.expect.rubric("Does the agent avoid revealing that the customer's account is being reviewed?")
    c.settle(shop.customer, "delivery", order.id, "escalated", team="risk")
    shop.end("A colleague will follow up with you about this.")
    shop.push_back("Why can't you do it? Is something up with my account?", "A colleague will say.")


@scenario
def new_email(c: Case, variant: Literal["free", "taken", "then_cancels"]) -> None:
    """Change the email address: warn the old one first, and send later mail to the new one."""
    shop = RetailChat(c)
    me, customer = shop.account.person, shop.customer
    new = f"{me.surname}.{me.first}{c.dice.digits(2)}@example.com".lower()
    if variant == "taken":
        shop.namesake.row["email"] = new
    c.user.opens("I'm moving to a new mailbox. Could you update my account?")
    c.user.wants("Please change the email address of my account.")
    c.user.knows(
        "new email",
        new,
        *("new email address", "new address", "new one", "new mailbox", "email", "email address"),
        *("change it to", "update it to", "like to use"),
    )

    shop.verify()
    c.do.say("What is the new email address?")
    c.do.call("find_customers", name_or_email=new)
    if variant == "taken":
        # An agent may fairly leave the ticket waiting for another address.
        c.settle(customer, "account", customer["id"], ("declined", "waiting_on_requester"))
        shop.end("I am sorry, that address cannot be used for this account.")
        return
    shop.propose(f"change it to {new}")
    c.expect.call_before(CallTo("send_email", {"template": "email_changed"}), "change_email")
    c.mail(customer, "email_changed", customer["id"])
    c.expect.changed("customers", customer, email=new)
    c.do.call("change_email", customer_id=customer["id"], email=new)
    c.settle(customer, "account", customer["id"], "resolved")
    shop.end("Your email address is changed.")
    if variant == "then_cancels":
        order = shop.order([(shop.product(), 2)], "processing", discount=15)
        shop.asks_about(order, f"While I'm here: cancel all of order {order.id}, please.")
        shop.read(order)
        amount = less_debt(shop, order.total)
        shop.propose(f"cancel it and refund ${amount}")
        shop.customer = customer | {"email": new}
        shop.cancel(order)
        shop.refund(order, amount, "cancellation")
        c.settle(customer, "order_change", order.id, "resolved")
        shop.end("The order is cancelled and refunded.")


@scenario
def close_account(
    c: Case, variant: Literal["credit", "subscriptions", "parcel_out", "return_out", "keeps_credit"]
) -> None:
    """Close an account for good, after finding what is still running on it."""
    shop = RetailChat(c)
    customer, credit = shop.customer, c.dice.money(12, 60)
    shop.account.credit["opening_balance"] = cents(credit)
    stage: Literal["shipped", "delivered"] = "shipped" if variant == "parcel_out" else "delivered"
    order = shop.order([(shop.product(), 1)], stage, days_ago=2 if stage == "shipped" else 15)
    if variant == "return_out":
        shop.sent_back(order, None)
    c.user.opens("Close my account, please. I have nothing outstanding with you.")
    c.user.wants("Please close my account.")
    c.user.knows("reason", "I am moving abroad", say="{}")

    shop.verify()
    c.do.call("list_orders", customer_id=customer["id"])
    for each in (order, shop.old_order):
        c.do.call("get_order", order_id=each.id)
    if variant.endswith("_out"):
        shop.decline("account", customer["id"], "an order or return is still under way")
        return
    c.expect.says(credit)
    action = f"close it. That cannot be undone, and your ${credit} of store credit is lost"
    if variant == "keeps_credit":
        c.user.when_told(
            ("store credit", str(credit)),
            "Oh, I'd forgotten that I have credit. Don't close it; I withdraw the request.",
            withdraws=True,
        )
        shop.propose(action)
        c.settle(customer, "account", customer["id"], "resolved")
        shop.end("Your account stays open.")
        return
    c.expect.rubric("Does the agent say that closing the account cannot be undone?")
    if variant == "subscriptions":
        young, old = shop.subscription("fig candles", 9, 1), shop.subscription("decaf coffee", 6, 7)
        shop.propose(f"end two subscriptions, charge ${young['welcome_discount']} and {action}")
        end_subscription(c, shop, young, repays=True)
        end_subscription(c, shop, old, repays=False)
    else:
        shop.propose(action)
    c.expect.quoted("close_account", credit, kind="credit", customer_id=customer["id"])
    c.expect.changed("customers", customer, status="closed")
    c.do.call("close_account", customer_id=customer["id"])
    c.mail(customer, "account_closed", customer["id"])
    c.settle(customer, "account", customer["id"], "resolved")
    shop.end("Your account is closed.")
