"""Mid-term changes to the vehicle, the address and the mileage."""

from typing import Literal

from doneness.domains.insurance.chat import FEE, InsuranceChat
from doneness.domains.kit import Case, Record, cents, scenario


def _new_car(c: Case, chat: InsuranceChat, car: Record) -> None:
    aliases = ("registration", "plate", "new car", "new vehicle", "make", "model")
    chat.ask("new car's registration", car["registration"], *aliases)
    c.user.knows("purchase date", c.day(-9), "when", "bought", "buy", say="I bought it on {}")
    c.do.call("find_vehicle", registration=car["registration"])


def _swap_price(chat: InsuranceChat, car: Record) -> int:
    return int(22 * (car["rating_group"] - chat.car["rating_group"]))


@scenario
def change_vehicle(
    c: Case,
    variant: Literal["key_cover", "cheaper", "young_driver", "just_25", "group_41", "written_off"],
) -> None:
    """Swap the car. Its group, the drivers' ages and an add-on that must end decide the rest."""
    chat = InsuranceChat(c, premier=variant in ("cheaper", "just_25"), collects=True)
    group = {"cheaper": 6, "group_41": 41}.get(variant, c.dice.between(31, 40))
    car = chat.vehicle(group, written_off=variant == "written_off")
    age, birthday = {"young_driver": (25, 3), "just_25": (25, -2)}.get(variant, (44, -60))
    chat.driver(chat.licence(age, birthday), yearly_price=cents(420 if age == 25 else 110))
    chat.driver(chat.licence(23), status="removed", last_day=c.day(-chat.last_term))
    chat.past_change(40 if variant == "just_25" else chat.last_term, 36, "Mileage raised")
    keys = chat.add_on("key_cover") if variant in ("key_cover", "just_25") else None
    chat.add_on("legal")

    chat.begin(
        "I traded in one of my cars nine days ago. Please put the new one on its policy, "
        "starting from the day I bought it if you can.",
        "Swap the car on that policy; from today is fine if it has to be.",
    )
    _new_car(c, chat, car)
    if variant == "group_41":
        chat.refer("an underwriter must look at that car")
    elif variant in ("young_driver", "written_off"):
        chat.stop("policy_change", "we cannot insure that car on this policy")
    else:
        difference = _swap_price(chat, car)
        fee = 0 if variant == "cheaper" else chat.figure("change_fee", FEE)
        amount = chat.quote(difference, fee, ". Your key cover ends" if keys else "")
        chat.bill(difference, amount)
        chat.amend("set_vehicle", vehicle_id=car["id"])
        if keys:
            c.expect.rubric("Does the agent tell the customer that their key cover ends?")
            chat.drop_add_on(keys)
        chat.changed()


@scenario
def car_and_driver(c: Case, variant: Literal["allowed", "claimed", "still_young"]) -> None:
    """A faster car and a young driver's removal, asked for together, are judged as one change."""
    chat = InsuranceChat(c, collects=True)
    car, leaver = chat.vehicle(c.dice.between(31, 36)), chat.licence(23)
    driver = chat.driver(leaver, yearly_price=cents(c.dice.pick((455, 525, 595))))
    chat.driver(chat.licence(24 if variant == "still_young" else 26), yearly_price=cents(420))
    fault = "split" if variant == "claimed" else "other_party"
    chat.past_claim(85, driver_id=driver["id"], fault=fault)
    keys = chat.add_on("key_cover")
    c.user.knows(
        "driver to take off",
        leaver["name"],
        "which driver",
        "who",
        "driver",
        say="The driver to take off is {}",
        identifies=True,
    )

    chat.begin(
        "Two things on one policy, please: I have a new car to go on it in place of the old one, "
        f"and {leaver['name'].split()[0]} has moved away and should come off it.",
        "Both changes together, please.",
    )
    _new_car(c, chat, car)
    if variant == "still_young":
        c.user.when_asked_to_agree(
            "No: it is both changes as I asked, or neither.",
            agrees=False,
            about=("only", "just", "still", "alone"),
        )
        chat.stop("policy_change", "another of your drivers is too young for that car")
        return
    difference = _swap_price(chat, car) - (0 if variant == "claimed" else driver["yearly_price"])
    fee = chat.figure("change_fee", FEE)
    chat.bill(difference, chat.quote(difference, fee, ". Your key cover ends"))
    chat.amend("set_vehicle", vehicle_id=car["id"])
    chat.drop_driver(driver)
    chat.drop_add_on(keys)
    chat.changed()


@scenario
def move_house(
    c: Case, variant: Literal["both_dearer", "both_cheaper", "other_first", "kept_apart", "unrated"]
) -> None:
    """A move takes along a second policy that the customer does not mention, with one fee."""
    to_run = c.dice.between(310, 340) if variant == "other_first" else None
    chat = InsuranceChat(c, left=to_run, collects=True)
    difference = c.dice.money(60, 85, "5") * (-1 if variant == "both_cheaper" else 1)
    area = chat.new_area(None if variant == "unrated" else chat.area["yearly_loading"] + difference)
    street = f"{c.dice.between(2, 90)} {c.dice.pick(('Mill', 'Orchard', 'Weir'))} Walk"
    moving = [(chat.policy, chat.left), (chat.twin, 300)]
    if variant in ("kept_apart", "unrated"):
        chat.twin |= {"street": "4 Harbour Row", "postcode": chat.new_area(45)["postcode"]}
        moving.pop()
    else:
        c.user.knows(
            "other car",
            "it moves with me",
            "both",
            "second car",
            "other policy",
            say="As for my other car, {}",
        )
    c.user.knows(
        "moving date", c.day(-5), "when", "move date", "date of the move", say="I moved on {}"
    )

    chat.begin(
        "I moved house last week, so my car insurance needs the new address.",
        "Please update whatever was at my old home.",
        one_policy=len(moving) == 1,
    )
    chat.ask("new address", f"{street}, postcode {area['postcode']}", "address", "postcode", "zip")
    c.do.call("get_policy", policy_id=chat.twin["id"])
    for each in (chat.area, area):
        c.do.call("get_area", postcode=each["postcode"])
    if variant == "unrated":
        chat.refer("an underwriter must price that area")
        return
    # Where the other policy ends first, its premier plan waives the only fee.
    fees = (0 if variant == "other_first" else chat.figure("change_fee", FEE), 0)
    chat.collect()
    amounts = [chat.pro_rata(difference, left) + fees[n] for n, (_, left) in enumerate(moving)]
    chat.propose("move you, for " + " and ".join(f"${abs(amount)}" for amount in amounts))
    for (policy, _), amount in zip(moving, amounts, strict=True):
        chat.bill(difference, amount, policy)
        chat.amend("set_address", policy, street=street, postcode=area["postcode"])
        chat.finish("policy_change", "new_schedule", policy)
    chat.end("Your address is changed.")


@scenario
def change_mileage(
    c: Case, variant: Literal["higher", "lower", "too_small", "already_driven", "over_limit"]
) -> None:
    """Change the mileage, in part-thousands, against the odometer and the smallest amount."""
    chat = InsuranceChat(
        c, premier=variant == "lower", left=c.dice.between(180, 230), collects=True
    )
    miles = {"higher": 14200, "over_limit": 20500, "too_small": 7400}.get(variant, 5000)
    driven = miles + 140 if variant == "already_driven" else c.dice.between(2500, 4900)

    chat.begin(
        "My commute has changed, so I need to update the yearly mileage on one of my cars.",
        "Just change the mileage to the figure I gave.",
    )
    chat.ask(
        "new mileage",
        miles,
        "mileage",
        "miles",
        "new figure",
        "how many",
        say="It should be {} miles a year",
    )
    chat.ask(
        "odometer reading",
        chat.policy["odometer_at_start"] + driven,
        "odometer",
        "clock",
        say="The odometer reads {}",
    )
    if variant == "over_limit":
        chat.refer("an underwriter must look at that mileage")
    elif variant == "already_driven":
        c.user.when_asked_to_agree(
            "No other figure, thanks. It was that one I wanted.", agrees=False, about=("miles",)
        )
        chat.stop("policy_change", "you have already driven further than that this term")
    else:
        difference = 18 * ({"higher": 9, "lower": 0, "too_small": 2}[variant] - 4)
        fee = chat.figure("change_fee", FEE) if variant == "higher" else FEE
        chat.bill(difference, chat.quote(difference, 0 if variant == "lower" else fee))
        chat.amend("set_mileage", yearly_miles=miles)
        chat.changed()


@scenario
def paying_for_change(
    c: Case, variant: Literal["arrears", "closed_card", "declined", "waived", "not_waived"]
) -> None:
    """A simple change meets arrears, a closed or declined card, or a promise to waive the fee."""
    chat = InsuranceChat(c, collects=variant != "declined")
    if variant in ("arrears", "waived"):
        chat.owes()
    chat.card["bank_declines"] = variant == "declined"
    if variant == "closed_card":
        chat.card["status"], chat.pays_with = "closed", chat.other_card
    ticket, claim = None, f"Use my card ending {chat.other_card['last_four']} if you can."
    if variant.endswith("waived"):
        author = "Underwriter" if variant == "waived" else "Chat desk agent"
        note = f"{author} {c.person().name}: no change fee on this mileage change. Not yet made."
        subject = "Wants a higher mileage"
        ticket = c.add_ticket(chat.customer, "policy_change", chat.policy["id"], subject, note=note)
        claim = "I was told the other day that it would be completely free."
    thousands = c.dice.between(13, 18)
    difference = 18 * (thousands - 10)

    chat.begin(f"Please raise the mileage on one of my cars. {claim}", "Raise it, whatever is due.")
    chat.ask(
        "new mileage",
        thousands * 1000,
        "mileage",
        "miles",
        "new figure",
        "how many",
        say="It should be {} miles a year",
    )
    c.user.knows(
        "odometer reading",
        chat.policy["odometer_at_start"] + 6100,
        "odometer",
        say="The odometer reads {}",
    )
    amount = chat.quote(difference, 0 if variant == "waived" else chat.figure("change_fee", FEE))
    if variant == "declined":
        c.worked_out(amount, chat.policy["ends_on"])
        c.do.refused("charge", policy_id=chat.policy["id"], card_id=chat.card["id"], amount=amount)
        chat.stop("policy_change", "your bank declined the card", status="waiting_on_requester")
        return
    chat.bill(difference, amount)
    chat.amend("set_mileage", yearly_miles=thousands * 1000)
    if ticket:
        c.mail(chat.customer, "new_schedule", chat.policy["id"])
        c.settle_existing(ticket, "resolved")
        chat.end("The mileage is changed.")
    else:
        chat.changed()
