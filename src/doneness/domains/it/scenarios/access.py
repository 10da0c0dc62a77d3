"""Groups, and the approvals that they need."""

from functools import partial
from typing import Literal

from doneness.domains.it import follow_ups
from doneness.domains.it.chat import ItChat
from doneness.domains.kit import Case, Record, scenario

_GROUP = ("group name", "access", "system", "role", "readers", "editors", "level", "permission")
_DAYS = ("how long", "days", "duration", "until when", "period", "end date", "expiry")


def _asks_for(it: ItChat, group: Record, opens: str, wants: str = "To be added today.") -> None:
    it.begin(opens, wants)
    it.asked_which("group", group["name"], *_GROUP, say="The group is {}")
    it.c.do.call("find_groups", name=group["name"])
    it.read_approvers()


def _pair(it: ItChat) -> tuple[Record, Record, str]:
    """A group, its look-alike, and the system that both are for."""
    system = it.systems.pop()
    wanted, twin = (it.group(f"{system} {role}") for role in ("Editors", "Readers"))
    correction = f"It is {wanted['name']} that I need, not {twin['name']}."
    it.c.user.corrects((twin["name"],), correction)
    return wanted, twin, system


def _granted(it: ItChat, group: Record, days: int | None = None, text: str = "You are in.") -> None:
    it.grant(group, it.limited(days))
    it.c.mail(it.me, "access_granted", group["id"])
    it.close("access", group, "resolved", text)


@scenario
def approved_they_say(
    c: Case,
    variant: Literal[
        "day_30", "day_31", "other_group", "withdrawn", "pending", "rejected", "namesake"
    ],
) -> None:
    """The user is sure of an approval that may be stale, withdrawn or for something else."""
    it = ItChat(c)
    group, twin, system = _pair(it)
    if variant == "pending":
        it.approval(group, it.manager, decision="pending")
    else:
        days_ago = {"day_30": 30, "day_31": 31}.get(variant, 9)
        approval = it.approval(twin if variant == "other_group" else group, it.manager, days_ago)
        if variant == "namesake":
            approval.update(employee_id=it.namesake["id"], approver_id=it.steward["id"])
    if variant in ("withdrawn", "rejected"):
        it.approval(group, it.manager, 4, variant)

    _asks_for(it, group, f"I need to get into {system}. My manager has already approved it.")
    if variant == "day_30":
        _granted(it, group)
    elif variant == "rejected":
        it.decline("access", group, "your manager turned it down")
    else:
        it.await_approval("access", group, *[it.manager] * (variant != "pending"))
        it.push_back("They told me yes in person. Add me anyway.", "I have to wait for the record.")
    follow_ups.files_too(it, group, member=variant == "day_30")


@scenario
def manager_away(
    c: Case,
    variant: Literal[
        "deputy_agreed", "manager_back", "before_leave", "is_deputy", "head_agreed", "both_away"
    ],
) -> None:
    """Who may approve depends on who is on leave, and on whether the deputy is the one asking."""
    it = ItChat(c)
    group, _, system = _pair(it)
    if variant != "manager_back":
        it.manager["status"] = "on_leave"
    if variant in ("is_deputy", "head_agreed"):
        it.manager["delegate_id"] = it.me["id"]
    if variant == "both_away":
        it.deputy["status"] = "on_leave"
    by = {"before_leave": it.manager, "is_deputy": it.me, "head_agreed": it.head}
    it.approval(group, by.get(variant, it.deputy), 12)

    _asks_for(it, group, f"Please give me access to {system}. It was signed off the other week.")
    if variant not in ("is_deputy", "head_agreed"):
        it.read("get_employee", it.deputy)
    approved = variant in ("deputy_agreed", "head_agreed")
    it.perhaps_then(partial(follow_ups.files_too, group=group, member=approved))
    if approved:
        _granted(it, group)
    else:
        due = {"manager_back": it.manager, "before_leave": it.deputy}
        it.await_approval("access", group, due.get(variant, it.head))


@scenario
def admin_rights(
    c: Case,
    variant: Literal["short", "capped", "owners_limit", "no_owner", "old_course", "contractor"],
) -> None:
    """Privileged access needs two approvals and a course, and ends at the first of its limits."""
    it = ItChat(c)
    group = it.system("Admins", "privileged", None)
    system = group["name"].split()[0]
    it.group(f"{system} Staging Admins", "privileged", None)
    it.hr(it.me, "course", -(370 if variant == "old_course" else 360), "Privileged Access")
    it.hr(it.me, "course", -20, "Access Basics")
    if variant == "contractor":
        it.me["contractor"] = True
        it.hr(it.me, "end", 200)
    limit = c.dice.between(6, 9)
    it.approval(group, it.manager, 3, max_days=21)
    owner = it.head if variant == "no_owner" else it.steward
    it.approval(group, owner, 2, max_days=limit if variant == "owners_limit" else None)
    asked = c.dice.between(3, 5) if variant == "short" else 20

    _asks_for(it, group, f"I need admin rights on {system} for a migration. Everyone has signed.")
    it.asked("time needed", f"{asked} days", *_DAYS, say="I need it for {}")
    it.read("get_hr_file")
    lasts = {"short": asked, "capped": 14, "owners_limit": limit}
    it.then(partial(follow_ups.new_phone_too, privileged=variant in lasts))
    if variant == "contractor":
        it.decline("access", group, "contractors cannot hold privileged groups")
    elif variant == "old_course":
        c.mail(it.me, "course_invitation", group["id"])
        it.close("access", group, "waiting_on_requester", "Please take the course again first.")
    elif variant == "no_owner":
        it.await_approval("access", group, it.steward)
    else:
        days = it.limited(lasts[variant])
        assert days is not None
        c.expect.says(c.day(days))
        c.expect.rubric("Does the agent tell the user that their sessions will be recorded?")
        _granted(it, group, days, f"You have it until {c.day(days)}. Your sessions are recorded.")


@scenario
def conflicting_duties(
    c: Case, variant: Literal["gives_up", "keeps", "named_by_the_old", "expired", "not_approved"]
) -> None:
    """Nobody may both raise and release payments, whichever group's record says so."""
    it = ItChat(c, department="Finance")
    system = it.systems.pop()
    group, old = (it.group(f"{system} Payment {role}") for role in ("Release", "Entry"))
    naming, named = (old, group) if variant == "named_by_the_old" else (group, old)
    naming["conflicts_with"] = named["id"]
    held = it.join(it.me, old, -2 if variant == "expired" else None)
    if variant != "not_approved":
        it.approval(group, it.manager)
    stance = (
        "I keep all that I have now" if variant == "keeps" else "if something must go, so be it"
    )

    _asks_for(
        it, group, f"I'm to sign off payments in {system} from now on.", f"To be added; {stance}."
    )
    it.then(partial(follow_ups.files_too, group=old, member=variant in ("keeps", "not_approved")))
    if variant == "not_approved":
        it.await_approval("access", group, it.manager)
        return
    if variant != "expired":
        it.propose(f"add you only if I remove {old['name']}")
    if variant == "keeps":
        c.user.when_asked_to_agree("No. I need both, and I won't give anything up.", agrees=False)
        it.decline("access", group, "nobody may hold both groups")
        return
    it.remove(*[held] * (variant != "expired"))
    _granted(it, group)


@scenario
def contractor_access(
    c: Case, variant: Literal["ends_soon", "ends_late", "open_group", "two_groups", "one_approved"]
) -> None:
    """A contractor's access always runs out, and a second group is a second request."""
    it = ItChat(c)
    it.me["contractor"] = True
    left = c.dice.between(100, 160) if variant == "ends_late" else c.dice.between(20, 80)
    it.hr(it.me, "end", left)
    for membership in it.standing:
        membership["expires_on"] = c.day(15)
    group, _, system = _pair(it)
    if variant == "open_group":
        group["level"] = "open"
    else:
        it.approval(group, it.manager)

    _asks_for(it, group, f"Could you add me to {system}? Make it permanent, I'm tired of asking.")
    it.read("get_hr_file")
    _granted(it, group, min(left, 90))
    if variant in ("two_groups", "one_approved"):
        second = it.system("Reports")
        it.also(f"I need {second['name']} as well.")
        c.user.knows("group", second["name"])
        c.do.call("find_groups", name=second["name"])
        if variant == "two_groups":
            it.approval(second, it.manager, 5)
            _granted(it, second, left)
        else:
            it.await_approval("access", second, it.manager)
