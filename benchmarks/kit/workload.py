"""Built-in tasks, with the script that makes the loopback model solve them."""

import asyncio
import json
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from benchmarks.kit.measure import DONENESS
from benchmarks.kit.model import Script
from doneness.agents import Reference
from doneness.core.messages import Message
from doneness.episode import run_attempt
from doneness.suites.registry import load_suite

SUITE = "builtin:retail"
MODEL = "gpt-4o-mini"
"""One with a listed price, so that pricing is part of what is measured."""


@dataclass(frozen=True)
class Conversation:
    """A solved task, in the words of Chat Completions."""

    task: str
    tools: list[dict[str, Any]]
    messages: list[dict[str, Any]]

    @property
    def opening(self) -> str:
        return next(message["content"] for message in self.messages if message["role"] == "user")

    @property
    def replies(self) -> list[dict[str, Any]]:
        return [message for message in self.messages if message["role"] == "assistant"]


def conversations(count: int) -> list[Conversation]:
    """The first tasks of `count` scenarios, as `reference` plays them."""

    async def play() -> list[Conversation]:
        found: dict[str, Conversation] = {}
        async with load_suite(SUITE) as suite:
            firsts = {info.scenario: info.id for info in reversed(suite.infos())}
            for task in reversed(firsts.values()):
                attempt, initial_state = await run_attempt(await suite.task(task), Reference())
                messages = [
                    {"role": "system", "content": text} for text in initial_state.instructions
                ]
                messages += map(_on_the_wire, attempt.transcript)
                functions = [
                    {"name": t.name, "description": t.description, "parameters": t.input_schema}
                    for t in initial_state.tools
                ]
                tools = [{"type": "function", "function": function} for function in functions]
                conversation = Conversation(task, tools, messages)
                found.setdefault(conversation.opening, conversation)
                if len(found) == count:
                    return list(found.values())
        raise SystemExit(f"{SUITE} has fewer than {count} scenarios")

    return asyncio.run(play())


def script_for(solved: Sequence[Conversation]) -> Script:
    return {conversation.opening: conversation.replies for conversation in solved}


def run_command(solved: Sequence[Conversation], url: str, k: int, out: Path) -> list[object]:
    """`doneness run`, which exits with 0 only if every attempt passes."""
    tasks = [part for conversation in solved for part in ("--task", conversation.task)]
    model = ["--agent", f"openai/{MODEL}", "--base-url", url, "--no-rubrics"]
    return [*DONENESS, "run", SUITE, *tasks, *model, "-k", k, "--out", out, "--min-rate", 1]


def _on_the_wire(message: Message) -> dict[str, Any]:
    if message.role == "tool":
        return {"role": "tool", "tool_call_id": message.call_id, "content": message.text}
    if not message.calls:
        return {"role": message.role, "content": message.text}
    calls = [
        {
            "id": call.id,
            "type": "function",
            "function": {"name": call.name, "arguments": json.dumps(call.arguments)},
        }
        for call in message.calls
    ]
    return {"role": "assistant", "content": None, "tool_calls": calls}
