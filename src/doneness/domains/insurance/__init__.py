"""Thornfield Motor, a car insurer."""

from doneness.domains.insurance import actions, lookups
from doneness.domains.insurance.scenarios import (
    changes,
    drivers,
    endings,
    faults,
    incidents,
    payouts,
    repairs,
    sequels,
)
from doneness.domains.kit import Domain

DOMAIN = Domain(
    name="insurance",
    requesters="customers",
    categories=(
        *("policy_change", "extras", "cancellation", "new_claim"),
        *("claim", "renewal", "account"),
    ),
    teams=("underwriting", "injury", "investigations", "claims_manager"),
    templates=(
        *("security_alert", "new_schedule", "cancellation_notice", "claim_opened"),
        *("repair_booked", "hire_booked", "claim_settled", "new_valuation", "claim_withdrawn"),
        *("renewal_confirmed", "renewal_stopped"),
    ),
    effects=("payments", "refunds", "payouts", "hire_cars"),
    tool_modules=(lookups, actions),
    scenario_modules=(changes, drivers, incidents, repairs, payouts, endings, sequels, faults),
)
