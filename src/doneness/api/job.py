"""From a request to a job, refusing whatever can be seen to be wrong."""

import re
import secrets
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import asdict
from datetime import datetime
from pathlib import Path

from doneness.agents import Replay, agent_spec
from doneness.api.lineup import Lineup
from doneness.api.request import Request
from doneness.core.errors import InputError
from doneness.core.messages import Json
from doneness.core.names import unknown
from doneness.core.suite import Suite
from doneness.core.task import TaskInfo
from doneness.episode import check_amount, check_limits
from doneness.faults import parse_fault
from doneness.models import ModelSettings, may_be_priced
from doneness.runner import Budget, Job, Plan
from doneness.store import Party, Provenance, RunReader, is_run, run_settings
from doneness.suites import SuiteSource


def job_for(request: Request, suite: Suite) -> Job:
    agent = agent_spec(request.agent, request.roles)
    lineup = Lineup(agent, request.roles, request.claims, request.layers)
    faults = tuple(map(parse_fault, request.faults))
    _check_numbers(request)
    tasks = suite.select(request.globs)
    if not tasks:
        raise InputError("the suite has no task", request.suite)
    folder = request.out or _new_folder(suite.name, agent.name)
    if agent.replay:
        planned = _replayed(agent.replay, suite, tasks, request.k)
        tasks = [info for info in tasks if info.id in planned]
    else:
        k = request.k or _k_so_far(folder) or 1
        planned = {info.id: k for info in tasks}
    _check_lineup(request, lineup, tasks)

    source = SuiteSource.of(request.suite, request.options)
    provenance = Provenance(
        source.spec,
        suite.name,
        Party(agent.name, agent.settings, agent.scripted),
        _party(request.roles.user) or Party("scripted", scripted=True),
        _party(lineup.models.get("judge")),
        max(planned.values()),
        request.seed,
        asdict(request.options),
        suite.provenance(),
        _settings(request),
        suite.restriction,
    )
    plan = Plan(source, lineup, request.seed, faults, request.limits)
    return Job(plan, provenance, tasks, planned, folder, agent.portable)


def _party(model: ModelSettings | None) -> Party | None:
    return Party(model.model, model.provenance()) if model else None


def _settings(request: Request) -> dict[str, Json]:
    settings = run_settings(
        rubrics=request.roles.rubrics,
        user_may_leave=request.roles.user_may_leave,
        claims=request.claims,
        faults=request.faults,
        limits=request.limits,
    )
    for layer in request.layers:
        settings |= layer.settings
    return settings


def _check_numbers(request: Request) -> None:
    resources = request.resources
    check_limits(request.limits)
    counts = {
        "k": request.k,
        "concurrency": resources.concurrency,
        "processes": resources.processes,
    }
    for name, count in counts.items():
        if count is not None and (type(count) is not int or count < 1):
            raise InputError(f"{name} must be a whole number from 1 up, not {count!r}")
    for name, amount in asdict(resources.budget).items():
        if amount is not None:
            check_amount(f"the budget in {name}", amount)


def _check_lineup(request: Request, lineup: Lineup, tasks: Sequence[TaskInfo]) -> None:
    agent, resources = lineup.agent, request.resources
    request.roles.check(tasks, live_agent=not agent.scripted)
    request.roles.key_variables(agent.name if agent.is_model else None)  # Finds a missing key.
    if request.claims and "judge" not in lineup.models:
        advice = "add --judge MODEL" if request.roles.rubrics else "leave out --no-rubrics"
        raise InputError(f"needs a judge; {advice}", "--claims")
    if resources.budget != Budget() and not lineup.models and not agent.scripted:
        raise InputError("no budget can be kept, as this agent calls its model out of our sight")
    if resources.budget.dollars is not None:
        for role, model in lineup.models.items():
            if not may_be_priced(model):
                prices = f"""--{role}-option 'prices={{"input": 2.5, "output": 10}}'"""
                advice = f"add {prices} (dollars per million tokens), or use --max-tokens"
                raise InputError(f"{model.model} has no known price; {advice}", "--max-cost")
    if not agent.portable and (resources.ray or (resources.processes or 1) > 1):
        raise InputError("an agent given as an object plays in this process only")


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


def _new_folder(suite: str, agent: str) -> Path:
    # An agent's command or address can hold anything, a key included.
    kind = agent.partition(":")[0] if ":" in agent and not agent.startswith("python:") else agent
    words = [re.sub(r"[^A-Za-z0-9.]+", "-", name).strip("-.")[:40] for name in (suite, kind)]
    moment = datetime.now().strftime("%Y%m%d-%H%M%S")
    return Path("runs", "-".join([moment, *filter(None, words), secrets.token_hex(2)]))
