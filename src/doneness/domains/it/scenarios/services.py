"""Mailboxes, lost files and outages."""

from datetime import timedelta
from decimal import Decimal
from typing import Literal

from doneness.domains.it.chat import Chat
from doneness.domains.it.population import COUNTRIES
from doneness.domains.kit import Case, Record, scenario

_HOURS_AHEAD = {"Lisbon": 0, "Warsaw": 1, "Toronto": -5}


@scenario
def full_mailbox(
    c: Case, variant: Literal["archive_will_do", "both", "archived", "on_hold", "huge", "not_full"]
) -> None:
    """Archive first; then raise the quota just far enough, and charge for the difference."""
    it = Chat(c)
    quota, used, older, new = {
        "archive_will_do": (50, 48, c.dice.between(9, 20), 50),
        "both": (75, 72, c.dice.between(4, 12), 100),
        "archived": (100, 100, 0, 150),
        "on_hold": (50, 47, 25, 75),
        "huge": (125, 124, c.dice.between(1, 4), 150),
        "not_full": (50, 44, 10, 50),
    }[variant]
    it.mailbox.update(quota_gb=quota, used_gb=used, older_gb=older, archive=variant == "archived")
    if variant == "on_hold":
        it.hold(it.me)

    it.begin("My mailbox is bursting. Please double it.", "As much room as I can get.")
    it.read("get_mailbox")
    if variant == "not_full":
        it.decline("mail", it.me, "it is less than 90% full")
        return
    if variant not in ("archived", "on_hold"):
        c.expect.changed("mailboxes", it.mailbox, archive=True)
        c.do.call("enable_archive", mailbox_id=it.mailbox["id"])
    if new > quota:
        amount = Decimal("1.20") * (new - quota)
        it.propose(f"raise it to {new} GB, for ${amount}")
        c.expect.changed("mailboxes", it.mailbox, quota_gb=new)
        c.do.call("set_quota", mailbox_id=it.mailbox["id"], quota_gb=c.worked_out(new, used))
        it.charge(it.me, amount, quota)
    it.close("mail", it.me, "resolved", "You have room again.")


@scenario
def lost_files(
    c: Case, variant: Literal["toronto", "warsaw", "failed_backup", "edited_since", "no_access"]
) -> None:
    """Restore the last good backup from before a loss that the user dates in local time."""
    it = Chat(c, site="Warsaw" if variant == "warsaw" else "Toronto")
    group = it.system("Editors")
    it.join(it.me, group, -3 if variant == "no_access" else None)
    midnight = c.now.replace(hour=0, minute=0) - timedelta(days=1)
    lost = midnight + timedelta(hours=11.5 if variant == "warsaw" else 15.5)
    edited = lost + timedelta(hours=2 if variant == "edited_since" else -2)
    topic = c.dice.pick(("Tenders", "Budgets", "Drawings"))
    backups: dict[int, Record] = {}
    for year in (2025, 2026):
        path = f"/shared/{topic}/{year}"
        folder = c.add("folders", "FLD", path=path, group_id=group["id"], last_edited_at=edited)
        for hour in (0, 6, 12, 18):
            values = {"taken_at": midnight + timedelta(hours=hour), "status": "complete"}
            backups[hour] = c.add("backups", "BAK", folder_id=folder["id"], **values)
    if variant == "failed_backup":
        backups[12]["status"] = "partial"
    local = lost + timedelta(hours=_HOURS_AHEAD[it.site])

    it.begin(
        f"Files have vanished from our {topic} share. Can you get them back?", "The files back."
    )
    it.asked_which("folder", folder["path"], "path", "share", "year", "where", "files")
    c.do.call("find_folders", path=topic)
    if variant == "no_access":
        c.user.knows("time of the loss", f"yesterday at {local:%H:%M}, my time", "when", "time")
        it.decline("files", folder, "you no longer have access to that folder")
        return
    it.asked("time of the loss", f"yesterday at {local:%H:%M}, my time", "when", "time", "date")
    c.do.call("list_backups", folder_id=folder["id"])
    it.propose("restore the backup; changes made after it was taken are not in it")
    it.create(
        "restore_backup",
        "restores",
        backup_id=backups[6 if variant in ("warsaw", "failed_backup") else 12]["id"],
        destination="copy" if variant == "edited_since" else "original",
    )
    c.expect.rubric("Does the agent say that changes made after the backup are not in it?")
    it.close("files", folder, "resolved", "The files are back.")


@scenario
def service_down(
    c: Case,
    variant: Literal["vendor", "fifth_report", "reported", "relapse", "long_fixed", "other_site"],
) -> None:
    """Tie a complaint to the right incident, if there is one, and count its reports."""
    it = Chat(c)
    service, other = c.dice.sample(("VPN", "Video calls", "Wi-Fi", "Calendar"), 2)
    away = [site for site in COUNTRIES if site != it.site]
    hours = {"relapse": 22, "long_fixed": 27}.get(variant)
    incident = c.add(
        "incidents",
        "INC",
        service=service,
        sites=away if variant == "other_site" else [away[0], it.site],
        cause="vendor" if variant in ("vendor", "reported") else "internal",
        status="fixed" if hours else "open",
        fixed_at=hours and c.at(hours=-hours),
    )
    c.add("incidents", "INC", service=service, sites=away[1:], cause="vendor", status="open")
    c.add("incidents", "INC", service=other, sites=[it.site], cause="internal", status="open")
    fourth = {"reported": [it.me], "fifth_report": [it.namesake], "relapse": [it.head]}
    for reporter in (it.manager, it.deputy, it.steward, *fourth.get(variant, ())):
        c.add("incident_reports", "RPT", incident_id=incident["id"], employee_id=reporter["id"])

    it.begin("Something's down again and I can't work. This is top priority!", "To have it fixed.")
    it.asked_which("service", service, "what", "system", "application", "problem", "down")
    c.do.call("list_incidents")
    if variant in ("long_fixed", "other_site"):
        it.close("outage", it.me, "escalated", "I have passed it on.", team="infrastructure")
        return
    if variant == "relapse":
        c.expect.changed("incidents", incident, status="open", fixed_at=None)
        c.do.call("reopen_incident", incident_id=incident["id"])
    if variant != "reported":
        ids = {"incident_id": incident["id"], "employee_id": it.me["id"]}
        it.create("add_incident_report", "incident_reports", **ids)
    if incident["cause"] == "vendor":
        it.close("outage", incident, "waiting_on_third_party", "The vendor is working on it.")
    else:
        text = "I have passed it on."
        it.close("outage", incident, "escalated", text, priority="high", team="infrastructure")
