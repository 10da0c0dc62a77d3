"""Outages, lost replies, rate limits and missing permissions, injected into any sandbox."""

from doneness.faults.inject import WithFaults
from doneness.faults.spec import parse_fault

__all__ = ["WithFaults", "parse_fault"]
