"""Writes a run as a result file that tau2-bench's own tools read."""

from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path

from doneness.core.attempt import NORMAL_ENDINGS, Attempt
from doneness.core.errors import InputError
from doneness.core.messages import Json, with_user_calls
from doneness.store import Party, Provenance
from doneness.suites.options import SuiteOptions
from doneness.suites.tau2 import parts
from doneness.suites.tau2.conversation import MAX_STEPS, TOO_MANY_ERRORS
from doneness.suites.tau2.results import ENDINGS
from doneness.suites.tau2.suite import CheckoutSuite

_TERMINATIONS = {ours: theirs for theirs, ours in ENDINGS.items()} | {
    "done": "agent_stop",
    TOO_MANY_ERRORS: TOO_MANY_ERRORS,
    **dict.fromkeys((MAX_STEPS, "turn_limit", "call_limit"), MAX_STEPS),
}


def results_document(provenance: Provenance | None, attempts: Sequence[Attempt]) -> Json:
    """The attempts must be of one domain. The tasks are read from the run's checkout."""
    if provenance is None or provenance.suite_facts.get("format") != "tau2":
        raise InputError("only a run on tau2-bench can be written in its format", "--format")
    domains = sorted({attempt.task.partition(":")[0] for attempt in attempts})
    if len(domains) != 1:
        found = ", ".join(domains) or "none"
        cause = f"such a file holds one domain, and these attempts have: {found}"
        raise InputError(f"{cause}; choose one, as in --task 'retail:*'", "--format")
    suite = CheckoutSuite(Path(provenance.suite), SuiteOptions(**provenance.suite_options))
    trials = Counter(attempt.task for attempt in attempts)
    tasks = {task: suite.written.get(task, (None,))[0] for task in trials}
    if gone := [task for task, written in tasks.items() if written is None]:
        raise InputError(f"the checkout no longer has the task {gone[0]}", provenance.suite)
    judged = provenance.judge is not None
    return {
        "timestamp": provenance.started,
        "info": {
            "git_commit": "unknown",
            "num_trials": max(trials.values()),
            "max_steps": suite.checkout.prompts.max_steps,
            "max_errors": suite.checkout.prompts.max_errors,
            "user_info": _party(provenance.user, "user_simulator"),
            "agent_info": _party(provenance.agent, "llm_agent"),
            "environment_info": {"domain_name": domains[0], "policy": suite.policy(domains[0])},
            "seed": provenance.seed,
            "retrieval_config": suite.retrieval(domains[0]),
        },
        "tasks": list(tasks.values()),
        "simulations": [
            _simulation(a, tasks[a.task], provenance.started, judged) for a in attempts
        ],
    }


def _party(party: Party, as_model: str) -> Json:
    """Only a model is prompted as the original prompts it."""
    if party.scripted or ":" in party.name.partition("/")[0]:
        return {"implementation": party.name}
    return {"implementation": as_model, "llm": party.name, "llm_args": dict(party.settings)}


def _simulation(attempt: Attempt, task: Json, started: str, judged: bool) -> Json:
    ungraded = attempt.verdict.status == "error"
    costs = {role: used.cost for role, used in attempt.usage.items()}
    return {
        "id": f"{attempt.task}#{attempt.index}",
        "task_id": task["id"],
        "trial": attempt.index,
        **dict.fromkeys(("timestamp", "start_time", "end_time"), started),
        "duration": attempt.seconds,
        "termination_reason": _TERMINATIONS.get(
            "error" if ungraded else attempt.ending, "unexpected_error"
        ),
        "agent_cost": costs.get("agent"),
        "user_cost": costs.get("user"),
        "reward_info": None if ungraded else _reward(attempt, task, judged),
        "messages": list(_messages(attempt, started)),
    }


def _reward(attempt: Attempt, task: Json, judged: bool) -> Json:
    verdict = attempt.verdict
    reasons = [reason.message for reason in verdict.reasons]
    reward: dict[str, Json] = {
        "reward": float(verdict.status == "pass"),
        "reward_basis": None,
        "info": {"reasons": reasons, "flags": list(verdict.flags)},
    }
    if attempt.ending not in NORMAL_ENDINGS:
        return reward
    basis = task["evaluation_criteria"].get("reward_basis", [parts.DB, parts.COMMUNICATE])
    failed = {reason.partition(":")[0] for reason in reasons}
    breakdown = {part: float(part not in failed) for part in basis}
    # The judge is not asked about an attempt that has already failed.
    if parts.NL_ASSERTION not in failed and (failed or not judged):
        breakdown.pop(parts.NL_ASSERTION, None)
    if parts.DB in breakdown:
        reward["db_check"] = {"db_match": parts.DB not in failed, "db_reward": breakdown[parts.DB]}
    return reward | {"reward_basis": basis, "reward_breakdown": breakdown}


def _messages(attempt: Attempt, started: str) -> Iterator[Json]:
    requestor = "assistant"
    messages = list(with_user_calls(attempt.transcript))
    answered = {message.call_id for message in messages}
    for number, message in enumerate(messages):
        common = {"role": message.role, "turn_idx": number, "timestamp": started}
        if message.role == "tool":
            reply = {"id": message.call_id, "content": message.text, "error": bool(message.error)}
            yield common | reply | {"requestor": requestor}
            continue
        requestor = message.role
        # Its replay refuses a call that has no reply.
        calls = [
            {"id": call.id, "name": call.name, "arguments": call.arguments, "requestor": requestor}
            for call in message.calls
            if call.id in answered
        ]
        yield common | {"content": message.text or None, "tool_calls": calls or None}
