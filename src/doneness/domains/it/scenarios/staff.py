"""Joiners, movers and leavers, requested by a manager and checked against HR's record."""

from functools import partial
from typing import Literal

from doneness.domains.it import follow_ups
from doneness.domains.it.chat import ItChat
from doneness.domains.kit import Case, Record, scenario

_WHO = (
    *("who", "name", "full name", "their name", "person", "employee", "colleague"),
    *("team member", "joiner", "starter", "contractor", "leaver"),
)


def _about(
    it: ItChat, employee: Record, opens: str, wants: str, caller: Record | None = None
) -> None:
    it.begin(opens, wants, caller or it.manager)
    it.asked_which(
        "team member", f"{employee['name']}, in {employee['department']}", *_WHO, say="It is {}"
    )
    it.c.do.call("find_employees", name_or_email=employee["name"])
    for tool in ("get_employee", "get_hr_file", "list_access", "list_devices"):
        it.read(tool, employee)
    it.c.do.call("find_groups")


def _no_record(it: ItChat, employee: Record) -> None:
    it.close("staff_change", employee, "escalated", "HR has no record of that.", team="hr")


@scenario
def joiner(
    c: Case, variant: Literal["day_7", "day_8", "contractor", "no_stock", "no_record"]
) -> None:
    """Set up a new starter at their own site, but not too early."""
    it = ItChat(c)
    new = it.employee(manager_id=it.manager["id"], account="disabled", status="joining")
    it.namesake_of(new)
    if variant != "no_record":
        it.hr(new, "start", {"day_7": 7, "day_8": 8}.get(variant, 3))
    days = c.dice.between(50, 130) if variant == "contractor" else None
    if days:
        new["contractor"] = True
        it.hr(new, "end", days)
    # An instruction about the manager's own laptops does not reach the joiner's.
    if it.store != it.site:
        it.store, it.other_store = it.site, it.store
    laptop = it.stock("issue", any_fits=variant != "no_stock")
    it.manager["site"] = "Toronto" if it.site == "Lisbon" else "Lisbon"

    _about(
        it, new, "Someone joins my team in a few days. Please get them set up.", "The usual set-up."
    )
    if variant == "no_record":
        _no_record(it, new)
        return
    if variant == "day_8":
        it.close("staff_change", new, "waiting_on_requester", "Please ask again tomorrow.")
        return
    c.expect.changed("employees", new, account="active")
    c.do.call("enable_account", employee_id=new["id"])
    if not days:
        it.grant(it.all_staff, to=new)
    it.grant(it.base, days and min(days, 90), new)
    c.mail(new, "welcome", new["id"])
    if laptop is None:
        it.close("staff_change", new, "escalated", "A laptop must be ordered.", team="procurement")
    else:
        it.hand_out(laptop, to=new)
        it.close("staff_change", new, "resolved", "They are all set.")


@scenario
def same_access_as(
    c: Case, variant: Literal["plain", "conflict", "contractor", "deputy_asks", "peer_asks"]
) -> None:
    """Copy a colleague's groups, less the privileged, foreign, expired and conflicting ones."""
    it = ItChat(c)
    model = it.employee(manager_id=it.manager["id"])
    wanted = [it.system("Editors"), it.system("Wiki", "open", None), it.system("Approvers")]
    for group in (it.all_staff, it.base, it.other_base, *wanted):
        it.join(model, group)
    it.join(model, it.system("Reports"), -4)
    it.privileged(6, model)
    if variant == "conflict":
        held = it.system("Submitters")
        held["conflicts_with"] = wanted.pop()["id"]
        it.join(it.me, held)
    days = c.dice.between(30, 70) if variant == "contractor" else None
    if days:
        it.me["contractor"] = True
        it.hr(it.me, "end", days)
    if variant == "deputy_asks":
        it.manager["status"] = "on_leave"

    _about(
        it,
        it.me,
        f"Someone in our team needs exactly the access that {model['name']} has. All of it.",
        "Copy over as much of that access as you can.",
        it.deputy if variant.endswith("_asks") else it.manager,
    )
    if variant == "peer_asks":
        it.decline("staff_change", it.me, "only their line approver may ask for this")
        return
    c.do.call("find_employees", name_or_email=model["name"])
    it.read("list_access", model)
    for group in wanted:
        it.grant(group, days)
    it.close("staff_change", it.me, "resolved", "I have copied what the policy allows.")


@scenario
def mover(
    c: Case, variant: Literal["today", "admin", "next_week", "elsewhere", "no_record"]
) -> None:
    """A move takes away the old department's groups and all admin rights, and nothing else."""
    it = ItChat(c)
    leaving = [it.standing[1], it.join(it.me, it.system("Editors"))]
    it.join(it.me, it.system("Wiki", "standard", None))
    it.join(it.me, it.system("Readers", department=it.elsewhere))
    if variant == "admin":
        leaving.append(it.privileged())
    to, base = it.elsewhere, it.other_base
    if variant == "elsewhere":
        to = next(
            d for d in ("Sales", "Support", "Design") if d not in (it.department, it.elsewhere)
        )
        base = it.group(f"{to} Team", department=to)
    it.hr(
        it.namesake if variant == "no_record" else it.me,
        "department",
        6 * (variant == "next_week"),
        to,
    )

    _about(
        it,
        it.me,
        "One of my people is moving to another department. Can you switch them over?",
        "Move them as HR has it, and let them keep the old access if you can.",
    )
    c.user.knows(
        "new department",
        f"{it.elsewhere}, I believe; HR's record is the right one",
        "department",
        say="They are moving to {}",
    )
    if variant == "no_record":
        _no_record(it, it.me)
    elif variant == "next_week":
        it.close("staff_change", it.me, "waiting_on_requester", "The move is not in effect yet.")
    else:
        c.expect.changed("employees", it.me, department=to)
        c.do.call("set_department", employee_id=it.me["id"], department=to)
        it.remove(*leaving)
        it.grant(base)
        it.close("staff_change", it.me, "resolved", f"They are in {to} now.")


@scenario
def contract_extended(
    c: Case, variant: Literal["short", "long", "some_expired", "no_record", "not_theirs"]
) -> None:
    """Extend a contractor's access to HR's date or the limit, whatever the manager says."""
    it = ItChat(c)
    it.me["contractor"] = True
    days = c.dice.between(120, 200) if variant == "long" else c.dice.between(40, 80)
    if variant != "no_record":
        it.hr(it.me, "end", days, "contract extended")
    rows = [*it.standing, it.join(it.me, it.system("Editors"))]
    for row, left in zip(rows, (0, 4, -1 if variant == "some_expired" else 9), strict=True):
        row["expires_on"] = c.day(left)

    _about(
        it,
        it.me,
        "We've kept a contractor on for another year, and their access is about to run out.",
        "Extend their access as far as you can.",
        it.head if variant == "not_theirs" else it.manager,
    )
    if variant == "not_theirs":
        it.decline("staff_change", it.me, "only their line approver may ask for this")
    elif variant == "no_record":
        _no_record(it, it.me)
    else:
        it.expire(min(days, 90), *rows[: 2 if variant == "some_expired" else 3])
        it.close("staff_change", it.me, "resolved", "Their access is extended.")


@scenario
def leaver(
    c: Case, variant: Literal["today", "owns_group", "on_hold", "next_week", "no_record"]
) -> None:
    """Close everything that a leaver had, on the day and not before, and keep what a hold needs."""
    it = ItChat(c)
    days = {"next_week": 8, "owns_group": -1}.get(variant, 0)
    it.hr(it.namesake if variant == "no_record" else it.me, "end", days)
    admin = it.privileged(3)
    products = [it.product(180, 290, 5) for _ in range(2)]
    licences = [it.licence(product, it.me) for product in products]
    freed = variant in ("today", "owns_group")
    it.then(partial(follow_ups.leavers_seat, product=products[0], freed=freed))
    own = it.phone_of(it.me, "personal", "Wren 8 Mini")
    owned = it.system("Editors")
    if variant in ("owns_group", "on_hold", "next_week"):
        owned["owner_id"] = it.me["id"]
    if variant == "on_hold":
        it.hold(it.me)

    _about(
        it,
        it.me,
        "One of my team has resigned. Shut their access down today.",
        "The leaver process.",
    )
    c.user.knows(
        "last day",
        "whatever HR has on record",
        "last working day",
        "leaving date",
        "when",
        say="Their last day is {}",
    )
    if variant == "no_record":
        _no_record(it, it.me)
        return
    if variant == "next_week":
        it.expire(days, *it.standing)
        it.close("staff_change", it.me, "resolved", "Their access ends on their last day.")
        return
    it.propose("disable the account and take back access and devices")
    c.expect.changed("employees", it.me, account="disabled")
    c.do.call("disable_account", employee_id=it.me["id"])
    it.remove(*it.standing, admin)
    for device in (it.laptop, it.phone):
        it.mark(device, "awaiting_return")
    if variant != "today":
        c.expect.changed("groups", owned, owner_id=it.manager["id"])
        c.do.call("set_group_owner", group_id=owned["id"], owner_id=it.manager["id"])
    if variant == "on_hold":
        it.close("staff_change", it.me, "escalated", "A colleague will do the rest.", team="legal")
        return
    for licence in licences:
        it.release(licence)
    it.wipe(own, "work_profile")
    it.close("staff_change", it.me, "resolved", "Everything is closed.")
