from .budget import Budget as Budget
from .config import Resources as Resources, RunConfig as RunConfig
from .execution import CONCURRENCY as CONCURRENCY, execute as execute
from .open_ended import OpenEndedRun as OpenEndedRun
from .progress import Progress as Progress
from .provenance import provenance_of as provenance_of
from .stop_rule import Slot as Slot, StopRule as StopRule, shuffled as shuffled
