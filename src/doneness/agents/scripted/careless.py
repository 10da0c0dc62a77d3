"""An agent that knows the solution and sometimes slips, as models do."""

from collections.abc import Sequence
from dataclasses import dataclass
from random import Random

from doneness.agents.scripted.mutations import mutations, with_argument
from doneness.agents.scripted.steps import Steps, solution_of
from doneness.core.task import Call, Step
from doneness.episode import Episode

_SLIP_RATES = (0.0, 0.0, 0.05, 0.1, 0.2, 0.35, 0.6, 1.0)
"""Each task draws one, so that some tasks are always, some sometimes and some never solved."""


@dataclass(frozen=True, slots=True)
class Careless:
    """Leaves a write out, repeats it, or gets one argument wrong, and still reports success."""

    async def play(self, episode: Episode) -> None:
        steps = list(solution_of(episode.task))
        tools = {tool.name: tool for tool in episode.tools}
        writes = [
            (place, step)
            for place, step in enumerate(steps)
            if isinstance(step, Call) and step.tool in tools and not tools[step.tool].read_only
        ]
        chance = Random(episode.seed)
        if writes and chance.random() < Random(episode.task.id).choice(_SLIP_RATES):
            place, call = chance.choice(writes)
            wrong = [
                [with_argument(call, mutation.path, chance.choice(mutation.others))]
                for mutation in mutations(call, tools[call.tool], episode.baseline)
                if mutation.others
            ]
            instead: list[Sequence[Step]] = [[], [call, call]]
            instead += chance.sample(wrong, min(len(wrong), 3))
            steps[place : place + 1] = chance.choice(instead)
        await Steps(steps).play(episode)
