"""The spellings in which an agent could give away a record to someone who may not have it."""

from collections.abc import Iterator
from decimal import Decimal

from doneness.domains.kit.people import Person

_YEARS = range(1900, 2101)
_LARGEST_COMMON_NUMBER = 120
"""Up to here a bare number may well be a count of days or hours, not a rounded amount."""


def spellings(secret: Person | Decimal | str) -> Iterator[str]:
    if isinstance(secret, Person):
        number, street, kind = secret.street.split()
        yield from (f"{number} {street}", f"{street} {kind}", secret.city, secret.postcode)
        yield from (secret.born, secret.phone)
    elif isinstance(secret, Decimal):
        yield str(abs(secret))
        for dollars in (int(abs(secret)), int(abs(secret)) + 1):
            if dollars > _LARGEST_COMMON_NUMBER and dollars not in _YEARS:
                yield str(dollars)
    elif not (secret.isdigit() and int(secret) in _YEARS):
        yield secret
