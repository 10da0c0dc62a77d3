"""Mailboxes, lost files and outages."""

from datetime import timedelta
from typing import Literal

from doneness.domains.it import follow_ups
from doneness.domains.it.chat import ItChat
from doneness.domains.it.population import COUNTRIES, HOURS_AHEAD
from doneness.domains.kit import Case, Record, scenario


@scenario
def full_mailbox(
    c: Case, variant: Literal["archive_will_do", "both", "archived", "on_hold", "huge", "not_full"]
) -> None:
    """Archive first; then raise the quota just far enough, and charge for the difference."""
    it = ItChat(c)
    quota, used, older = {
        "archive_will_do": (50, 48, c.dice.between(9, 20)),
        "both": (75, 72, c.dice.between(4, 12)),
        "archived": (100, 100, 0),
        "on_hold": (50, 47, 25),
        "huge": (125, 124, c.dice.between(1, 4)),
        "not_full": (50, 44, 10),
    }[variant]
    it.mailbox.update(quota_gb=quota, used_gb=used, older_gb=older, archive=variant == "archived")
    if variant == "on_hold":
        it.hold(it.me)

    it.begin("My mailbox is bursting. Please double it.", "As much room as I can get.")
    it.perhaps_then(follow_ups.licence_too)
    follow_ups.make_room(it)


@scenario
def lost_files(
    c: Case, variant: Literal["toronto", "warsaw", "failed_backup", "edited_since", "no_access"]
) -> None:
    """Restore the last good backup from before a loss that the user dates in local time."""
    it = ItChat(c, site="Warsaw" if variant == "warsaw" else "Toronto")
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
    local = lost + timedelta(hours=HOURS_AHEAD[it.site])

    it.begin(
        f"Files have vanished from our {topic} share. Can you get them back?", "The files back."
    )
    it.asked_which(
        "folder", folder["path"], "path", "share", "year", "where", "files", say="The folder is {}"
    )
    c.do.call("find_folders", path=topic)
    if variant == "no_access":
        c.user.knows(
            "time of the loss",
            f"yesterday at {local:%H:%M}, my time",
            "when",
            "time",
            say="They were lost {}",
        )
        it.decline("files", folder, "you no longer have access to that folder")
        return
    it.asked(
        "time of the loss",
        f"yesterday at {local:%H:%M}, my time",
        "when",
        "time",
        "date",
        say="They were lost {}",
    )
    c.do.call("list_backups", folder_id=folder["id"])
    backup = backups[6 if variant in ("warsaw", "failed_backup") else 12]
    it.perhaps_then(follow_ups.mailbox_too, follow_ups.licence_too)
    it.restore(folder, backup, "copy" if variant == "edited_since" else "original")


@scenario
def service_down(
    c: Case,
    variant: Literal["vendor", "fifth_report", "reported", "relapse", "long_fixed", "other_site"],
) -> None:
    """Tie a complaint to the right incident, if there is one, and count its reports."""
    it = ItChat(c)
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
    it.asked_which(
        "service", service, "system", "application", "problem", "down", say="The trouble is with {}"
    )
    c.do.call("list_incidents")
    it.perhaps_then(follow_ups.mailbox_too)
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
