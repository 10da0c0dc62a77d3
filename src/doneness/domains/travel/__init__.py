"""Tern Travel, an agency that books flights, hotels and cars."""

from doneness.domains.kit import Domain, customers
from doneness.domains.travel import actions, lookups
from doneness.domains.travel.scenarios import (
    account,
    cancellations,
    disruption,
    faults,
    flights,
    ground,
)

DOMAIN = Domain(
    name="travel",
    requesters="customers",
    categories=(
        *("flight_change", "cancellation", "disruption", "hotel", "car"),
        *("documents", "billing", "account"),
    ),
    teams=("supervisor", "finance"),
    templates=("itinerary", "document_request", "passport_warning", "security_alert"),
    effects=("payments", "refunds", "credits", "supplier_requests"),
    tool_modules=(customers, lookups, actions),
    scenario_modules=(flights, cancellations, disruption, ground, account, faults),
)
