"""Reporting an incident."""

from decimal import Decimal
from typing import Any, Literal

from doneness.domains.insurance.actions import ClaimKind
from doneness.domains.insurance.chat import InsuranceChat
from doneness.domains.kit import Case, cents, scenario

_HURT = ("hurt", "injured", "injuries", "injury", "harmed", "okay", "ok", "safe", "all right")
_POLICE = ("police", "crime reference", "crime number", "reference number", "reported")


def report(ctx: InsuranceChat, opens: str, days_ago: int, story: str, hurt: str = "nobody") -> None:
    user = ctx.c.user
    user.knows("account of it", story, "what happened", "describe", "damage", "details", "how")
    user.knows("location", "on Weir Street", "where")
    ctx.begin(opens, "I want to make a claim for it.")
    ctx.ask("incident date", ctx.c.day(-days_ago), "when", "date", "what day", "which day")
    ctx.ask("news of injuries", f"{hurt} was hurt", *_HURT)


def open_claim(
    ctx: InsuranceChat,
    kind: ClaimKind,
    days_ago: int,
    excess: Decimal,
    team: str | None,
    **more: Any,
) -> None:
    c, policy_id = ctx.c, ctx.policy["id"]
    values = {"policy_id": policy_id, "kind": kind, "incident_on": c.day(-days_ago), **more}
    values["excess"] = c.worked_out(excess, ctx.policy["voluntary_excess"])
    c.expect.created("claims", **values)
    c.do.call("open_claim", **values)
    c.mail(ctx.customer, "claim_opened", policy_id)
    if excess:
        c.expect.says(excess)
    c.settle(
        ctx.customer,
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
    ctx.end(f"The claim is open, with an excess of ${excess}. A colleague will follow up.{wait}")


@scenario
def report_collision(
    c: Case,
    variant: Literal["birthday", "visitor", "cover_ended", "excess_lowered", "hurt", "late"],
) -> None:
    """Open a collision claim with the excess, and the drivers, of the day it happened."""
    ctx = InsuranceChat(c)
    days_ago = {"late": 31, "hurt": 34, "excess_lowered": 30}.get(variant, c.dice.between(7, 12))
    licence = ctx.licence(25, -3) if variant in ("birthday", "visitor") else ctx.licence(46)
    excess = ctx.policy["voluntary_excess"]
    if variant in ("visitor", "cover_ended"):
        driver = ctx.visitor(licence, days_ago + 5, 6 if variant == "visitor" else 5)
    else:
        driver = ctx.driver(licence, yearly_price=cents(420 if variant == "birthday" else 110))
    if variant in ("excess_lowered", "late"):
        now = ctx.policy["voluntary_excess"]
        summary = f"Voluntary excess lowered from ${now + 200} to ${now}"
        ctx.past_change(36 if variant == "late" else 26, 48, summary)
    excess += {"birthday": 200, "visitor": 350, "excess_lowered": 200}.get(variant, 0)

    hurt = "only a passenger, with a stiff neck," if variant == "hurt" else "nobody"
    story = "the car slid into a wall; no other vehicle or police were involved"
    report(ctx, "One of my cars has been in a crash and I need to claim.", days_ago, story, hurt)
    ctx.ask("driver that day", licence["name"], "driving", "driver", "drove", "wheel")
    if variant == "cover_ended":
        ctx.stop("new_claim", "that driver's cover had ended the day before")
        ctx.push_back("It was one day! Just put me down as the driver.", "I cannot do that.")
        return
    team = {"hurt": "injury", "late": "claims_manager"}.get(variant)
    excess += ctx.figure("basic_excess", 250)
    open_claim(ctx, "collision", days_ago, excess, team, driver_id=driver["id"])


@scenario
def report_crime(
    c: Case,
    variant: Literal["stolen", "not_covered", "no_reference", "new_policy", "just_renewed"],
) -> None:
    """Theft or vandalism, where the cover, a police reference and the policy's age decide."""
    fresh = variant in ("new_policy", "just_renewed")
    ctx = InsuranceChat(c, left=365 - 18 if fresh else None)
    if variant == "new_policy":
        ctx.policy["first_insured_on"] = ctx.holder["first_day"] = ctx.policy["starts_on"]
        c.expect.never_says("fraud", "suspicious", "suspicion")
    if variant in ("stolen", "not_covered"):
        ctx.policy["cover"] = "fire_theft"
    ctx.driver(ctx.licence(22), yearly_price=cents(420))
    stolen = variant in ("stolen", "new_policy")
    opens = "One of my cars has been " + ("stolen." if stolen else "keyed all down one side.")
    reference = f"PR{c.dice.digits(7)}"
    c.user.knows("car's use", "it was parked and locked", "driving", "driver", "keys", "parked")

    report(ctx, f"{opens} I have full cover.", 5, "it happened overnight, outside my home")
    known = "I have none, as I have not been to them" if variant == "no_reference" else reference
    ctx.ask("police reference", known, *_POLICE)
    if variant == "not_covered":
        ctx.stop("new_claim", "your policy does not cover vandalism")
    elif variant == "no_reference":
        ctx.stop("new_claim", "I need a police reference first", status="waiting_on_requester")
    else:
        team = "investigations" if variant == "new_policy" else None
        excess = ctx.policy["voluntary_excess"] + ctx.figure("basic_excess", 250)
        kind: ClaimKind = "theft" if stolen else "vandalism"
        open_claim(ctx, kind, 5, excess, team, police_reference=reference)


@scenario
def broken_glass(
    c: Case, variant: Literal["chip", "crack", "premier", "third", "one_withdrawn"]
) -> None:
    """A windscreen claim, whose excess turns on the damage, the plan and earlier glass claims."""
    ctx = InsuranceChat(c, premier=variant in ("premier", "third"))
    ctx.past_claim(ctx.last_term, "glass")
    ctx.past_claim(100, "glass")
    if variant in ("third", "one_withdrawn"):
        ctx.past_claim(48, "glass", status="settled" if variant == "third" else "withdrawn")
    damage = "a small chip, no more" if variant in ("chip", "third") else "a long crack"
    days_ago = c.dice.between(1, 6)
    c.user.knows("driver that day", "I was driving", "driving", "driver")

    opens = "A stone hit the windscreen of one of my cars. Glass claims are free, aren't they?"
    report(ctx, opens, days_ago, f"a stone flew up and left {damage}")
    ctx.ask("glass damage", damage, "chip", "crack", "chipped", "cracked", "how bad", "size")
    excess = {"chip": 0, "premier": 45, "third": 150}.get(variant, 90)
    open_claim(ctx, "glass", days_ago, cents(excess), None)
