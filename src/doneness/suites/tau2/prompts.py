"""The prompts and limits of a checkout, read from its source at run time.

The modules that hold them import the model client, so each assignment is evaluated on its own.
"""

import ast
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from types import SimpleNamespace
from typing import Any

from doneness.core.errors import InputError
from doneness.system import read_text

_AGENT = "agent/llm_agent.py"
_USER = "user/user_simulator.py"
_STOPS = "user/user_simulator_base.py"
_ORCHESTRATOR = "orchestrator/orchestrator.py"
_JUDGE = "evaluator/evaluator_nl_assertions.py"
_CONFIG = "config.py"
SOURCES = (_AGENT, _USER, _STOPS, _ORCHESTRATOR, _JUDGE, _CONFIG)


class Prompts:
    def __init__(self, package: Path, guidelines: Path) -> None:
        self._package, self._guidelines = package, guidelines
        self._assignments: dict[str, dict[str, ast.expr]] = {}

    def agent(self, policy: str) -> str:
        instruction = self._value(_AGENT, "AGENT_INSTRUCTION")
        template: str = self._value(_AGENT, "SYSTEM_PROMPT")
        return template.format(domain_policy=policy, agent_instruction=instruction)

    def user(self, scenario: str, *, has_tools: bool) -> str:
        guidelines = read_text(self._guidelines / f"simulation_guidelines{'_tools' * has_tools}.md")
        template: str = self._value(_USER, "SYSTEM_PROMPT")
        return template.format(
            global_user_sim_guidelines_with_persona=guidelines.replace("<PERSONA_GUIDELINES>", ""),
            instructions=scenario,
        )

    def judge(
        self, messages: Sequence[tuple[str, str | None]], assertions: Sequence[str]
    ) -> tuple[str, str]:
        """The system and user messages, for a conversation given as (role, content)."""
        trajectory = [SimpleNamespace(role=role, content=content) for role, content in messages]
        written = self._value(_JUDGE, "trajectory_str", trajectory=trajectory)
        request = self._value(
            _JUDGE, "user_prompt", trajectory_str=written, nl_assertions=list(assertions)
        )
        return self._value(_JUDGE, "system_prompt"), request

    @cached_property
    def greeting(self) -> str:
        message = self._value(_ORCHESTRATOR, "DEFAULT_FIRST_AGENT_MESSAGE", AssistantMessage=dict)
        return str(message["content"])

    @cached_property
    def stop_words(self) -> tuple[str, ...]:
        return tuple(self._value(_STOPS, name) for name in ("STOP", "TRANSFER", "OUT_OF_SCOPE"))

    @cached_property
    def max_steps(self) -> int:
        return int(self._value(_CONFIG, "DEFAULT_MAX_STEPS"))

    @cached_property
    def max_errors(self) -> int:
        return int(self._value(_CONFIG, "DEFAULT_MAX_ERRORS"))

    def _value(self, file: str, name: str, /, **given: object) -> Any:
        path = self._package / file
        try:
            if file not in self._assignments:
                self._assignments[file] = _assignments(read_text(path))
            expression = ast.Expression(self._assignments[file][name])
            return eval(compile(expression, path, "eval"), given)
        except (SyntaxError, KeyError, NameError) as error:
            raise InputError(f"cannot read {name} from it ({error!r})", str(path)) from None


def _assignments(source: str) -> dict[str, ast.expr]:
    """The first value that each name is given, outermost scope first."""
    found: dict[str, ast.expr] = {}
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Assign) and isinstance(node.targets[0], ast.Name):
            found.setdefault(node.targets[0].id, node.value)
    return found
