from .external.recording import (
    current_database as current_database,
    current_store as current_store,
    recorded as recorded,
)
from .external.turn import Turn as Turn
from .participants import open_participants as open_participants
from .scripted.careless import Careless as Careless
from .scripted.mutations import (
    Mutation as Mutation,
    Path as Path,
    choices_of as choices_of,
    leaves as leaves,
    mutations as mutations,
    with_argument as with_argument,
)
from .scripted.replay import Replay as Replay
from .scripted.steps import (
    Nothing as Nothing,
    Reference as Reference,
    Steps as Steps,
    solution_of as solution_of,
)
from .spec import AgentSpec as AgentSpec, agent_spec as agent_spec
