"""Reads the result files that `tau2 run` writes."""

import json
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Literal

from pydantic import BaseModel, ValidationError

from doneness.core.attempt import Attempt, Reason, Verdict
from doneness.core.errors import InputError
from doneness.core.messages import Json, Message, ToolCall
from doneness.core.task import TaskInfo
from doneness.core.usage import Usage
from doneness.suites.tau2 import parts
from doneness.suites.tau2.checkout import first_problem

ENDINGS = {
    "user_stop": "goodbye",
    "agent_stop": "stopped",
    "timeout": "time_limit",
    "agent_error": "agent_crash",
    "context_window_exceeded": "context_overflow",
    "infrastructure_error": "error",
}
"""Ours for theirs. The others keep their names."""
_TOLERANCE = 1e-6


class _Call(BaseModel):
    id: str = ""
    name: str
    arguments: dict[str, Json]


class _Message(BaseModel):
    role: Literal["system", "user", "assistant", "tool"]
    content: str | None = None
    tool_calls: list[_Call] | None = None
    id: str | None = None
    requestor: str = "assistant"
    error: bool = False
    usage: dict[str, Json] | None = None


class _Reward(BaseModel):
    reward: float
    reward_breakdown: dict[str, float] | None = None
    env_assertions: list[dict[str, Json]] | None = None
    action_checks: list[dict[str, Json]] | None = None
    communicate_checks: list[dict[str, Json]] | None = None
    nl_assertions: list[dict[str, Json]] | None = None


class _Simulation(BaseModel):
    task_id: str
    termination_reason: str
    trial: int | None = None
    duration: float = 0.0
    agent_cost: float | None = None
    user_cost: float | None = None
    reward_info: _Reward | None = None
    messages: list[_Message] | None = None
    mode: str = "half_duplex"


class _Environment(BaseModel):
    domain_name: str


class _Info(BaseModel):
    environment_info: _Environment


class _File(BaseModel):
    info: _Info
    simulations: list[_Simulation] = []


def are_results(text: str) -> bool:
    """A file that is cut off counts too, so that it gets this reader's error."""
    return bool(re.match(r'\s*\{\s*"(timestamp|info|tasks|simulations)"\s*:', text)) and (
        '"environment_info"' in text
    )


def read_results(text: str, name: str) -> tuple[list[TaskInfo], list[Attempt]]:
    """A task's simulations are its attempts, in the order of their trials."""
    try:
        file = _File.model_validate(json.loads(text))
    except ValidationError as error:
        raise InputError(first_problem(error), name) from None
    except (ValueError, RecursionError) as error:
        cause = f"this is not a whole result file of tau2-bench ({getattr(error, 'msg', error)})"
        raise InputError(cause, name) from None
    if not file.simulations:
        cause = "it holds no simulation (results with a folder of simulations are not supported)"
        raise InputError(cause, name)
    if any(simulation.mode != "half_duplex" for simulation in file.simulations):
        raise InputError("voice (full-duplex) simulations are not supported", name)
    domain = file.info.environment_info.domain_name
    ids = {s.task_id: f"{domain}:{s.task_id}" for s in file.simulations}
    counts: Counter[str] = Counter()
    attempts = []
    for simulation in sorted(file.simulations, key=lambda s: s.trial or 0):
        task = ids[simulation.task_id]
        try:
            attempts.append(_attempt(task, counts[task], simulation))
        except (LookupError, TypeError, ValueError) as error:
            raise InputError(f"a simulation of {task} is malformed ({error!r})", name) from None
        counts[task] += 1
    return [TaskInfo(task, domain, task, fingerprint="") for task in ids.values()], attempts


def _attempt(task: str, index: int, simulation: _Simulation) -> Attempt:
    messages = simulation.messages or []
    usage = {
        "agent": _usage(messages, "assistant", simulation.agent_cost),
        "user": _usage(messages, "user", simulation.user_cost),
    }
    return Attempt(
        task,
        index,
        _verdict(simulation),
        _transcript(messages),
        ending=ENDINGS.get(simulation.termination_reason, simulation.termination_reason),
        usage={role: used for role, used in usage.items() if used.requests},
        seconds=simulation.duration,
    )


def _usage(messages: Sequence[_Message], role: str, cost: float | None) -> Usage:
    counts = [message.usage for message in messages if message.role == role and message.usage]
    return Usage(
        requests=len(counts),
        input_tokens=sum(int(each.get("prompt_tokens") or 0) for each in counts),
        output_tokens=sum(int(each.get("completion_tokens") or 0) for each in counts),
        cost=cost or None,  # The original writes 0 for a model whose price it does not know.
    )


def _transcript(messages: Sequence[_Message]) -> tuple[Message, ...]:
    """The user's calls and their replies go into the message that the user writes next."""
    transcript: list[Message] = []
    actions: list[Message] = []
    for theirs in messages:
        if theirs.role == "system":
            continue
        message = Message(
            theirs.role,
            theirs.content or "",
            tuple(ToolCall(c.id, c.name, c.arguments) for c in theirs.tool_calls or ()),
            call_id=theirs.id if theirs.role == "tool" else None,
            error="execution_error" if theirs.error else None,
        )
        if theirs.requestor == "user" if theirs.role == "tool" else _user_calls(message):
            actions.append(message)
            continue
        if message.role == "user":
            message = replace(message, actions=tuple(actions))
        elif actions:
            transcript.append(Message("user", actions=tuple(actions)))
        transcript.append(message)
        actions = []
    return (*transcript, Message("user", actions=tuple(actions))) if actions else tuple(transcript)


def _user_calls(message: Message) -> bool:
    return message.role == "user" and bool(message.calls)


def _verdict(simulation: _Simulation) -> Verdict:
    reward, ending = simulation.reward_info, simulation.termination_reason
    if reward is None or ending == "infrastructure_error":
        return Verdict("error", (Reason("error", f"It was not graded ({ending})."),))
    if abs(reward.reward - 1) <= _TOLERANCE:
        return Verdict("pass")
    if ending not in ("user_stop", "agent_stop"):
        return Verdict("fail", (parts.ended_early(ending),))
    unexplained = (Reason("check", f"The reward is {reward.reward:g}."),)
    return Verdict("fail", tuple(_reasons(reward)) or unexplained)


def _reasons(reward: _Reward) -> Iterator[Reason]:
    failed = {part for part, value in (reward.reward_breakdown or {}).items() if value < 1}

    def unmet(part: str, checks: list[dict[str, Json]] | None, field: str = "met") -> list[Json]:
        return [check for check in checks or () if part in failed and not check[field]]

    if parts.DB in failed:
        yield Reason("check", f"{parts.DB}: The records do not end as the gold actions leave them.")
    for check in unmet(parts.ENV_ASSERTION, reward.env_assertions):
        fields = ("env_type", "func_name", "arguments", "assert_value")
        text = parts.assertion_text(*(check["env_assertion"][field] for field in fields))
        yield parts.assertion_failed(text)
    for check in unmet(parts.ACTION, reward.action_checks, "action_match"):
        yield parts.action_missing(check["action"]["name"], check["action"]["arguments"])
    for check in unmet(parts.COMMUNICATE, reward.communicate_checks):
        yield parts.not_said(str(check["info"]))
    for check in unmet(parts.NL_ASSERTION, reward.nl_assertions):
        yield parts.judged_unmet(str(check["nl_assertion"]), str(check["justification"]))
