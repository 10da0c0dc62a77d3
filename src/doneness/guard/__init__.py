"""An MCP proxy that checks calls against rules, human approval and the backend's state."""

from lazy_loader import attach_stub

__getattr__, __dir__, __all__ = attach_stub(__name__, __file__)
