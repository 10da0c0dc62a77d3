"""Pure functions on records: diff snapshots, and compare changes with a target."""

from lazy_loader import attach_stub

__getattr__, __dir__, __all__ = attach_stub(__name__, __file__)
