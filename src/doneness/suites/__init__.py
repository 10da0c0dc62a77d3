"""Suite formats, and the registry that picks one for the SUITE on a command line."""

from lazy_loader import attach_stub

__getattr__, __dir__, __all__ = attach_stub(__name__, __file__)
