from .environment import Environment as Environment
from .rollout import Rollout as Rollout, StepResult as StepResult
from .server import TOKEN as TOKEN, check_exposure as check_exposure, serving as serving
from .sessions import ServerLimits as ServerLimits
