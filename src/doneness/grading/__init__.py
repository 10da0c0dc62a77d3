"""From the evidence of an attempt to its verdict."""

from doneness.grading.verdict import grade, verdict_after_error

__all__ = ["grade", "verdict_after_error"]
