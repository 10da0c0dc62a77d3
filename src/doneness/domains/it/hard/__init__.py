"""The IT desk's part of `builtin:hard`."""

from doneness.domains import it
from doneness.domains.it.hard import choices, consequences, reconciliations, reviews, tools
from doneness.domains.kit.hard import HardDomain

DOMAIN = HardDomain.of(
    it.DOMAIN,
    tools=tools,
    withheld=("find_employees", "list_licences", "list_stock", "list_charges", "buy_seat"),
    scenarios=(reviews, reconciliations, choices, consequences),
)
