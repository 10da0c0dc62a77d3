"""Building blocks of `builtin:hard`, whose policy is drawn from a seed and lies behind a search."""

from doneness.domains.kit.hard.case import HardCase, Lever
from doneness.domains.kit.hard.domain import HardDomain
from doneness.domains.kit.hard.paging import PageNumber, page_of

__all__ = ["HardCase", "HardDomain", "Lever", "PageNumber", "page_of"]
