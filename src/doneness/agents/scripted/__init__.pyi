from .careless import Careless as Careless
from .replay import Replay as Replay
from .steps import Nothing as Nothing, Reference as Reference
