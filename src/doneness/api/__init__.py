"""Starting and reading runs, for the command line, the pytest plugin and the public API."""

from lazy_loader import attach_stub

__getattr__, __dir__, __all__ = attach_stub(__name__, __file__)
