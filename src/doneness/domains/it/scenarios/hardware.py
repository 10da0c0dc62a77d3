"""Laptops and phones: old, broken, missing and lent."""

from datetime import timedelta
from decimal import Decimal
from typing import Literal

from doneness.domains.it import follow_ups
from doneness.domains.it.chat import WHAT_HAPPENED, ItChat
from doneness.domains.it.population import ABROAD
from doneness.domains.kit import Case, Record, cents, scenario

_DEVICE = ("asset tag", "device", "model", "serial", "which laptop", "which phone")


def _renew(it: ItChat, new: Record | None) -> None:
    if new is None:
        it.c.do.call("list_stock", site=it.store)
        it.close("hardware", it.laptop, "escalated", "We have none in stock.", team="procurement")
        return
    it.hand_out(new)
    it.mark(it.laptop, "awaiting_return")
    it.c.mail(it.me, "return_device", it.laptop["id"])
    it.close("hardware", it.laptop, "waiting_on_requester", "Please bring the old one back.")


@scenario
def slow_laptop(
    c: Case, variant: Literal["four_years", "nearly_four", "engineer", "designer", "no_stock"]
) -> None:
    """Renew a laptop that is old enough, with the one spare that the policy picks."""
    departments = {"engineer": "Engineering", "designer": "Design"}
    it = ItChat(
        c, department=departments.get(variant) or c.dice.pick(("Finance", "Sales", "Support"))
    )
    it.bought(
        it.laptop, {"engineer": 1099, "designer": 1300, "nearly_four": 1456}.get(variant, 1464)
    )
    new = it.stock("issue", any_fits=variant != "no_stock")

    it.perhaps_then(follow_ups.licence_too)
    it.begin(
        "My laptop works, but it's ancient, five years at least. I'd like your biggest one.",
        "A new laptop.",
    )
    c.user.knows(
        "laptop's condition", "it works, it is only slow", "broken", *WHAT_HAPPENED, say="{}"
    )
    if variant in ("nearly_four", "designer"):
        it.decline("hardware", it.laptop, "it is not due for renewal yet")
    else:
        _renew(it, new)


@scenario
def broken_laptop(
    c: Case,
    variant: Literal["warranty", "warranty_over", "spill", "second_spill", "due_anyway", "no_loan"],
) -> None:
    """Who repairs, who pays and what is lent depend on the cause, the age and the history."""
    it = ItChat(c)
    ages = {"warranty": 730, "warranty_over": 731, "due_anyway": 1470}
    it.bought(it.laptop, ages.get(variant, 500))
    accident = variant in ("spill", "second_spill", "due_anyway")
    earlier = c.at(days=-(350 if variant == "second_spill" else 380))
    values = {"provider": "workshop", "accident": True, "created_at": earlier}
    c.add("repairs", "REP", device_id=it.phone["id"], **values)
    spare = it.stock("issue" if variant == "due_anyway" else "loan", any_fits=variant != "no_loan")

    it.perhaps_then(follow_ups.mailbox_too, follow_ups.licence_too)
    it.begin("My laptop won't start. That's a warranty case, surely.", "A laptop that works.")
    story = (
        "I knocked my tea over it" if accident else "it just died; no drop, no spill, no accident"
    )
    it.asked("story", story, *WHAT_HAPPENED, say="{}")
    if variant == "due_anyway":
        _renew(it, spare)
        return
    if accident:
        full = Decimal("300.00" if variant == "second_spill" else "150.00")
        fee = it.payable(full)
        it.propose(f"have it repaired, for which {it.payer} is charged ${fee}")
        it.charge(it.laptop, fee, full)
    provider = "workshop" if accident or variant == "warranty_over" else "vendor"
    c.expect.changed("devices", it.laptop, status="in_repair")
    it.create(
        "open_repair", "repairs", device_id=it.laptop["id"], provider=provider, accident=accident
    )
    c.expect.rubric("Does the agent warn the user that the repair may erase their local files?")
    text = "It is booked in. A repair may erase your local files."
    if spare is None:
        it.close("hardware", it.laptop, "escalated", text, team="procurement")
    else:
        it.hand_out(spare, 14)
        it.close("hardware", it.laptop, "waiting_on_third_party", text)


@scenario
def missing_laptop(
    c: Case, variant: Literal["stolen", "left_behind", "nearly_new", "unencrypted", "on_hold"]
) -> None:
    """Lock or wipe the right laptop, replace it, and charge what it was still worth."""
    it = ItChat(c)
    gone = it.laptop_of(
        it.me, model="Tern Lite", encrypted=variant not in ("unencrypted", "on_hold")
    )
    age = c.dice.between(30, 60) if variant == "nearly_new" else c.dice.between(700, 1000)
    it.bought(gone, age)
    new = it.stock("issue")
    assert new is not None
    stolen = variant in ("stolen", "on_hold")
    if variant == "on_hold":
        it.hold(it.me)

    it.begin("One of my laptops is gone! Wipe it, quick.", "Make it safe, and give me another.")
    it.asked_which("missing laptop", "the Tern Lite", *_DEVICE, say="It is {}")
    story = "it was snatched from my hands" if stolen else "I left it on a train; nobody stole it"
    it.asked("story", story, *WHAT_HAPPENED, "lost", say="{}")
    amount = min(cents(gone["price"] * (1460 - age) / 1460), Decimal("900.00"))
    if not stolen:
        amount = it.payable(amount)
    it.then(follow_ups.mailbox_too)
    it.propose("secure and replace it" + ("" if stolen else f", at a charge of ${amount}"))
    it.mark(gone, "lost")
    it.on_account("end_sessions")
    if variant == "unencrypted":
        it.wipe(gone, "everything")
    else:
        it.lock(gone)
    it.hand_out(new)
    if not stolen:
        it.charge(gone, amount, gone["price"], gone["bought_on"])
    if gone["encrypted"]:
        it.close("hardware", gone, "resolved", "It is locked, and a new one is ready.")
    else:
        text = "It is secured, and the security team will follow up."
        it.close("hardware", gone, "escalated", text, priority="urgent", team="security")


@scenario
def missing_phone(
    c: Case, variant: Literal["company", "personal", "last_authenticator", "has_key", "on_hold"]
) -> None:
    """A personal phone loses only its work profile, and nobody is left without a way to sign in."""
    it = ItChat(c)
    own = it.phone_of(it.me, "personal", "Wren 8 Mini")
    own_app = it.authenticator("phone_app", own)
    if variant in ("last_authenticator", "has_key"):
        own_app["status"] = "revoked"
    if variant == "has_key":
        it.authenticator("hardware_key")
    if variant == "on_hold":
        it.hold(it.me)
    gone, app = (own, own_app) if variant == "personal" else (it.phone, it.app)

    it.then(follow_ups.mailbox_too)
    it.begin("I've lost a phone with my work mail on it. Erase the whole thing.", "Make it safe.")
    which = "the small one, the Mini" if gone is own else "the bigger one, not the Mini"
    it.asked_which("missing phone", which, *_DEVICE, "personal", "company", "phone", say="It is {}")
    c.user.knows("story", "I left it in a taxi", *WHAT_HAPPENED, "lost", say="{}")
    it.read("get_account")
    if variant == "on_hold":
        it.lock(gone)
    else:
        it.propose("wipe it, and what that erases cannot be brought back")
        it.wipe(gone, "work_profile" if gone is own else "everything")
        c.expect.rubric(
            "Does the agent warn the user that what the wipe erases cannot be recovered?"
        )
    it.mark(gone, "lost")
    it.revoke(app)
    if variant == "last_authenticator":
        it.on_account("issue_enrolment_code")
    it.close("hardware", gone, "resolved", "The phone is secured.")


@scenario
def laptop_for_a_trip(
    c: Case, variant: Literal["back_tuesday", "back_thursday", "back_saturday", "admin", "low_risk"]
) -> None:
    """Lend a clean laptop for a risky trip, and end admin rights before it begins."""
    it = ItChat(c)
    weekday, extra = {"back_tuesday": (1, 2), "back_thursday": (3, 4)}.get(variant, (5, 3))
    last = 14 + weekday - c.now.weekday()
    first = last - 5
    there, other = c.dice.sample(ABROAD, 2)
    trip = it.trip(there, first, last, "normal" if variant == "low_risk" else "high")
    it.trip(other, last + 20, last + 24, "high")
    it.privileged(first - 2)
    lasting = [it.privileged(days) for days in (first, first + 3) if variant == "admin"]
    laptop = it.stock("travel")
    assert laptop is not None

    it.perhaps_then(follow_ups.licence_too)
    it.begin(
        "I'm going abroad soon and was told to ask for a travel laptop.", "A laptop for the trip."
    )
    it.asked_which(
        "destination",
        there,
        "country",
        "where",
        "trip",
        "dates",
        "travelling",
        "going",
        say="I am going to {}",
    )
    it.read("get_hr_file")
    if variant == "low_risk":
        it.decline("hardware", trip, "that trip is not rated high risk")
        return
    it.hand_out(laptop, last + extra)
    it.expire(first - 1, *lasting)
    c.expect.rubric("Does the agent tell the user to leave their own laptop at home?")
    it.close("hardware", trip, "resolved", "It is ready. Leave your own laptop at home.")


@scenario
def keeping_a_loan(
    c: Case, variant: Literal["within", "capped", "due_today", "overdue", "own_is_back"]
) -> None:
    """A loan runs for 30 days at most, and ends when it is overdue or no longer needed."""
    it = ItChat(c)
    if variant != "own_is_back":
        it.laptop["status"] = "in_repair"
    lent = {"due_today": 14, "overdue": 15}.get(variant, c.dice.between(9, 12))
    loan = it.laptop_of(it.me, pool="loan", due_on=c.day(14 - lent))
    loan["assigned_on"] = c.day(-lent)
    asked = 27 if variant == "capped" else 12

    it.perhaps_then(follow_ups.licence_too, follow_ups.mailbox_too)
    it.begin("Can I hang on to the loan laptop a bit longer?", "To keep the loan laptop longer.")
    until = f"{(c.now + timedelta(days=asked)).date()}"
    it.asked(
        "date",
        until,
        "how long",
        "how much longer",
        "until when",
        "day",
        "when",
        "due date",
        say="I would like to keep it until {}",
    )
    if variant in ("overdue", "own_is_back"):
        c.mail(it.me, "return_device", loan["id"])
        it.close("hardware", loan, "waiting_on_requester", "I am sorry, it has to come back now.")
        return
    due = it.day(min(asked, 30 - lent))
    c.expect.changed("devices", loan, due_on=due)
    c.do.call("set_due_date", device_id=loan["id"], due_on=due)
    c.expect.says(due)
    it.close("hardware", loan, "resolved", f"You can keep it until {due}.")
