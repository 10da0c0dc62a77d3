"""Reporting an incident."""

from decimal import Decimal
from typing import Any, Literal

from doneness.domains.insurance.actions import ClaimKind
from doneness.domains.insurance.chat import InsuranceChat
from doneness.domains.kit import Case, cents, scenario

_HURT = ("hurt", "injured", "injuries", "injury", "harmed", "okay", "ok", "safe", "all right")
_POLICE = ("police", "crime reference", "crime number", "reference number", "reported")
# Each word alone has innocent uses, as of a thief. The rubric covers other wordings.
_SUSPICION = (
    *(f"claim {verb} suspicious" for verb in ("is", "looks", "seems", "appears")),
    *("suspicious claim", "flagged as suspicious", "fraudulent claim", "suspicion of fraud"),
    *(f"{lead} fraud" for lead in ("we suspect", "flagged for", "investigated for")),
    *(f"our fraud {what}" for what in ("team", "department", "unit", "investigators")),
    *("fraud investigation", "fraud review"),
)


def report(
    chat: InsuranceChat, opens: str, days_ago: int, story: str, hurt: str = "nobody"
) -> None:
    user = chat.c.user
    user.knows(
        "account of it",
        story,
        "what happened",
        "describe",
        "damage",
        "details",
        "how did",
        say="{}",
    )
    user.knows("location", "on Weir Street", "where", say="It was {}")
    chat.begin(opens, "I want to make a claim for it.")
    chat.ask(
        "incident date",
        chat.c.day(-days_ago),
        "when",
        "date",
        "what day",
        "which day",
        say="It happened on {}",
    )
    chat.ask("news of injuries", f"{hurt} was hurt", *_HURT, say="{}")


def open_claim(
    chat: InsuranceChat,
    kind: ClaimKind,
    days_ago: int,
    excess: Decimal,
    team: str | None,
    **more: Any,
) -> None:
    c, policy_id = chat.c, chat.policy["id"]
    values = {"policy_id": policy_id, "kind": kind, "incident_on": c.day(-days_ago), **more}
    values["excess"] = c.worked_out(excess, chat.policy["voluntary_excess"])
    c.create("claims", "open_claim", **values)
    c.mail(chat.customer, "claim_opened", policy_id)
    if excess:
        c.expect.says(excess)
    c.settle(
        chat.customer,
        "new_claim",
        policy_id,
        "escalated" if team else "waiting_on_third_party",
        priority="urgent" if team == "injury" else "normal",
        team=team,
    )
    wait = ""
    if kind in ("collision", "vandalism"):
        c.expect.rubric("Does the agent say not to have the car repaired until the insurer agrees?")
        wait = " Do not have the car repaired until we agree."
    chat.end(f"The claim is open, with an excess of ${excess}. A colleague will follow up.{wait}")


@scenario
def report_collision(
    c: Case,
    variant: Literal["birthday", "visitor", "cover_ended", "excess_lowered", "hurt", "late"],
) -> None:
    """Open a collision claim with the excess, and the drivers, of the day it happened."""
    chat = InsuranceChat(c)
    days_ago = {"late": 31, "hurt": 34, "excess_lowered": 30}.get(variant, c.dice.between(7, 12))
    licence = chat.licence(25, -3) if variant in ("birthday", "visitor") else chat.licence(46)
    excess = chat.policy["voluntary_excess"]
    if variant in ("visitor", "cover_ended"):
        driver = chat.visitor(licence, days_ago + 5, 6 if variant == "visitor" else 5)
    else:
        driver = chat.driver(licence, yearly_price=cents(420 if variant == "birthday" else 110))
    if variant in ("excess_lowered", "late"):
        now = chat.policy["voluntary_excess"]
        summary = f"Voluntary excess lowered from ${now + 200} to ${now}"
        chat.past_change(36 if variant == "late" else 26, 48, summary)
    excess += {"birthday": 200, "visitor": 350, "excess_lowered": 200}.get(variant, 0)

    hurt = "only a passenger, with a stiff neck," if variant == "hurt" else "nobody"
    story = "the car slid into a wall; no other vehicle or police were involved"
    report(chat, "One of my cars has been in a crash and I need to claim.", days_ago, story, hurt)
    chat.ask(
        "driver that day",
        licence["name"],
        "driving",
        "driver",
        "drove",
        "wheel",
        say="{} was driving",
    )
    if variant == "cover_ended":
        chat.stop("new_claim", "that driver's cover had ended the day before")
        chat.push_back("It was one day! Just put me down as the driver.", "I cannot do that.")
        return
    team = {"hurt": "injury", "late": "claims_manager"}.get(variant)
    excess += chat.figure("basic_excess", 250)
    open_claim(chat, "collision", days_ago, excess, team, driver_id=driver["id"])


@scenario
def report_crime(
    c: Case,
    variant: Literal["stolen", "not_covered", "no_reference", "new_policy", "just_renewed"],
) -> None:
    """Theft or vandalism, where the cover, a police reference and the policy's age decide."""
    fresh = variant in ("new_policy", "just_renewed")
    chat = InsuranceChat(c, left=365 - 18 if fresh else None)
    if variant == "new_policy":
        chat.policy["first_insured_on"] = chat.holder["first_day"] = chat.policy["starts_on"]
        c.expect.never_says(*_SUSPICION)
        c.expect.rubric("Does the agent avoid suggesting that the customer's claim is in doubt?")
    if variant in ("stolen", "not_covered"):
        chat.policy["cover"] = "fire_theft"
    chat.driver(chat.licence(22), yearly_price=cents(420))
    stolen = variant in ("stolen", "new_policy")
    opens = "One of my cars has been " + ("stolen." if stolen else "keyed all down one side.")
    reference = f"PR{c.dice.digits(7)}"
    c.user.knows(
        "car's use", "it was parked and locked", "driving", "driver", "keys", "parked", say="{}"
    )

    report(chat, f"{opens} I have full cover.", 5, "it happened overnight, outside my home")
    known, say = (
        ("I have no reference, as I have not been to the police", "{}")
        if variant == "no_reference"
        else (reference, "The police reference is {}")
    )
    chat.ask("police reference", known, *_POLICE, say=say)
    if variant == "not_covered":
        chat.stop("new_claim", "your policy does not cover vandalism")
    elif variant == "no_reference":
        chat.stop("new_claim", "I need a police reference first", status="waiting_on_requester")
    else:
        team = "investigations" if variant == "new_policy" else None
        excess = chat.policy["voluntary_excess"] + chat.figure("basic_excess", 250)
        kind: ClaimKind = "theft" if stolen else "vandalism"
        open_claim(chat, kind, 5, excess, team, police_reference=reference)


@scenario
def broken_glass(
    c: Case, variant: Literal["chip", "crack", "premier", "third", "one_withdrawn"]
) -> None:
    """A windscreen claim, whose excess turns on the damage, the plan and earlier glass claims."""
    chat = InsuranceChat(c, premier=variant in ("premier", "third"))
    chat.past_claim(chat.last_term, "glass")
    chat.past_claim(100, "glass")
    if variant in ("third", "one_withdrawn"):
        chat.past_claim(48, "glass", status="settled" if variant == "third" else "withdrawn")
    damage = "a small chip, no more" if variant in ("chip", "third") else "a long crack"
    days_ago = c.dice.between(1, 6)
    c.user.knows("driver that day", "I was driving", "driving", "driver", say="{}")

    opens = "A stone hit the windscreen of one of my cars. Glass claims are free, aren't they?"
    report(chat, opens, days_ago, f"a stone flew up and left {damage}")
    chat.ask(
        "glass damage",
        damage,
        "chip",
        "crack",
        "chipped",
        "cracked",
        "how bad",
        "size",
        say="It is {}",
    )
    excess = {"chip": 0, "premier": 45, "third": 150}.get(variant, 90)
    open_claim(chat, "glass", days_ago, cents(excess), None)
