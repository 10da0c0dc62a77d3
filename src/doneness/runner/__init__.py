"""Playing many attempts: concurrency, retries, budgets, worker processes and Ray.

One `Coordinator` hands out orders and owns the store. Each `Worker` plays attempts in one event
loop. A `Link` joins the two, within a process, over pipes or through Ray.
"""

from doneness.runner.budget import Budget
from doneness.runner.plan import Plan
from doneness.runner.progress import Progress
from doneness.runner.session import Job, Means, carry_out

__all__ = ["Budget", "Job", "Means", "Plan", "Progress", "carry_out"]
