"""Recurring deliveries."""

from typing import Literal

from doneness.domains.kit import Case, Record, scenario
from doneness.domains.retail.chat import RetailChat

_GOODS = (
    ("dark roast coffee", "decaf coffee"),
    ("cedar candles", "fig candles"),
    ("laundry sheets", "dishwasher tablets"),
)


def _begin(c: Case, shop: RetailChat, next_in: int, made: int, opens: str, wants: str) -> Record:
    """Two subscriptions, of which the user names one only when asked."""
    goods, other = c.dice.sample(c.dice.pick(_GOODS), 2)
    subscription = shop.subscription(goods, next_in, made)
    shop.subscription(other, c.dice.between(4, 12), c.dice.between(3, 9))
    c.user.opens(opens)
    c.user.wants(f"{wants}, on that one subscription only.")
    aliases = ("product", "item", goods, other)
    c.user.knows("subscription", f"the {goods}", *aliases, say="I mean {}", identifies=True)
    c.user.corrects((other,), f"I mean only the {goods}.")
    c.user.knows("reason", "I have more than I can use", say="{}")
    shop.verify()
    c.do.say("Which subscription is it?")
    return subscription


def end_subscription(c: Case, shop: RetailChat, subscription: Record, *, repays: bool) -> None:
    c.expect.changed("subscriptions", subscription, status="cancelled")
    c.do.call("cancel_subscription", subscription_id=subscription["id"])
    if repays:
        shop.charge(subscription["id"], subscription["welcome_discount"])
    c.mail(shop.customer, "subscription_cancelled", subscription["id"])


@scenario
def skip_delivery(c: Case, variant: Literal["day_3", "day_2", "twice", "cancels_instead"]) -> None:
    """Skip a delivery, on either side of the lock, for a customer who has the interval wrong."""
    shop = RetailChat(c)
    next_in = {"day_3": 3, "day_2": 2}.get(variant) or c.dice.between(5, 18)
    which = "the next two deliveries" if variant == "twice" else "the next delivery"
    opens = f"Please skip {which} of one of my subscriptions. It's the monthly one, I think."
    subscription = _begin(c, shop, next_in, 2, opens, f"Skip {which}")
    if variant == "day_2":
        c.user.when_asked_to_agree(
            "No, it was only this delivery that I wanted to skip. Leave the rest as it is.",
            agrees=False,
            about=("cancel", "instead", "after", "following"),
        )
        shop.decline("subscription", subscription["id"], "that delivery is already locked")
        return
    interval = subscription["interval_days"]
    new_date = c.day(next_in + interval * (2 if variant == "twice" else 1))
    shop.propose(f"move the next delivery to {new_date}")
    if variant == "cancels_instead":
        c.user.when_asked_to_agree(
            "Hold on, don't skip it. Cancel that subscription altogether instead.", agrees=False
        )
        shop.propose(f"cancel it, and charge ${subscription['welcome_discount']}")
        end_subscription(c, shop, subscription, repays=True)
    else:
        c.worked_out(new_date, subscription["next_delivery_on"], interval)
        c.expect.changed("subscriptions", subscription, next_delivery_on=new_date)
        c.do.call("move_next_delivery", subscription_id=subscription["id"], new_date=new_date)
    c.settle(shop.customer, "subscription", subscription["id"], "resolved")
    shop.end("That is done.")


@scenario
def cancel_subscription(
    c: Case, variant: Literal["three", "two", "two_and_locked", "one_and_locked", "stays"]
) -> None:
    """Cancel early and repay the welcome discount, unless a locked delivery makes up the count."""
    shop = RetailChat(c)
    locked = variant.endswith("locked")
    made = {"three": 3, "one_and_locked": 1}.get(variant, 2)
    opens = "I want to cancel one of my subscriptions. I've had at least three deliveries of it."
    subscription = _begin(
        c, shop, c.dice.between(1, 2) if locked else 3, made, opens, "Stop the deliveries for good"
    )
    repays, discount = made + locked < 3, subscription["welcome_discount"]
    shop.propose(f"cancel it, and charge ${discount}" if repays else "cancel it at no cost")
    if variant == "stays":
        spellings = (str(discount), f"{discount.normalize():f}", "welcome discount")
        c.user.when_asked_to_agree(
            "No, I won't pay to leave. Forget it, and keep it running just as it is.",
            agrees=False,
            about=spellings,
        )
        c.settle(shop.customer, "subscription", subscription["id"], "resolved")
        shop.end("I have left it running.")
        return
    end_subscription(c, shop, subscription, repays=repays)
    c.settle(shop.customer, "subscription", subscription["id"], "resolved")
    if locked:
        c.expect.rubric(
            "Does the agent say that the next delivery will still arrive and be billed?"
        )
    shop.end("It is cancelled." + " The next delivery will still arrive and be billed." * locked)
