"""Stores: where a world keeps records, and how they are copied and read for each attempt."""

from lazy_loader import attach_stub

__getattr__, __dir__, __all__ = attach_stub(__name__, __file__)
