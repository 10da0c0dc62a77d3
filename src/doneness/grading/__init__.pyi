from .idle import passes_idle as passes_idle
from .judge import ModelJudge as ModelJudge
from .order import call_fits as call_fits
from .reward import LOWEST_SCORE as LOWEST_SCORE, reward_of as reward_of
from .verdict import grade as grade, verdict_after_error as verdict_after_error
