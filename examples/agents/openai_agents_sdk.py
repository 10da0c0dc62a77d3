"""An agent built with the OpenAI Agents SDK (`pip install openai-agents`).

    doneness run builtin:retail --no-rubrics \\
        --agent python:examples/agents/openai_agents_sdk.py:reply

It reads OPENAI_API_KEY and OPENAI_BASE_URL as usual, and the model's name from AGENT_MODEL.
"""

import os

import openai
from agents import Agent, RunConfig, Runner
from agents.mcp import MCPServerStreamableHttp

from doneness import HarnessError, Turn

MODEL = os.environ.get("AGENT_MODEL", "gpt-5-mini")


async def reply(turn: Turn) -> str:
    # The SDK's own history holds the tool calls of earlier turns, which `turn.messages` lacks.
    history = [*turn.state["history"], turn.messages[-1]] if turn.state else turn.messages
    tools = MCPServerStreamableHttp({"url": turn.mcp_url}, client_session_timeout_seconds=300)
    async with tools:
        agent = Agent("support", instructions=turn.instructions, model=MODEL, mcp_servers=[tools])
        try:
            result = await Runner.run(
                agent, history, max_turns=200, run_config=RunConfig(tracing_disabled=True)
            )
        except openai.BadRequestError:
            raise  # Such as an overflowing context, which is the agent's doing.
        except openai.OpenAIError as error:
            raise HarnessError(f"the provider failed: {error}") from error  # Leaves it ungraded.
    turn.state["history"] = result.to_input_list()
    return result.final_output
