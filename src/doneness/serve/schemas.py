"""OpenEnv request and response models, with the ThinkingBox adapter's field names."""

from functools import cache
from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, TypeAdapter, ValidationError, model_validator

from doneness.core.messages import Json, ToolErrorKind
from doneness.domains import Split

Name = Annotated[str, Field(max_length=300)]
Ignored = Annotated[str | None, Field(description="Accepted and ignored. Nothing is ever loaded.")]


class _Strict(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)


class Reset(_Strict):
    """Start an episode: of the task named, or else of the one that the seed draws."""

    task_id: Name | None = None
    test_uid: Name | None = Field(None, description="As `task_id`; every step repeats `messages`.")
    seed: int | None = Field(None, ge=-(2**64), le=2**64)
    split: Split | None = None
    episode_id: Name | None = Field(None, description="A label of the client's, shown in `state`.")
    dataset: Ignored = None
    agent: Ignored = None
    config: Ignored = None

    @property
    def task(self) -> str | None:
        return self.test_uid if self.task_id is None else self.task_id


class _Action(_Strict):
    metadata: dict[str, Any] | None = None


class RequestedCall(_Strict):
    name: str
    arguments: Any = Field(None, description="An object. Anything else gets a tool error.")
    call_id: str | None = None
    parse_error: str | None = Field(None, description="With this, the call is answered, not run.")


class ListTools(_Action):
    type: Literal["list_tools"]


class CallTool(_Action):
    """Run one tool, or several in order."""

    type: Literal["call_tool"]
    tool_name: str | None = None
    arguments: Any = Field(None, description="An object. Anything else gets a tool error.")
    call_id: str | None = None
    parallel_tool_calls: list[RequestedCall] | None = None
    content: str | None = Field(None, description="Text that the model wrote beside the calls.")

    @model_validator(mode="after")
    def _one_form(self) -> Self:
        if (self.tool_name is None) != bool(self.parallel_tool_calls):
            raise ValueError("give either tool_name or parallel_tool_calls")
        return self


class SubmitMessage(_Action):
    """Speak to the user. Text that ends in <DONE> ends the episode."""

    type: Literal["submit_message"]
    content: str | None = None
    terminal_tool_calls: list[RequestedCall] | None = None
    tool_calls_before_content: bool | None = None

    @model_validator(mode="after")
    def _says_something(self) -> Self:
        if self.content is None and not self.terminal_tool_calls:
            raise ValueError("give content")
        return self


class Finish(_Action):
    """End the episode where it stands, and grade it."""

    type: Literal["_finish", "finish"]
    reason: Name | None = None


Action = ListTools | CallTool | SubmitMessage | Finish
ACTION: TypeAdapter[Action] = TypeAdapter(Annotated[Action, Field(discriminator="type")])


class Tool(_Strict):
    name: str
    description: str
    input_schema: dict[str, Any]


class ToolOutput(_Strict):
    name: str
    call_id: str
    content: str
    tool_error: ToolErrorKind | None = None
    direct_response: str | None = None


class TestSummary(_Strict):
    passed: bool
    graded: bool
    is_system_error: bool
    infrastructure_stage: str | None = None


class Observation(_Strict):
    """Fields that do not apply are left out."""

    kind: Literal["reset", "tools", "tool", "tool_batch", "user", "terminal", "error"]
    task_uid: str | None = None
    task: str | None = Field(None, description="The user's opening message.")
    system_instructions: str | None = None
    bot_instructions: str | None = None
    tools: list[Tool] | None = None
    messages: list[dict[str, Any]] | None = None
    tool_name: str | None = None
    call_id: str | None = None
    tool_result: str | None = None
    tool_error: ToolErrorKind | None = None
    direct_response: str | None = None
    tool_results: list[ToolOutput] | None = None
    user_message: str | None = None
    response: str | None = None
    finish_reason: str | None = None
    reward_type: Literal["pass", "fail", "system_error"] | None = None
    system_error: bool = Field(False, description="The episode is ungraded: ignore its reward.")
    test_summary: TestSummary | None = None
    error: str | None = None
    steps_taken: int = 0
    metadata: dict[str, Any] = {}


class State(_Strict):
    episode_id: str | None = None
    step_count: int = 0
    task_uid: str | None = None
    status: Literal["idle", "active", "finalizing", "done", "closed", "error"] = "idle"
    system_error: bool = False


@cache
def schemas() -> dict[str, Json]:
    action = ACTION.json_schema()
    # verifiers recognises an environment with tools by this list.
    kinds = {"type": {"enum": list(action["discriminator"]["mapping"])}}
    return {
        "action": action | {"type": "object", "properties": kinds},
        "observation": Observation.model_json_schema(),
        "state": State.model_json_schema(),
        "reset": Reset.model_json_schema(),
    }


def validation_message(error: ValidationError) -> str:
    causes = [": ".join([*map(str, each["loc"][-1:]), each["msg"]]) for each in error.errors()[:5]]
    return "; ".join(cause[:200] for cause in causes)
