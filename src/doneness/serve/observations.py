"""Run OpenEnv actions as episode steps, and build the observations.

Everything that a client learns passes through here. Verdicts' reasons and the causes of errors
never do, because they can quote the target.
"""

from collections.abc import Sequence

from doneness.core.messages import Json, Message, ToolCall
from doneness.core.task import TurnRules
from doneness.episode import plain_tools, tool_call
from doneness.grading import LOWEST_SCORE
from doneness.serve.mcp_tools import SessionTools
from doneness.serve.schemas import (
    Action,
    CallTool,
    Finish,
    ListTools,
    RequestedCall,
    State,
    SubmitMessage,
)
from doneness.serve.sessions import UNGRADED, Session
from doneness.suites.thinkingbox import to_theirs

_FINISH_REASONS = {
    "goodbye": "user_done",
    "turn_limit": "user_limit",
    "call_limit": "agent_limit",
    "error": "system_error",
}


def opening(session: Session, address: str, restriction: str | None) -> Json:
    episode = session.rollout.episode
    instructions = list(episode.instructions)
    if type(episode.task.rules) is TurnRules:
        instructions = ["\n\n".join(instructions)]  # Only ThinkingBox's come in two parts.
    unused = [name for name in ("dataset", "agent", "config") if getattr(session.reset, name)]
    metadata = {
        "session_id": session.key,
        "mcp_url": f"{address}/mcp/{session.key}",
        "restriction": restriction,
        "ignored": unused or None,
    }
    return _result(
        session,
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


def state_of(session: Session | None) -> Json:
    if session is None:
        return State().model_dump()
    broken = session.reward_type == "system_error"
    going = "finalizing" if session.rollout.episode.done else "active"
    return {
        "episode_id": session.reset.episode_id or session.key,
        "step_count": session.rollout.steps,
        "task_uid": session.task_id,
        "status": "error" if broken else "done" if session.rollout.done else going,
        "system_error": broken,
    }


async def act(session: Session, action: Action) -> Json:
    """Run an action. After the episode ends, always return the terminal observation."""
    rollout = session.rollout
    if rollout.done:
        return _terminal(session)
    if isinstance(action, CallTool):
        return await _call(session, action)
    if isinstance(action, SubmitMessage):
        return await _submit(session, action)
    if isinstance(action, Finish):
        session.stop_reason = action.reason
        await rollout.take(None)
        return _terminal(session)
    return _result(session, "tools", tools=plain_tools(rollout.episode.tools))


async def act_as_tool_client(session: Session, action: Action) -> Json:
    """As `act`, in the forms that `MCPToolClient` reads. The reward is sent once."""
    tools = SessionTools(session)
    if isinstance(action, ListTools):
        return _result(session, "tools", tools=plain_tools(tools.tools))
    if isinstance(action, CallTool) and action.tool_name is not None:
        reply = await tools.call(action.tool_name, action.arguments)
        result = _terminal(session) if session.rollout.done else _result(session, "tool")
        result["observation"] = {"tool_name": action.tool_name, "result": reply.text}
        if session.rollout.done:
            result["metadata"]["reward_type"] = session.reward_type
    else:
        result = await act(session, action)
    if result["done"]:
        result["reward"] = None if session.reward_sent else result["reward"]
        session.reward_sent = True
    return result


async def _call(session: Session, action: CallTool) -> Json:
    if action.tool_name is None:
        calls = tuple(map(_as_call, action.parallel_tool_calls or ()))
    else:
        calls = (tool_call(action.tool_name, action.arguments, action.call_id or ""),)
    added = await session.rollout.take(Message("assistant", action.content or "", calls))
    results = _tool_results(calls, added)
    if session.rollout.done:
        return _terminal(session, tool_results=results or None)
    if action.tool_name is None:
        return _result(session, "tool_batch", tool_results=results)
    only = results[0]
    return _result(
        session, "tool", tool_name=only.pop("name"), tool_result=only.pop("content"), **only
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


def _as_call(call: RequestedCall) -> ToolCall:
    if call.parse_error:
        problem = call.parse_error.removeprefix("Error: ")
        return ToolCall(call.call_id or "", call.name, problem=problem)
    return tool_call(call.name, call.arguments, call.call_id or "")


async def _submit(session: Session, action: SubmitMessage) -> Json:
    episode = session.rollout.episode
    calls = tuple(map(_as_call, action.terminal_tool_calls or ()))
    message = Message("assistant", action.content or "", calls)
    if calls and not episode.task.rules.before_calls([*episode.transcript, message]):
        return _result(
            session, "error", error="None of terminal_tool_calls ends a turn in this task."
        )
    added = await session.rollout.take(message)
    heard = added[-1].text if added else None
    if session.rollout.done:
        return _terminal(session, user_message=heard)
    return _result(session, "user", response=message.text, user_message=heard)


def _terminal(session: Session, **fields: Json) -> Json:
    episode, attempt = session.rollout.episode, session.rollout.attempt
    ending = attempt.ending if attempt else "abandoned"
    broken = session.reward_type == "system_error"
    summary: Json = {
        "passed": session.reward_type == "pass",
        "graded": not broken,
        "is_system_error": broken,
    }
    if broken:
        summary["infrastructure_stage"] = "episode" if episode.ending == "error" else "grading"
    said = (m.text for m in reversed(episode.transcript) if m.role == "assistant" and m.text)
    own_reason = session.stop_reason if ending in ("stopped", "abandoned") else None
    metadata: Json = {"ending": ending, "flags": list(attempt.verdict.flags) if attempt else []}
    if session.rollout.reward_parts:
        metadata["reward_parts"] = session.rollout.reward_parts
    result = _result(
        session,
        "terminal",
        response=next(said, ""),
        messages=to_theirs(episode.transcript),
        finish_reason=own_reason or _FINISH_REASONS.get(ending, ending),
        reward_type=session.reward_type,
        system_error=broken,
        test_summary=summary,
        error=UNGRADED if broken else None,
        metadata=metadata,
        **fields,
    )
    # A client that ignores `system_error` must not learn that breaking the world pays.
    lowest = LOWEST_SCORE if session.rollout.rewards.graded else 0.0
    return {**result, "reward": lowest if broken else session.rollout.reward, "done": True}


def _result(session: Session, kind: str, **fields: Json) -> Json:
    observation = {
        "kind": kind,
        "task_uid": session.task_id,
        "steps_taken": session.rollout.steps,
        "system_error": False,
        **fields,
    }
    if session.reset.test_uid is not None and "messages" not in fields:
        observation["messages"] = to_theirs(session.rollout.episode.transcript)
    result = {"observation": _present(observation), "reward": None, "done": False}
    return {**result, "metadata": fields["metadata"]} if "metadata" in fields else result


def _present(fields: dict[str, Json]) -> dict[str, Json]:
    return {name: value for name, value in fields.items() if value is not None}
