"""Quillon, an app-only bank."""

from doneness.domains.bank import actions, lookups
from doneness.domains.bank.scenarios import cards, disputes, faults, fees, payments, profile
from doneness.domains.kit import Domain

DOMAIN = Domain(
    name="bank",
    requesters="customers",
    categories=("card", "dispute", "payment", "scam", "fees", "savings", "profile"),
    teams=("fraud", "disputes", "compliance", "money_support"),
    templates=(
        *("security_alert", "card_ordered", "dispute_opened", "payee_added", "scam_advice"),
        *("plan_changed", "overdraft_changed", "address_changed", "account_closed"),
    ),
    effects=("transfers", "moves", "credits", "fees", "disputes", "recalls", "card_orders"),
    tool_modules=(lookups, actions),
    scenario_modules=(cards, disputes, payments, fees, profile, faults),
)
