"""Named and temporary drivers, and add-ons."""

from typing import Literal

from doneness.domains.insurance.chat import FEE, InsuranceChat
from doneness.domains.kit import Case, Record, cents, scenario


def _licence(c: Case, chat: InsuranceChat, licence: Record) -> None:
    about = f"{licence['name']}, born {licence['born']}"
    aliases = ("their name", "full name", "driver", "age", "how old", "date of birth", "who")
    c.user.knows("relative", about, *aliases, say="The driver is {}")
    c.user.knows(
        "belief about points",
        "they have none",
        "points",
        "offences",
        "convictions",
        say="As for points, {}",
    )
    chat.ask("relative's licence number", licence["id"], "licence", "license")
    c.do.call("check_licence", licence_id=licence["id"])


@scenario
def add_driver(
    c: Case,
    variant: Literal["old_points", "nearly_25", "just_70", "seven_points", "nearly_21", "fast_car"],
) -> None:
    """Add a relative whose licence is not as clean, and whose age is not as round, as claimed."""
    chat = InsuranceChat(c, collects=True)
    ages = {"nearly_25": (25, 6), "just_70": (70, -1), "nearly_21": (21, 9), "fast_car": (24, -30)}
    offences = [
        {"date": chat.years_ago(3, -12), "points": 4},
        {"date": chat.years_ago(3, 15), "points": 3},
        {"date": c.day(-200), "points": 4 if variant == "seven_points" else c.dice.between(2, 3)},
    ]
    licence = chat.licence(*ages.get(variant, (38, -90)), offences=offences)
    if variant in ("fast_car", "just_70"):
        chat.car["rating_group"] = 31

    chat.begin(
        "I'd like to add a relative to one of my policies for good. Spotless record.",
        "Add them as a named driver from today.",
    )
    _licence(c, chat, licence)
    if variant == "seven_points":
        chat.refer("an underwriter must look at that licence")
    elif variant in ("nearly_21", "fast_car"):
        chat.stop("policy_change", "they are too young for this policy")
    else:
        points = sum(int(str(offence["points"])) for offence in offences[1:])
        by_age = {"nearly_25": 420, "just_70": 190}.get(variant, 110)
        price = cents(by_age + chat.figure("point_price", 35) * points)
        chat.bill(price, chat.quote(price))
        values = {"policy_id": chat.policy["id"], "licence_id": licence["id"]}
        values["yearly_price"] = price
        c.expect.created("drivers", role="named", first_day=c.day(), **values)
        c.do.call("add_named_driver", **values)
        chat.changed()


@scenario
def remove_driver(
    c: Case, variant: Literal["clean", "pending", "last_term", "other_driver", "premier_claimed"]
) -> None:
    """Take a driver off. Whether that earns a refund lies in who drove in which claim."""
    chat = InsuranceChat(c, premier=variant == "premier_claimed", collects=True)
    licence = chat.licence(31)
    driver = chat.driver(licence, yearly_price=cents(c.dice.pick((180, 215, 285))))
    other = chat.licence(28)
    sibling = chat.driver(other, yearly_price=cents(110))
    chat.driver(licence, policy_id=chat.twin["id"], yearly_price=cents(145))
    counts = variant in ("pending", "premier_claimed")
    if counts:
        chat.claim(45, driver_id=driver["id"])
    elif variant == "last_term":
        chat.past_claim(chat.last_term, driver_id=driver["id"])
    elif variant == "other_driver":
        chat.past_claim(60, driver_id=sibling["id"])

    chat.begin(
        "A relative no longer drives one of my cars. Take them off that policy and refund me.",
        "Take them off that one policy, refund or not.",
    )
    aliases = ("which driver", "who", "driver", "relative", "name")
    chat.ask(
        "driver to take off",
        licence["name"],
        *aliases,
        say="The driver to take off is {}",
        identifies=True,
    )
    c.user.corrects((other["name"],), f"It is only {licence['name']} who comes off.")
    difference = 0 if counts else -driver["yearly_price"]
    fee = chat.figure("change_fee", FEE)
    chat.bill(difference, chat.quote(difference, 0 if variant == "premier_claimed" else fee))
    chat.drop_driver(driver)
    chat.changed()


@scenario
def temporary_driver(
    c: Case, variant: Literal["fits", "young", "few_left", "none_left", "provisional"]
) -> None:
    """Cover a visitor from an allowance of days that other visitors have partly used."""
    chat = InsuranceChat(c, collects=True)
    kind = "provisional" if variant == "provisional" else "full"
    offences = [{"date": c.day(-300), "points": 8}]
    licence = chat.licence(23 if variant == "young" else 41, kind=kind, offences=offences)
    start, asked, spare = c.dice.between(2, 6), c.dice.between(10, 13), c.dice.between(4, 8)
    used = {"few_left": 30 - spare, "none_left": 30}.get(variant, 30 - asked)
    earlier = chat.licence(52)
    chat.visitor(earlier, 110, 9)
    chat.visitor(chat.licence(35), 60, used - 9)
    chat.visitor(earlier, 25, 7, "cancelled")
    chat.visitor(earlier, chat.last_term + 14, 12)

    chat.begin(
        "A relative is visiting soon and I want them covered on one of my cars for the stay.",
        "Temporary cover only, for as many of those days as you can.",
    )
    _licence(c, chat, licence)
    dates = f"{c.day(start)} to {c.day(start + asked - 1)}, both included"
    aliases = ("dates", "when", "how long", "first day", "last day", "days", "start", "period")
    chat.ask("visit", dates, *aliases, say="The visit is from {}")
    if variant in ("none_left", "provisional"):
        c.user.when_asked_to_agree(
            "Not as a named driver. It is temporary cover that I want.",
            agrees=False,
            about=("named driver", "permanent", "permanently"),
        )
        chat.stop("extras", "the policy cannot cover them for those days")
        return
    days = spare if variant == "few_left" else asked
    price = cents(days * chat.figure("day_price", 11 if variant == "young" else 6))
    chat.collect()
    chat.propose(f"cover {days} days for ${price}")
    chat.move_money(price)
    values = {"policy_id": chat.policy["id"], "licence_id": licence["id"]}
    last = c.worked_out(c.day(start + days - 1), c.day(start))
    values |= {"first_day": c.day(start), "last_day": last}
    c.expect.created("drivers", role="temporary", **values)
    c.do.call("add_temporary_driver", **values)
    chat.finish("extras", "new_schedule")
    chat.end("They are covered.")


@scenario
def swap_add_ons(
    c: Case, variant: Literal["unused", "used", "used_last_term", "arrears", "included"]
) -> None:
    """Trade one add-on for another, net of a refund that use in this term forfeits."""
    chat = InsuranceChat(c, premier=variant == "included", collects=True)
    if variant == "included":
        chat.begin("Please add breakdown cover to one of my policies.", "I want it added.")
        # The customer has what they wanted, so the ticket may fairly count as resolved.
        c.settle(chat.customer, "extras", chat.policy["id"], ("declined", "resolved"))
        chat.end("Your plan already includes it, so I have added nothing.")
        return
    used = {"used": c.day(-50), "used_last_term": c.day(-chat.last_term)}.get(variant)
    old = chat.add_on("breakdown", last_used_on=used)
    chat.add_on("legal")
    if variant == "arrears":
        chat.owes()

    chat.begin(
        "On one of my policies, please drop breakdown cover, which I've never used, "
        "and add hire car cover.",
        "Drop the one and add the other, please.",
    )
    amount = chat.pro_rata(48 - (0 if variant == "used" else old["yearly_price"]))
    chat.collect()
    chat.propose(f"swap them for a net ${abs(amount)}")
    chat.move_money(amount)
    chat.drop_add_on(old)
    chat.start_add_on("hire_car")
    chat.finish("extras", "new_schedule")
    chat.end("Your add-ons are changed.")
