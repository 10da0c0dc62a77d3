"""The bank's part of `builtin:hard`."""

from doneness.domains import bank
from doneness.domains.bank.hard import choices, consequences, reviews, tools
from doneness.domains.kit.hard import HardDomain

DOMAIN = HardDomain.of(
    bank.DOMAIN,
    tools=tools,
    withheld=("get_statement", "end_premium"),
    scenarios=(reviews, choices, consequences),
)
