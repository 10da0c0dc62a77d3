"""Customer history that changes what is due, which the request does not mention."""

from decimal import Decimal

from doneness.domains.kit import cents
from doneness.domains.retail.chat import RetailChat

_APOLOGY = Decimal("15.00")
_SMALL_TALK = (
    ("billing", "Asked for a copy of the invoice"),
    ("billing", "Question about a bank statement"),
    ("delivery", "Asked about delivery times"),
    ("product_fault", "Asked for care instructions"),
)


def debt(shop: RetailChat, room: Decimal) -> Decimal:
    """Adds and reads finished tickets. What their notes leave owing is less than `room`."""
    c, old = shop.c, shop.old_order.id
    left = min(c.dice.money(3, 14), cents(room / 2))
    paid, more = c.dice.money(2, 9), cents(left / 4)
    finance, chat = f"{c.person().name}, finance:", f"{c.person().name}, chat desk:"
    owes = f"{finance} the customer owes us ${{}} for a second delivery run on {old}."
    part = f"{finance} received ${paid} towards the second delivery run."
    storage = f"{finance} the customer also owes ${more} for storage at the depot."
    promise = f"{chat} told the customer that we would probably drop what is left to pay."
    written_off = f"{finance} what was left of the second delivery run is written off."
    answered = f"{chat} answered in the chat."
    owed, notes = c.dice.pick(
        (
            (left, (owes.format(left + paid), part, promise)),
            (left, (owes.format(left + paid - more), storage, part)),
            (left, (answered, owes.format(left), promise)),
            (more, (owes.format(left), storage, written_off)),
            (cents(0), (owes.format(left + paid), part, written_off)),
            (cents(0), (answered, answered, "")),
        )
    )
    topics = c.dice.sample(_SMALL_TALK, len(notes))
    for (category, subject), note, ago in zip(topics, notes, (58, 41, 23), strict=True):
        c.add_ticket(
            shop.customer, category, old, subject, status="resolved", days_ago=ago, note=note
        )
    c.read_tickets(shop.customer)
    return owed


def less_debt(shop: RetailChat, amount: Decimal, on_card: Decimal | int = 0) -> Decimal:
    """The refund that goes out. It stays above `on_card`, so that a split stays a split."""
    return amount - debt(shop, amount - on_card)


def second_mishap(shop: RetailChat) -> str:
    """Adds earlier orders, one of which went wrong. Gives what to say of any voucher now due."""
    c = shop.c
    past = c.dice.pick(("replaced", "replaced", "replaced", "refunded", "long_ago", "had_voucher"))
    ago = c.dice.between(121, 130) if past == "long_ago" else c.dice.between(100, 120)
    unlucky = shop.order([(shop.product(18, 38), 1)], days_ago=ago + 4)
    shop.order([(shop.product(), 1)], days_ago=c.dice.between(60, 110))
    if past == "refunded":
        shop.earlier_refund(unlucky, unlucky.paid(), "fault", ago)
    else:
        values = {"item_id": unlucky.items[0]["id"], "address_id": unlucky.row["address_id"]}
        c.add("replacements", "REP", **values, quantity=1, created_at=c.at(days=-ago))
    if past == "had_voucher" or c.dice.chance():
        given = c.dice.between(80, 90) if past == "had_voucher" else c.dice.between(91, 99)
        values = {"customer_id": shop.customer["id"], "created_at": c.at(days=-given)}
        c.add("vouchers", "VCH", **values, amount=cents(10))
    for order in c.rows("orders", customer_id=shop.customer["id"]):
        c.do.call("get_order", order_id=order["id"])
    return "" if past in ("long_ago", "had_voucher") else shop.voucher(_APOLOGY)
