from .agent import (
    described as described,
    external_agent as external_agent,
    is_external as is_external,
)
from .turn import Turn as Turn
