"""The names that a dataset's tests import from `thinkingbox`, so that it need not be installed."""

import builtins
import uuid
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from types import SimpleNamespace
from typing import Any

from doneness.core.messages import Json


@dataclass(kw_only=True)
class Message:
    metadata: dict[str, Json] = field(default_factory=dict)

    @property
    def T(self) -> str:
        return type(self).__name__


@dataclass(kw_only=True)
class Text(Message):
    role: str
    content: str

    @property
    def tag(self) -> str:
        return str(self.metadata.get("tag", "text"))

    @property
    def is_visible(self) -> bool:
        return self.tag != "think"


@dataclass(kw_only=True)
class ToolCall(Message):
    name: str
    arguments: dict[str, Json]
    id: str = ""


@dataclass(kw_only=True)
class ParallelToolCall(Message):
    tool_calls: list[ToolCall]


@dataclass(kw_only=True)
class ToolResponse(Message):
    name: str
    content: str
    id: str = ""


@dataclass(kw_only=True)
class ToolCallResponse:
    tool_call: ToolCall
    tool_response: ToolResponse


@dataclass(kw_only=True)
class TestContext:
    response: str
    effects: dict[str, Json]
    tool_calls: list[ToolCallResponse]
    tool_direct_responses: list[str]
    messages: list[Message]
    init_result: dict[str, Json]
    session_id: str = str(uuid.UUID(int=0))
    metadata: dict[str, Json] = field(default_factory=dict)

    def _spoken(self) -> list[Text]:
        texts = [m for m in self.messages if isinstance(m, Text)]
        return [text for text in texts if text.role != "system" and text.is_visible]

    def query(self) -> str:
        return next(text.content for text in self._spoken() if text.role == "user")

    def transcript(self, limit: int = 0) -> str:
        """What the user saw. With a limit, from that many agent messages before the end."""
        spoken = self._spoken()
        agent_at = [index for index, text in enumerate(spoken) if text.role == "assistant"]
        first = agent_at[-limit] if 0 < limit <= len(agent_at) else 0
        return "\n\n".join(f"{text.role.title()}: {text.content}" for text in spoken[first:])


class Judge:
    """Their judge's methods, each turned into one yes/no question about some material."""

    def __init__(self, ask: Callable[[str, str], tuple[bool, str]]) -> None:
        self._ask = ask

    def text_yesno(self, text: str, question: str) -> bool:
        return self._ask(str(text), question)[0]

    text_yesno_legacy = text_yesno

    def text_yesno_with_motivation(self, text: str, question: str) -> dict[str, Json]:
        yes, why = self._ask(str(text), question)
        return {"answer": yes, "motivation": why}

    def yesno(self, question: str) -> bool:
        return self.text_yesno("(The question stands on its own.)", question)

    def evaluate_bool(self, system: str, user: str) -> bool:
        return self.text_yesno(user, system)

    def compare_yesno(self, first: str, second: str, question: str) -> bool:
        return self.text_yesno(f"First message:\n{first}\n\nSecond message:\n{second}", question)

    def no_repeat(self, first: str, second_list: Sequence[str]) -> bool:
        question = "Does the first message tell the user again what the second already told them?"
        return not any(self.compare_yesno(first, second, question) for second in second_list)

    def __getattr__(self, name: str) -> Any:
        raise AttributeError(f"judge.{name} is not supported")


def _package() -> SimpleNamespace:
    kinds = (Message, Text, ToolCall, ParallelToolCall, ToolResponse, ToolCallResponse, TestContext)
    common = SimpleNamespace(
        Judge=Judge,
        TestContext=TestContext,
        judge=SimpleNamespace(Judge=Judge),
        chat_types=SimpleNamespace(**{kind.__name__: kind for kind in kinds}),
    )
    return SimpleNamespace(common=common)


def _find(dotted: str) -> Any:
    found: Any = _package()
    for name in dotted.split(".")[1:]:
        found = getattr(found, name, None)
    return found


def provides(dotted: str) -> bool:
    return _find(dotted) is not None


def _import(
    name: str,
    globals: Mapping[str, object] | None = None,
    locals: Mapping[str, object] | None = None,
    fromlist: Sequence[str] = (),
    level: int = 0,
) -> Any:
    if name.split(".")[0] != "thinkingbox":
        return builtins.__import__(name, globals, locals, fromlist, level)
    return _find(name if fromlist else "thinkingbox")


def namespace() -> dict[str, Any]:
    """Fresh globals for one run of a test. Nothing is added to `sys.modules`."""

    def discard(*_: object, **__: object) -> None:
        """Standard output is for results."""

    names = vars(builtins) | {"__import__": _import, "print": discard}
    return {
        "__name__": "builtins",
        "__builtins__": names,
        "Judge": Judge,
        "TestContext": TestContext,
    }
