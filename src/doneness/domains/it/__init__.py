"""Halden Works, a company with an internal IT service desk."""

from doneness.domains.it import actions, lookups
from doneness.domains.it.scenarios import (
    access,
    accounts,
    faults,
    hardware,
    services,
    software,
    staff,
)
from doneness.domains.kit import Domain

DOMAIN = Domain(
    name="it",
    requesters="employees",
    categories=(
        *("account", "access", "software", "hardware", "staff_change", "mail", "files", "outage"),
    ),
    teams=("security", "procurement", "hr", "legal", "infrastructure"),
    templates=(
        *("security_alert", "phishing_guide", "name_changed", "access_granted"),
        *("course_invitation", "licence_reclaimed", "return_device", "welcome"),
    ),
    effects=("account_events", "device_commands", "charges", "restores"),
    tool_modules=(lookups, actions),
    scenario_modules=(accounts, access, software, hardware, staff, services, faults),
)
