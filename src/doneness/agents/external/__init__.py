"""A team's own agent: a Python callable, a command or an HTTP endpoint."""

from lazy_loader import attach_stub

__getattr__, __dir__, __all__ = attach_stub(__name__, __file__)
