"""One domain of a checkout, ready to build its tasks."""

import copy
from typing import Any

from pydantic import ValidationError

from doneness.core.brief import Brief, UserTool
from doneness.core.errors import InputError
from doneness.core.messages import Json, Message
from doneness.core.protocols import Setup
from doneness.core.task import Call, Limits, Say, Step, Task, TaskInfo, UserCall
from doneness.suites.tau2.check import RewardCheck
from doneness.suites.tau2.checkout import Checkout, first_problem
from doneness.suites.tau2.conversation import ToolRules
from doneness.suites.tau2.environment import Template
from doneness.suites.tau2.world import EnvironmentWorld

# The rules of a simulation hold the original's limits. These only stop what never ends.
_LIMITS = Limits(turns=1_000, calls=10_000, seconds=3_600.0)


class DomainTasks:
    def __init__(self, checkout: Checkout, name: str, retrieval: str | None) -> None:
        self._checkout = checkout
        build = checkout.modules[f"domains.{name}.environment"].get_environment
        environment = build(retrieval_variant=retrieval) if retrieval else build()
        self._template = Template(environment, checkout.modules["data_model.message"].ToolCall)
        self.policy: str = environment.get_policy()
        self._instructions = checkout.prompts.agent(self.policy)
        self._agent_names, self._user_names = map(self._template.names, ("tools", "user_tools"))
        self._agent_tools, self._user_tools = map(self._template.specs, ("tools", "user_tools"))
        if both := self._agent_names & self._user_names:
            raise InputError(f"a tool that both sides have ({min(both)}) is not supported", name)

    def task(self, info: TaskInfo, written: Json, source: str) -> Task:
        prompts = self._checkout.prompts
        try:
            theirs = self._checkout.modules["data_model.tasks"].Task.model_validate(written)
        except ValidationError as error:
            raise InputError(f"{info.id}: {first_problem(error)}", source) from None
        criteria, start = theirs.evaluation_criteria, theirs.initial_state
        if criteria is None:
            raise InputError(f"{info.id}: a task without criteria is not supported", source)
        if start and start.message_history:
            raise InputError(f"{info.id}: message_history is not supported", source)
        template = _logging_gold_reads(self._template, criteria.actions or [])
        template = template.started(start) if start else template
        offered = self._user_tools
        if theirs.user_tools is not None:
            # One unknown name leaves the user with no tool at all, as in the original.
            known = {*theirs.user_tools} <= {tool.name for tool in offered}
            offered = tuple(tool for tool in offered if known and tool.name in theirs.user_tools)
        check, scenario = RewardCheck(criteria, template, prompts), str(theirs.user_scenario)
        return Task(
            id=info.id,
            domain=info.domain,
            scenario=info.scenario,
            fingerprint=info.fingerprint,
            instructions=(self._instructions,),
            world=EnvironmentWorld(
                template=template,
                tools=self._agent_tools + offered,
                user_names=self._user_names,
                assertions=check.assertions,
            ),
            setup=Setup(),
            user=Brief(
                getattr(theirs.user_scenario.instructions, "reason_for_call", scenario),
                prose=scenario,
                tools=tuple(UserTool(tool.name) for tool in offered),
            ),
            target=None,
            checks=(check,),
            checks_ask_judge=bool(info.rubrics),
            solution=_solution(criteria),
            history=(Message("assistant", prompts.greeting),),
            limits=_LIMITS,
            rules=ToolRules(
                agent_names=self._agent_names,
                user_names=self._user_names,
                prompts=prompts,
                user_prompt=prompts.user(scenario, has_tools=bool(offered)),
            ),
            source=source,
        )


def _logging_gold_reads(template: Template, actions: list[Any]) -> Template:
    """Banking records the use of a hidden read-only tool only where a gold action uses it."""
    if not hasattr(template.environment.tools, "set_read_log_allowlist"):
        return template
    template = copy.copy(template)
    template.environment = copy.copy(template.environment)
    template.environment.tools = copy.copy(template.environment.tools)
    hidden = (a.arguments for a in actions if a.name == "call_discoverable_agent_tool")
    names = {name for arguments in hidden if (name := arguments.get("agent_tool_name"))}
    template.environment.tools.set_read_log_allowlist(names)
    return template


def _solution(criteria: Any) -> tuple[Step, ...]:
    steps: list[Step] = [
        (UserCall if action.requestor == "user" else Call)(action.name, action.arguments)
        for action in criteria.actions or ()
    ]
    return (*steps, Say(". ".join([*(criteria.communicate_info or ()), "Done."])))
