"""Test whether an AI agent really did the job, by reading the backend."""

from lazy_loader import attach_stub

__getattr__, __dir__, __all__ = attach_stub(__name__, __file__)
