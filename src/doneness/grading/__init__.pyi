from .idle import passes_idle as passes_idle
from .judge import ModelJudge as ModelJudge
from .order import call_fits as call_fits
from .verdict import grade as grade, verdict_after_error as verdict_after_error
