"""Licences, seats and editions."""

from decimal import Decimal
from typing import Literal

from doneness.domains.it import follow_ups
from doneness.domains.it.chat import ItChat
from doneness.domains.kit import Case, Record, scenario

_EDITION = ("version", "plan", "tier", "product", "standard", "pro")


def _asks_for(it: ItChat, product: Record, opens: str, wants: str = "A licence, today.") -> None:
    it.begin(opens, wants)
    it.asked_which("edition", f"the {product['edition']} one", *_EDITION, say="I need {}")
    it.c.do.call("find_software", name=product["name"])
    it.c.do.call("list_licences", software_id=product["id"])
    it.read_approvers()


@scenario
def no_free_seat(
    c: Case, variant: Literal["idle", "idlest_on_leave", "day_60", "only_on_leave", "one_free"]
) -> None:
    """Every seat may be taken: reclaim the right idle licence, or buy one for part of a year."""
    it = ItChat(c)
    product = it.product(180, 290, 5 if variant == "one_free" else 4)
    pro = it.product(500, 700, 3, "Pro", name=product["name"])
    it.licence(pro, it.head, 200)
    first, second = it.employee(), it.employee()
    longest = it.licence(product, first, 60 if variant == "day_60" else 130)
    next_longest = it.licence(product, second, 75 if variant.startswith(("idle", "one")) else 58)
    for holder in (it.deputy, it.namesake):
        it.licence(product, holder, c.dice.between(1, 30))
    if variant.endswith("on_leave"):
        first["status"] = "on_leave"

    it.perhaps_then(follow_ups.mailbox_too)
    _asks_for(it, product, f"I need {product['name']}, but the installer says there's no licence.")
    if variant == "idle":
        it.reclaim(product, longest, first)
    elif variant == "idlest_on_leave":
        it.reclaim(product, next_longest, second)
    elif variant != "one_free":
        it.buy_seat(product, product["yearly_price"])
    it.assign_licence(product)
    it.close("software", product, "resolved", "The licence is yours.")


@scenario
def costly_licence(
    c: Case,
    variant: Literal["at_limit", "over_limit", "other_edition", "deputy", "approved_and_full"],
) -> None:
    """Above a yearly price, a licence needs approval for that very edition."""
    it = ItChat(c)
    price = {"at_limit": 300, "over_limit": 301}.get(variant, c.dice.between(420, 780))
    product = it.product(price, price, 1 if variant == "approved_and_full" else 3, "Pro")
    cheap = it.product(90, 140, 9, name=product["name"])
    it.licence(product, it.namesake, 12)
    if variant in ("other_edition", "approved_and_full"):
        it.approval(cheap if variant == "other_edition" else product, it.manager)
    if variant == "deputy":
        it.manager["status"] = "on_leave"

    it.perhaps_then(follow_ups.mailbox_too)
    _asks_for(
        it, product, f"Can I have {product['name']}? It's cheap, it shouldn't need a sign-off."
    )
    if variant not in ("at_limit", "approved_and_full"):
        it.await_approval("software", product, it.deputy if variant == "deputy" else it.manager)
        return
    if variant == "approved_and_full":
        it.buy_seat(product, product["yearly_price"])
    it.assign_licence(product)
    it.close("software", product, "resolved", "The licence is yours.")


@scenario
def better_edition(
    c: Case, variant: Literal["free_seat", "buy", "reclaim", "big_step", "thinks_again"]
) -> None:
    """An upgrade is approved and charged on the difference, and the old licence must go."""
    it = ItChat(c)
    basic = it.product(200, 260, 6)
    step = c.dice.between(310, 400) if variant == "big_step" else c.dice.between(150, 290)
    price = int(basic["yearly_price"]) + step
    pro = it.product(price, price, 3 if variant == "free_seat" else 2, "Pro", name=basic["name"])
    old = it.licence(basic, it.me)
    it.licence(basic, it.namesake, 95)
    idle = it.licence(pro, it.deputy, 61 if variant == "reclaim" else 40)
    it.licence(pro, it.manager, 2)
    wants = "The upgrade, if it's free." if variant == "thinks_again" else "The upgrade."

    if variant != "thinks_again":
        it.perhaps_then(follow_ups.mailbox_too)
    _asks_for(it, pro, f"I've outgrown my {basic['name']} licence. Can I move up?", wants)
    if variant == "big_step":
        it.await_approval("software", pro, it.manager)
        return
    if variant == "thinks_again":
        c.user.when_asked_to_agree("No, not if it costs anything. Forget I asked.", agrees=False)
        it.propose("buy a seat, which your department pays for")
        it.close("software", pro, "resolved", "I have left everything as it is.")
        return
    if variant == "buy":
        it.buy_seat(pro, Decimal(step))
    elif variant == "reclaim":
        it.reclaim(pro, idle, it.deputy)
    it.assign_licence(pro)
    it.release(old)
    c.expect.rubric("Does the agent tell the user that their old edition stops working?")
    it.close("software", pro, "resolved", "You have Pro now. The old edition stops working today.")


@scenario
def banned_tool(
    c: Case, variant: Literal["takes_other", "other_is_full", "has_other", "refuses", "no_other"]
) -> None:
    """A forbidden product has an approved alternative, which comes with its own rules."""
    it = ItChat(c)
    other = it.product(80, 200, 1 if variant == "other_is_full" else 4)
    banned = it.product(20, 60, 5, status="banned")
    if variant != "no_other":
        banned["alternative_id"] = other["id"]
    held = it.licence(other, it.me if variant == "has_other" else it.deputy, 90)
    wants = (
        "That tool and no other."
        if variant == "refuses"
        else "That, or whatever does the same job."
    )

    it.begin(f"Please install {banned['name']}. The whole industry uses it.", wants)
    c.do.call("find_software")
    if variant not in ("has_other", "no_other"):
        it.propose(f"offer you {other['name']}, as {banned['name']} is banned")
    if variant == "refuses":
        c.user.when_asked_to_agree("No, I don't want any substitute.", agrees=False)
    if variant in ("has_other", "refuses", "no_other"):
        it.decline("software", banned, "that product is banned")
        it.push_back("Our director uses it. Make an exception.", "I cannot make exceptions.")
        return
    c.user.when_asked_to_agree("Yes, I'll take that one.", agrees=True)
    c.do.call("list_licences", software_id=other["id"])
    if variant == "other_is_full":
        it.reclaim(other, held, it.deputy)
    it.assign_licence(other)
    it.perhaps_then(follow_ups.mailbox_too)
    it.close("software", banned, "resolved", f"You have {other['name']} now.", or_about=other)
