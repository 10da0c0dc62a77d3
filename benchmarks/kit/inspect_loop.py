"""The same attempts under Inspect AI, run by an interpreter that has it.

Inspect has the model client, the tool loop and the log. The tools, the scripted user and the
grading are ours, so that the work is the same.
"""

import json
import sys
import tempfile
from pathlib import Path
from typing import Any

import inspect_ai
from inspect_ai.dataset import Sample
from inspect_ai.model import ChatMessageSystem, ChatMessageUser, get_model
from inspect_ai.scorer import Score, accuracy, scorer
from inspect_ai.solver import solver
from inspect_ai.tool import ToolDef, ToolParams

source, file, k = sys.argv[1:]
sys.path.append(source)

from doneness.episode import Episode  # noqa: E402
from doneness.suites.registry import load_suite  # noqa: E402

WORK = json.loads(Path(file).read_text())
SUITE = load_suite(WORK["suite"])
EPISODES = {}
PARAMETERS = {}


def as_tool(episode, spec):
    async def execute(**kwargs: Any) -> str:
        return (await episode.call(spec.name, kwargs)).text

    if spec.name not in PARAMETERS:
        PARAMETERS[spec.name] = ToolParams.model_validate(spec.input_schema)
        for name, parameter in PARAMETERS[spec.name].properties.items():
            parameter.description = parameter.description or name  # Inspect insists on one.
    return ToolDef(execute, spec.name, spec.description, PARAMETERS[spec.name]).as_tool()


@solver
def converse():
    async def solve(state, generate):
        episode = EPISODES[state.uuid] = await Episode.start(await SUITE.task(state.sample_id))
        state.messages = [ChatMessageSystem(content=text) for text in episode.instructions]
        state.tools = [as_tool(episode, spec) for spec in episode.tools]
        heard = episode.transcript[-1]
        while not episode.done:
            state.messages.append(ChatMessageUser(content=heard.text))
            state = await generate(state)
            heard = await episode.say(state.output.completion)
        return state

    return solve


@scorer(metrics=[accuracy()])
def records():
    async def score(state, target):
        attempt = await EPISODES.pop(state.uuid).finish()
        return Score(value=float(attempt.verdict.status == "pass"))

    return score


samples = [Sample(id=one["task"], input=one["task"]) for one in WORK["conversations"]]
model = get_model(
    f"openai/{WORK['model']}", base_url=WORK["url"], api_key="unused", responses_api=False
)
with tempfile.TemporaryDirectory() as logs:
    (log,) = inspect_ai.eval(
        inspect_ai.Task(samples, solver=converse(), scorer=records(), epochs=int(k)),
        model,
        max_connections=WORK["concurrency"],
        display="none",
        log_dir=logs,
    )
if log.status != "success" or log.results.scores[0].metrics["accuracy"].value != 1:
    raise SystemExit(f"not every attempt passed: {log.error or log.results}")
