"""The built-in benchmark: five domains, drawn from a seed."""

from doneness.domains.suite import NAMES, SPLITS, BuiltinSuite, Split, load

__all__ = ["NAMES", "SPLITS", "BuiltinSuite", "Split", "load"]
