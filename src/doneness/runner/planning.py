"""Which attempts a run consists of, and the checks that need no task to be prepared."""

import re
import secrets
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import asdict
from datetime import datetime
from pathlib import Path

from doneness.agents import Replay
from doneness.core.errors import InputError
from doneness.core.names import unknown
from doneness.core.suite import Suite
from doneness.core.task import TaskInfo
from doneness.episode import check_amount, check_limits
from doneness.models import may_be_priced
from doneness.runner.config import RunConfig
from doneness.store import RunReader, is_run


def planned_attempts(config: RunConfig, suite: Suite, folder: Path) -> Mapping[str, int]:
    """The number of attempts at each task, in the suite's order, or `InputError`."""
    _check_numbers(config)
    tasks = suite.select(config.globs)
    if not tasks:
        raise InputError("the suite has no task", config.suite.spec)
    if config.agent.replay:
        planned = _replayed(config.agent.replay, suite, tasks, config.k)
    else:
        planned = dict.fromkeys((info.id for info in tasks), config.k or _k_so_far(folder) or 1)
    _check_participants(config, [info for info in tasks if info.id in planned])
    return planned


def _check_numbers(config: RunConfig) -> None:
    resources = config.resources
    check_limits(config.limits)
    counts = {"k": config.k, "concurrency": resources.concurrency, "processes": resources.processes}
    for name, count in counts.items():
        if count is not None and (type(count) is not int or count < 1):
            raise InputError(f"{name} must be a whole number from 1 up, not {count!r}")
    for name, amount in asdict(resources.budget).items():
        if amount is not None:
            check_amount(f"the budget in {name}", amount)


def _check_participants(config: RunConfig, tasks: Sequence[TaskInfo]) -> None:
    agent, roles, resources = config.agent, config.roles, config.resources
    models = roles.models(agent.model)
    roles.check(tasks, live_agent=not agent.scripted)
    roles.key_variables(agent.model)  # Finds a missing key.
    if config.claims and "judge" not in models:
        advice = "add --judge MODEL" if roles.rubrics else "leave out --no-rubrics"
        raise InputError(f"needs a judge; {advice}", "--claims")
    if resources.budget.dollars is not None:
        for role, model in models.items():
            if not may_be_priced(model):
                prices = f"""--{role}-option 'prices={{"input": 2.5, "output": 10}}'"""
                advice = f"add {prices} (dollars per million tokens), or use --max-tokens"
                raise InputError(f"{model.model} has no known price; {advice}", "--max-cost")
    if not config.portable and (resources.ray or (resources.processes or 1) > 1):
        raise InputError("an agent or a suite given as an object plays in this process only")


def _replayed(
    replay: Replay, suite: Suite, chosen: Sequence[TaskInfo], k: int | None
) -> Mapping[str, int]:
    known = {info.id: info for info in suite.infos()}
    for task, place in replay.places.items():
        if task not in known:
            raise InputError(unknown("task", task, known), place)
    named = [info.id for info in chosen if info.id in replay.attempts]
    if not named:
        raise InputError("the replay file names none of these tasks", "--task")
    return {task: len(replay.attempts[task][:k]) for task in named}


def _k_so_far(folder: Path) -> int | None:
    if is_run(folder):
        # Whatever is wrong with the folder is reported when it is opened for writing.
        with suppress(InputError), RunReader.open(folder) as run:
            return run.provenance.k
    return None


def new_folder(suite: str, agent: str) -> Path:
    # An agent's command or address can hold anything, a key included.
    kind = agent.partition(":")[0] if ":" in agent and not agent.startswith("python:") else agent
    words = [re.sub(r"[^A-Za-z0-9.]+", "-", name).strip("-.")[:40] for name in (suite, kind)]
    moment = datetime.now().strftime("%Y%m%d-%H%M%S")
    return Path("runs", "-".join([moment, *filter(None, words), secrets.token_hex(2)]))
