"""MySQL and MariaDB as the engine of a world's database."""

from lazy_loader import attach_stub

__getattr__, __dir__, __all__ = attach_stub(__name__, __file__)
