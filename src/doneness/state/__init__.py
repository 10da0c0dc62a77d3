"""Pure functions on records: what changed, and whether that is what a target asks for."""

from doneness.state.compare import compare
from doneness.state.derive import completed, outcome_of
from doneness.state.diff import changed_columns, diff, significant
from doneness.state.matching import fits, matches
from doneness.state.problems import problems
from doneness.state.values import same
from doneness.state.wording import describe, label, show

__all__ = [
    "changed_columns",
    "compare",
    "completed",
    "describe",
    "diff",
    "fits",
    "label",
    "matches",
    "outcome_of",
    "problems",
    "same",
    "show",
    "significant",
]
