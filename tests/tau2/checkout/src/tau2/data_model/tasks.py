from enum import Enum

from pydantic import BaseModel

Part = Enum(
    "Part", {n: n for n in ("DB", "ENV_ASSERTION", "ACTION", "COMMUNICATE", "NL_ASSERTION")}
)


class Scenario(BaseModel):
    instructions: str

    def __str__(self):
        return f"someone who {self.instructions}"


class Action(BaseModel):
    name: str
    arguments: dict
    requestor: str = "assistant"

    def compare_with_tool_call(self, call):
        return (call.name, call.arguments) == (self.name, self.arguments)


class Function(BaseModel):
    env_type: str
    func_name: str
    arguments: dict
    assert_value: bool = True


class Criteria(BaseModel):
    reward_basis: list[Part]
    actions: list[Action] | None = None
    env_assertions: list[Function] | None = None
    communicate_info: list[str] | None = None
    nl_assertions: list[str] | None = None


class Start(BaseModel):
    initialization_data: dict | None = None
    initialization_actions: list[Function] | None = None
    message_history: list | None = None


class Task(BaseModel):
    id: str
    user_scenario: Scenario
    evaluation_criteria: Criteria | None = None
    initial_state: Start | None = None
    user_tools: list[str] | None = None
