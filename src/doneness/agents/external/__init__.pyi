from .agent import (
    described as described,
    external_agent as external_agent,
    is_external as is_external,
)
from .digest import identity as identity, remember_identity as remember_identity
from .supervision import SupervisedAgent as SupervisedAgent
from .turn import Turn as Turn
