"""Building blocks of `builtin:hard`, whose policy is drawn from a seed and lies behind a search."""

from doneness.domains.kit.hard.case import HardCase, Lever
from doneness.domains.kit.hard.chat import HardChat, day_of
from doneness.domains.kit.hard.domain import HardDomain
from doneness.domains.kit.hard.paging import PageNumber, page_of
from doneness.domains.kit.hard.rules import Facts

__all__ = [
    "Facts",
    "HardCase",
    "HardChat",
    "HardDomain",
    "Lever",
    "PageNumber",
    "day_of",
    "page_of",
]
