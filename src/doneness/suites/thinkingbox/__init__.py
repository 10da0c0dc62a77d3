"""Datasets in the ThinkingBox format, the public benchmark among them, as suites."""

from lazy_loader import attach_stub

__getattr__, __dir__, __all__ = attach_stub(__name__, __file__)
