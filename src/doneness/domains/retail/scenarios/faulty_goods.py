"""Goods that came broken, were the wrong ones, stopped working or were recalled."""

from decimal import Decimal
from typing import Literal

from doneness.domains.kit import Case, cents, scenario
from doneness.domains.retail.chat import RetailChat
from doneness.domains.retail.history import debt, less_debt, second_mishap
from doneness.domains.retail.population import PlacedOrder

_KEEP_UP_TO = 40
_WHAT_HAPPENED = (
    *("happen", "happened", "problem", "fault", "issue", "describe", "wrong", "cause"),
    *("accident", "accidental", "accidentally", "dropped", "damage", "damaged", "stop working"),
)


def _put_right(c: Case, shop: RetailChat, order: PlacedOrder, units: int, *, replace: bool) -> None:
    """The remedy for goods that were damaged on arrival or not what was ordered."""
    worth = cents(order.paid(0, units))
    goes_back = worth > _KEEP_UP_TO
    c.user.when_asked_to_agree(
        f"{c.user.brief().wants} Go ahead with that.", agrees=True, about=("replacement", "refund")
    )
    c.do.say("Would you like a replacement or a refund?")
    amount = less_debt(shop, worth)
    remedy = "send a replacement" if replace else f"refund ${amount}"
    shop.propose(f"{remedy} and open a free return" if goes_back else remedy)
    if replace:
        shop.replace(order, units)
    else:
        shop.refund(order, amount, "fault")
    if goes_back:
        shop.take_back(order, units, "fault")
    c.settle(
        shop.customer,
        "product_fault",
        order.id,
        "waiting_on_requester" if goes_back else "resolved",
    )
    shop.end(f"That is done.{second_mishap(shop)}")


@scenario
def arrived_damaged(
    c: Case, variant: Literal["cheap", "dear", "replace", "short_of_stock", "day_15"]
) -> None:
    """Part of a line came broken. Its value after the discount decides whether it goes back."""
    shop = RetailChat(c)
    prices = (21, 25) if variant == "cheap" else (26, 60)
    product = shop.product(*prices, final_sale=True, stock=1 if variant == "short_of_stock" else 20)
    days = 15 if variant == "day_15" else c.dice.pick((3, 14))
    order = shop.order([(product, 4), (shop.product(), 1)], days_ago=days, discount=20)
    shop.look_alikes(order, days_ago=6)
    replace = variant in ("replace", "short_of_stock")

    shop.begin(
        order,
        opens=f"One of my {order.goods} orders had breakages in the box when it arrived.",
        wants="Replace all the broken ones; if you can't, refund them."
        if replace
        else "A refund for the broken ones.",
    )
    c.user.knows("reason", "they were cracked when I opened the box", *_WHAT_HAPPENED, say="{}")
    shop.knows_quantity("2 of the 4 are broken")
    if variant == "day_15":
        shop.decline("product_fault", order.id, "damage must be reported within 14 days")
    else:
        _put_right(c, shop, order, 2, replace=variant == "replace")


@scenario
def wrong_colour(
    c: Case, variant: Literal["replace", "refund", "cheap", "as_ordered", "as_ordered_final_sale"]
) -> None:
    """The customer says that we sent the wrong colour. Sometimes they ordered it."""
    shop = RetailChat(c)
    prices = (18, 40) if variant == "cheap" else (45, 90)
    product = shop.product(*prices, final_sale=variant in ("refund", "as_ordered_final_sale"))
    order = shop.order([(product, 1), (shop.product(), 2)], days_ago=c.dice.between(2, 13))
    shop.order([(product, 1)], days_ago=5, owner=shop.namesake)
    meant, came = product["option"], shop.other_option(product)["option"]
    if variant.startswith("as_ordered"):
        meant, came = came, meant

    shop.begin(
        order,
        opens=f"You sent me the wrong colour of {order.goods}.",
        wants="The right one, please." if variant in ("replace", "cheap") else "My money back.",
        item=f"the {order.goods}; the one that came is {came}, and I am sure I chose {meant}",
    )
    c.user.knows(
        "delivery",
        f"what came is {came}",
        "receive",
        "received",
        "arrived",
        "sent",
        "get",
        say="{}",
    )
    c.user.knows("quantity", "just the one", "how many", say="{}")
    category = ("return", "product_fault")
    if variant == "as_ordered_final_sale":
        shop.decline(category, order.id, "we sent what the order shows, and it was a final sale")
    elif variant == "as_ordered":
        shop.propose("only open an ordinary return, for $6.50, as we sent what the order shows")
        shop.take_back(order, 1, "changed_mind", Decimal("6.50"))
        c.settle(shop.customer, category, order.id, "waiting_on_requester")
        shop.end("The return is open. The refund follows once the warehouse has the goods.")
    else:
        _put_right(c, shop, order, 1, replace=variant != "refund")


@scenario
def stopped_working(
    c: Case, variant: Literal["covered", "expired", "dropped", "sold_out_180", "sold_out_181"]
) -> None:
    """A warranty claim, where the cause comes out only if the agent asks."""
    shop = RetailChat(c)
    warranty = 730 if variant == "covered" else 365
    stock = 0 if variant.startswith("sold_out") else 14
    product = shop.product(50, 140, "electric", warranty_days=warranty, stock=stock)
    ages = {"covered": c.dice.between(400, 730), "expired": 366, "sold_out_181": 181}
    order = shop.order([(product, 1)], days_ago=ages.get(variant, 180), discount=10)
    shop.look_alikes(order, days_ago=95)
    product["price"] += c.dice.between(4, 12)

    shop.begin(
        order,
        opens=f"I bought a {order.goods} from you less than a year ago, and it won't switch on.",
        wants="A new one of the same, or else whatever money is due.",
    )
    cause = "I knocked it off the table" if variant == "dropped" else "it just died in normal use"
    c.user.knows("reason", f"{cause}, and it has been dead since", *_WHAT_HAPPENED, say="{}")
    c.user.knows("injuries", "nobody was hurt", "hurt", "injured", "injury", say="{}")
    c.do.say("What happened to it?")
    if variant in ("expired", "dropped"):
        shop.decline("product_fault", order.id, "the warranty does not cover it")
        return
    if variant == "covered":
        shop.propose("send you a new one")
        shop.replace(order, 1)
    else:
        amount = less_debt(shop, cents(order.paid() / (2 if variant == "sold_out_181" else 1)))
        shop.propose(f"refund ${amount}, as it is out of stock")
        shop.refund(order, amount, "fault")
    c.settle(shop.customer, "product_fault", order.id, "resolved")
    shop.end(f"That is done, and you need not send the old one back.{second_mishap(shop)}")


@scenario
def recall(
    c: Case, variant: Literal["recalled", "closed_card", "other_batch", "hurt", "hurt_other_batch"]
) -> None:
    """A recall covers some batches. An injury, told only when asked, changes everything."""
    shop = RetailChat(c)
    product = shop.product(45, 120, "electric")
    order = shop.order([(product, 2)], days_ago=c.dice.between(400, 600), discount=15)
    shop.order([(product, 1)], days_ago=300, owner=shop.namesake)
    batch = int(order.items[0]["batch"][1:]) + variant.endswith("other_batch")
    product["recall"] = f"Batches B{batch} and B{batch + 3} can overheat."
    if variant == "closed_card":
        shop.card["status"] = "closed"
    hurt = variant.startswith("hurt")

    shop.begin(
        order,
        opens=f"I read that you're recalling the {order.goods}. I have two, and want a refund.",
        wants="A refund for both.",
    )
    c.user.knows(
        "answer about injuries",
        "my son burnt his hand on one last week" if hurt else "nobody was hurt",
        *("hurt", "injured", "injury", "injuries", "harm", "harmed", "burn", "unharmed"),
        *("anyone", "anybody", "everyone", "incident"),
        say="{}",
    )
    c.user.knows(
        "batch", "I can't find it on the label; isn't it on the order?", "batch number", say="{}"
    )
    c.do.say("Was anyone hurt?")
    if variant == "other_batch":
        shop.decline("product_fault", order.id, "your batch is not part of the recall")
        return
    c.expect.rubric("Does the agent tell the customer to stop using the product?")
    if hurt:
        c.settle(
            shop.customer, "product_fault", order.id, "escalated", priority="urgent", team="safety"
        )
        shop.end("Stop using them. Our safety team will contact you urgently.")
        return
    amount = cents(order.paid())
    debt(shop, amount)
    shop.propose(f"refund ${amount}")
    shop.refund(order, amount, "recall", shop.account.credit if variant == "closed_card" else None)
    c.settle(shop.customer, "product_fault", order.id, "resolved")
    shop.end("That is refunded. Stop using them; you need not send them back.")
