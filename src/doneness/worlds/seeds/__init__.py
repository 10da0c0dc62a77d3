"""Seed rows from CSV files and tasks, converted to the types of their columns."""

from lazy_loader import attach_stub

__getattr__, __dir__, __all__ = attach_stub(__name__, __file__)
