"""The shop's part of `builtin:hard`."""

from doneness.domains import retail
from doneness.domains.kit.hard import HardDomain
from doneness.domains.retail.hard import choices, consequences, reconciliations, reviews, tools

DOMAIN = HardDomain.of(
    retail.DOMAIN,
    tools=tools,
    withheld=("list_orders", "list_refunds"),
    scenarios=(reviews, reconciliations, choices, consequences),
)
