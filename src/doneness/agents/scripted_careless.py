"""An agent that knows the solution and sometimes slips, as models do."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from random import Random

from doneness.agents.scripted import Steps, solution_of
from doneness.core.messages import Json, ToolSpec
from doneness.core.records import Baseline
from doneness.core.task import Call, Step
from doneness.episode import Episode
from doneness.state.values import as_number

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
            wrong = [[other] for other in near_misses(call, tools[call.tool], episode.baseline)]
            slips: list[Sequence[Step]] = [[], [call, call]]
            slips += chance.sample(wrong, min(len(wrong), 3))
            steps[place : place + 1] = chance.choice(slips)
        await Steps(steps).play(episode)


def near_misses(call: Call, tool: ToolSpec, baseline: Baseline) -> Iterator[Call]:
    """The call with one argument changed to another choice, amount or record."""
    properties = tool.input_schema.get("properties", {})
    for name, value in call.arguments.items():
        for other in _others(value, properties.get(name, {}), baseline):
            yield replace(call, arguments={**call.arguments, name: other})


def _others(value: Json, schema: Json, baseline: Baseline) -> list[Json]:
    if isinstance(value, bool):
        return [not value]
    if not isinstance(value, str | int | float) or not isinstance(schema, dict):
        return []
    choices = [c for part in schema.get("anyOf", [schema]) for c in part.get("enum", ())]
    if choices:
        return [choice for choice in choices if choice != value][:2]
    for name, table in baseline.schema.items():
        if len(table.key) == 1:
            keys = [row.get(table.key[0]) for row in baseline.records.get(name, ())]
            if value in keys and len(keys) > 1:
                return [keys[keys.index(value) - 1]]
    number = as_number(value)
    if number is None:
        return []
    return [str(number + 10) if isinstance(value, str) else value + 10]
