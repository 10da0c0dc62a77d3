"""Auditing tasks: does each pass what is right, and fail what is wrong?"""

from lazy_loader import attach_stub

__getattr__, __dir__, __all__ = attach_stub(__name__, __file__)
