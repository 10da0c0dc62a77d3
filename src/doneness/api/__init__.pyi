from .request import Request as Request
from .runs import Run as Run, launch as launch, open_run as open_run, run as run
