"""Writing suites and tasks: the example, a starting suite, and recorded tasks."""

from lazy_loader import attach_stub

__getattr__, __dir__, __all__ = attach_stub(__name__, __file__)
