"""The travel agency's part of `builtin:hard`."""

from doneness.domains import travel
from doneness.domains.kit.hard import HardDomain
from doneness.domains.travel.hard import choices, consequences, reconciliations, reviews, tools

DOMAIN = HardDomain.of(
    travel.DOMAIN,
    tools=tools,
    withheld=("list_bookings", "search_flights", "mark_receipt", "ask_supplier", "extend_credit"),
    scenarios=(reviews, reconciliations, choices, consequences),
)
