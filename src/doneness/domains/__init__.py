"""The built-in benchmark: five domains whose tasks are generated from a seed."""

from doneness.domains.suite import NAMES, SPLITS, BuiltinSuite, Split, load

__all__ = ["NAMES", "SPLITS", "BuiltinSuite", "Split", "load"]
