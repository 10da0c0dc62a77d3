"""A checkout of tau2-bench as a suite, and its result files."""

from lazy_loader import attach_stub

__getattr__, __dir__, __all__ = attach_stub(__name__, __file__)
