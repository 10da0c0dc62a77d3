"""An agent built with Pydantic AI (`pip install "pydantic-ai-slim[mcp,openai]"`).

    doneness run builtin:retail --no-rubrics \\
        --agent python:examples/agents/pydantic_ai_agent.py:reply

It reads OPENAI_API_KEY and OPENAI_BASE_URL as usual, and the model's name from AGENT_MODEL.
"""

import os

from pydantic_ai import Agent, UsageLimits
from pydantic_ai.exceptions import ModelAPIError, ModelHTTPError
from pydantic_ai.mcp import MCPToolset

from doneness import HarnessError, Turn

agent = Agent(f"openai-chat:{os.environ.get('AGENT_MODEL', 'gpt-5-mini')}")


async def reply(turn: Turn) -> str:
    try:
        result = await agent.run(
            turn.messages[-1]["content"],
            instructions=turn.instructions,
            message_history=turn.state.get("history"),
            # A tool's refusal is news for the model, not a slip that uses up its retries.
            toolsets=[MCPToolset(turn.mcp_url, tool_error_behavior="failed")],
            usage_limits=UsageLimits(request_limit=200),
        )
    except ModelAPIError as error:
        if isinstance(error, ModelHTTPError) and error.status_code == 400:
            raise  # Such as an overflowing context, which is the agent's doing.
        raise HarnessError(f"the provider failed: {error}") from error  # Leaves it ungraded.
    turn.state["history"] = result.all_messages()
    return result.output
