"""The conversation: tools, calls and messages."""

import json
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, TypeAlias

Json: TypeAlias = Any
"""None, bool, int, float, str, or lists and string-keyed dicts of those."""

ToolErrorKind: TypeAlias = Literal["tool_not_found", "invalid_args", "execution_error"]

_ERROR = re.compile(r"\W*\w*error(\s*[-:,.!(\]\d]|\s*$| \w+ing\b)", re.IGNORECASE)

DONE = "<DONE>"
"""An agent ends the episode by ending a message with this."""

CONSENT = "consent"
"""The note on a user's message that agrees to what the agent proposed."""

BY_USER = "user:"
"""Put before the id of a user's call wherever a change or a reason names that call."""

READ_RESOURCE = "resources/read"
"""The name of the call that reads an MCP resource. Its one argument is `uri`."""

TOKEN_FIELDS = ("prompt_token_ids", "token_ids", "logprobs")
"""As vLLM's Chat Completions names them. The last is OpenAI's too."""

_MOST_NESTING = 50


@dataclass(frozen=True, slots=True)
class ToolSpec:
    name: str
    description: str
    input_schema: Mapping[str, Json]
    read_only: bool | None = None
    listed: Mapping[str, Json] | None = field(default=None, compare=False, repr=False)
    """The whole entry in an MCP server's list, with output schema and annotations. Not stored."""


@dataclass(frozen=True, slots=True)
class ToolCall:
    id: str
    name: str
    arguments: Mapping[str, Json] = field(default_factory=dict)
    problem: str | None = None
    """Why the arguments could not be read. Such a call is answered but never run."""
    raw: str | None = None
    """The unreadable argument text, kept for people."""


@dataclass(frozen=True, slots=True)
class ToolResult:
    text: str
    error: ToolErrorKind | None = None
    may_have_written: bool = True
    """False spares the episode a look at the backend to learn what this call changed."""
    notes: tuple[str, ...] = ()
    raw: Mapping[str, Json] | None = field(default=None, compare=False, repr=False)
    """The result as an MCP server sent it. Whatever rewrites `text` must drop this."""


@dataclass(frozen=True, slots=True)
class Message:
    """One entry of a transcript. Instructions belong to the task and are not messages."""

    role: Literal["user", "assistant", "tool"]
    text: str = ""
    calls: tuple[ToolCall, ...] = ()
    call_id: str | None = None
    """On a tool message, the call that it answers. Ids are unique within a transcript."""
    error: ToolErrorKind | None = None
    reasoning: str = ""
    notes: tuple[str, ...] = ()
    """Remarks of the harness, such as `consent` or `fault:outage`. No agent sees them."""
    native: Json = field(default=None, compare=False, repr=False)
    """Provider state that must go back unchanged on later turns. Dropped from the attempt."""
    raw: Mapping[str, Json] | None = field(default=None, compare=False, repr=False)
    """On a tool message, the result as an MCP server sent it. Dropped from the attempt."""
    actions: tuple["Message", ...] = field(default=(), repr=False)
    """On a user's message, the user's own calls and their replies, which came before the text.

    They lie outside the transcript, so that no view of it gives them to the agent.
    """
    tokens: Mapping[str, Json] | None = field(default=None, repr=False)
    """On a model's message, those of `TOKEN_FIELDS` that its server sent, unchanged."""


def tokens_in(*sources: Mapping[str, Json]) -> dict[str, Json] | None:
    return {name: each[name] for each in sources for name in TOKEN_FIELDS if each.get(name)} or None


def with_user_calls(transcript: Sequence[Message]) -> Iterator[Message]:
    """Every message in order, the user's calls and their replies included."""
    for message in transcript:
        yield from message.actions
        if message.text or not message.actions:
            yield message


def nesting_problem(arguments: Json) -> str | None:
    """Servers' JSON parsers give up at some depth, from 64 on, and may then never answer."""
    level = [arguments]
    for _ in range(_MOST_NESTING + 1):
        nested = [value for value in level if isinstance(value, Mapping | list)]
        if not nested:
            return None
        level = [v for each in nested for v in (each if isinstance(each, list) else each.values())]
    return f"the arguments are nested more than {_MOST_NESTING} levels deep"


def is_error(text: str) -> bool:
    """Many servers report a refusal in an ordinary reply, without MCP's error flag."""
    try:
        reply = json.loads(text)
    except (ValueError, RecursionError):
        reply = None
    if not isinstance(reply, dict):
        return _ERROR.match(text) is not None
    # A whole record, such as a failed job's, may hold an error of its own.
    brief = len(reply) <= 4 and "id" not in reply
    return any(reply.get(key) is False for key in ("ok", "success")) or (
        brief and (bool(reply.get("error")) or reply.get("status") == "error")
    )
