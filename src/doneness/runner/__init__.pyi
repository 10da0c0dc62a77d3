from .budget import Budget as Budget
from .open_ended import OpenEndedRun as OpenEndedRun, provenance_of as provenance_of
from .plan import Plan as Plan
from .progress import Progress as Progress
from .session import Job as Job, Resources as Resources, carry_out as carry_out
