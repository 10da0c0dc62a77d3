"""Pure functions that read text as a person sees it: words, numbers, dates and payments."""

from lazy_loader import attach_stub

__getattr__, __dir__, __all__ = attach_stub(__name__, __file__)
