"""Playing many attempts: concurrency, retries, budgets, worker processes and Ray.

One `Coordinator` sends commands and owns the store. Each worker plays attempts in one event loop.
A `Link` joins the two, within a process, over pipes or through Ray.
"""

from lazy_loader import attach_stub

__getattr__, __dir__, __all__ = attach_stub(__name__, __file__)
