"""Reports on runs: metrics, failure causes, CI gates, HTML pages and comparisons."""

from lazy_loader import attach_stub

__getattr__, __dir__, __all__ = attach_stub(__name__, __file__)
