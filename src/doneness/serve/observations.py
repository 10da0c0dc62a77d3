"""OpenEnv actions as steps of an episode, and what came of them as observations.

Everything that a client learns passes through here. Verdicts' reasons and the causes of errors
never do, because they can quote the target.
"""

from collections.abc import Sequence

from doneness.core.messages import Json, Message, ToolCall
from doneness.core.task import TurnRules
from doneness.episode.endpoint_calls import plain_tools, tool_call
from doneness.serve.lobby import Seat
from doneness.serve.schemas import Action, Call, CallTool, Finish, State, SubmitMessage
from doneness.thinkingbox.messages import to_theirs

UNGRADED = "The episode is ungraded, through no fault of the agent. The server's log says why."
_FINISH_REASONS = {
    "goodbye": "user_done",
    "turn_limit": "user_limit",
    "call_limit": "agent_limit",
    "error": "system_error",
}


def opening(seat: Seat, address: str, restriction: str | None) -> Json:
    episode = seat.rollout.episode
    instructions = list(episode.instructions)
    if type(episode.task.rules) is TurnRules:
        instructions = ["\n\n".join(instructions)]  # Only ThinkingBox's come in two parts.
    unused = [name for name in ("dataset", "agent", "config") if getattr(seat.reset, name)]
    metadata = {
        "session_id": seat.key,
        "mcp_url": f"{address}/mcp/{seat.key}",
        "restriction": restriction,
        "ignored": unused or None,
    }
    return _result(
        seat,
        "reset",
        task=episode.transcript[-1].text,
        system_instructions=instructions[0] if instructions else "",
        bot_instructions="\n\n".join(instructions[1:]) or None,
        tools=plain_tools(episode.tools),
        messages=to_theirs(episode.transcript),
        metadata=_present(metadata),
    )


def failed_reset(cause: str) -> Json:
    observation = {
        "kind": "error",
        "finish_reason": "reset_error",
        "reward_type": "system_error",
        "system_error": True,
        "error": f"The reset failed: {cause}",
    }
    return {"observation": observation, "reward": 0.0, "done": True}


def state_of(seat: Seat | None) -> Json:
    if seat is None:
        return State().model_dump()
    broken = seat.reward_type == "system_error"
    going = "finalizing" if seat.rollout.episode.done else "active"
    return {
        "episode_id": seat.reset.episode_id or seat.key,
        "step_count": seat.rollout.steps,
        "task_uid": seat.task_id,
        "status": "error" if broken else "done" if seat.rollout.done else going,
        "system_error": broken,
    }


async def act(seat: Seat, action: Action) -> Json:
    """Once the episode is over, every action gets the same last observation."""
    rollout = seat.rollout
    if rollout.done:
        return _terminal(seat)
    if isinstance(action, CallTool):
        return await _call(seat, action)
    if isinstance(action, SubmitMessage):
        return await _submit(seat, action)
    if isinstance(action, Finish):
        seat.stop_reason = action.reason
        await rollout.take(None)
        return _terminal(seat)
    return _result(seat, "tools", tools=plain_tools(rollout.episode.tools))


async def _call(seat: Seat, action: CallTool) -> Json:
    if action.tool_name is None:
        calls = tuple(map(_as_call, action.parallel_tool_calls or ()))
    else:
        calls = (tool_call(action.tool_name, action.arguments, action.call_id or ""),)
    added = await seat.rollout.take(Message("assistant", action.content or "", calls))
    results = _tool_results(calls, added)
    if seat.rollout.done:
        return _terminal(seat, tool_results=results or None)
    if action.tool_name is None:
        return _result(seat, "tool_batch", tool_results=results)
    only = results[0]
    return _result(
        seat, "tool", tool_name=only.pop("name"), tool_result=only.pop("content"), **only
    )


def _tool_results(calls: Sequence[ToolCall], added: Sequence[Message]) -> list[Json]:
    replies = [message for message in added if message.role == "tool"]
    results = [
        {
            "name": call.name,
            "call_id": call.id or reply.call_id,
            "content": reply.text,
            "tool_error": reply.error,
        }
        for call, reply in zip(calls, replies, strict=False)
    ]
    if results and added[-1].role == "assistant":
        results[-1]["direct_response"] = added[-1].text
    return results


def _as_call(call: Call) -> ToolCall:
    if call.parse_error:
        problem = call.parse_error.removeprefix("Error: ")
        return ToolCall(call.call_id or "", call.name, problem=problem)
    return tool_call(call.name, call.arguments, call.call_id or "")


async def _submit(seat: Seat, action: SubmitMessage) -> Json:
    episode = seat.rollout.episode
    calls = tuple(map(_as_call, action.terminal_tool_calls or ()))
    message = Message("assistant", action.content or "", calls)
    if calls and not episode.task.rules.before_calls([*episode.transcript, message]):
        return _result(seat, "error", error="None of terminal_tool_calls ends a turn in this task.")
    added = await seat.rollout.take(message)
    heard = added[-1].text if added else None
    if seat.rollout.done:
        return _terminal(seat, user_message=heard)
    return _result(seat, "user", response=message.text, user_message=heard)


def _terminal(seat: Seat, **fields: Json) -> Json:
    episode, attempt = seat.rollout.episode, seat.rollout.attempt
    ending = attempt.ending if attempt else "abandoned"
    broken = seat.reward_type == "system_error"
    summary: Json = {
        "passed": seat.reward_type == "pass",
        "graded": not broken,
        "is_system_error": broken,
    }
    if broken:
        summary["infrastructure_stage"] = "episode" if episode.ending == "error" else "grading"
    said = (m.text for m in reversed(episode.transcript) if m.role == "assistant" and m.text)
    own_reason = seat.stop_reason if ending in ("stopped", "abandoned") else None
    result = _result(
        seat,
        "terminal",
        response=next(said, ""),
        messages=to_theirs(episode.transcript),
        finish_reason=own_reason or _FINISH_REASONS.get(ending, ending),
        reward_type=seat.reward_type,
        system_error=broken,
        test_summary=summary,
        error=UNGRADED if broken else None,
        metadata={"ending": ending, "flags": list(attempt.verdict.flags) if attempt else []},
        **fields,
    )
    return {**result, "reward": seat.rollout.reward or 0.0, "done": True}


def _result(seat: Seat, kind: str, **fields: Json) -> Json:
    observation = {
        "kind": kind,
        "task_uid": seat.task_id,
        "steps_taken": seat.rollout.steps,
        "system_error": False,
        **fields,
    }
    if seat.reset.test_uid is not None and "messages" not in fields:
        observation["messages"] = to_theirs(seat.rollout.episode.transcript)
    result = {"observation": _present(observation), "reward": None, "done": False}
    return {**result, "metadata": fields["metadata"]} if "metadata" in fields else result


def _present(fields: dict[str, Json]) -> dict[str, Json]:
    return {name: value for name, value in fields.items() if value is not None}
