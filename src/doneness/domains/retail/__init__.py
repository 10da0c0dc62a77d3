"""Larkspur Home, an online shop for household goods."""

from doneness.domains.kit import Domain, customers
from doneness.domains.retail import actions, lookups
from doneness.domains.retail.scenarios import (
    account,
    billing,
    delivery,
    faults,
    faulty_goods,
    orders,
    returns,
    sequels,
    subscriptions,
)

DOMAIN = Domain(
    name="retail",
    requesters="customers",
    categories=(
        *("order_change", "delivery", "return", "product_fault"),
        *("billing", "subscription", "account"),
    ),
    teams=("warehouse", "claims", "supervisor", "risk", "safety", "finance"),
    templates=(
        *("order_cancelled", "trace_opened", "replacement_sent", "return_instructions"),
        *("subscription_cancelled", "security_alert", "email_changed", "account_closed"),
    ),
    effects=("payments", "refunds", "vouchers", "traces", "replacements"),
    tool_modules=(customers, lookups, actions),
    scenario_modules=(
        *(orders, delivery, returns, faulty_goods),
        *(billing, subscriptions, account, sequels, faults),
    ),
)
