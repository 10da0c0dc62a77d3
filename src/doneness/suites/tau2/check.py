"""The original's reward: every part in a task's `reward_basis` must hold."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any

from doneness import grading
from doneness.core.attempt import EQUIVALENT, NORMAL_ENDINGS, Reason
from doneness.core.errors import HarnessError
from doneness.core.messages import Message, with_user_calls
from doneness.core.protocols import Answer, CheckResult, Evidence, Judge
from doneness.core.records import Change
from doneness.core.usage import Meter
from doneness.suites.tau2 import explain
from doneness.suites.tau2.environment import LiveEnvironment, Template
from doneness.suites.tau2.parts import (
    ACTION,
    COMMUNICATE,
    DB,
    ENV_ASSERTION,
    NL_ASSERTION,
    action_missing,
    assertion_failed,
    ended_early,
    judged_unmet,
    not_said,
)
from doneness.suites.tau2.prompts import Prompts
from doneness.suites.tau2.world import text_of

COLLATERAL = "collateral_write"
"""The flag on a pass that wrote where the solution does not, and no part of the reward looks."""


class RewardCheck:
    """`criteria` is the task's `EvaluationCriteria`. Each reason begins with its part's name."""

    def __init__(self, criteria: Any, template: Template, prompts: Prompts) -> None:
        self._criteria, self._template, self._prompts = criteria, template, prompts
        self._basis = {part.value for part in criteria.reward_basis}
        self._actions = criteria.actions or []
        if criteria.actions is None and criteria.env_assertions is None:
            self._basis.discard(DB)
        self.assertions = (criteria.env_assertions or []) if ENV_ASSERTION in self._basis else []

    async def __call__(self, evidence: Evidence, judge: Judge | None, meter: Meter) -> CheckResult:
        if evidence.ending not in NORMAL_ENDINGS:
            return CheckResult((ended_early(evidence.ending),))
        messages = list(with_user_calls(evidence.transcript))
        schema, changes = evidence.baseline.schema, evidence.changes
        reasons = [*self._assertions(evidence), *self._calls(messages), *self._said(messages)]
        if DB in self._basis and not explain.same_state(self._gold, changes):
            found = list(explain.differences(self._gold, changes, schema))
            found = found or [Reason("wrong_value", "The records are in another order.")]
            flags = [EQUIVALENT] * (not reasons and explain.same_but_for_order(self._gold, changes))
            named = [replace(reason, message=f"{DB}: {reason.message}") for reason in found]
            return CheckResult((*named, *reasons), tuple(flags))
        if judge and not reasons and NL_ASSERTION in self._basis and self._criteria.nl_assertions:
            reasons = await self._judged(messages, judge, meter)
        unchecked = not reasons and DB not in self._basis
        if unchecked and explain.has_collateral(self._solved, changes, schema):
            return CheckResult(flags=(COLLATERAL,))
        return CheckResult(tuple(reasons))

    @cached_property
    def _gold(self) -> Sequence[Change]:
        live = LiveEnvironment(self._template)
        for action in self._actions:
            live.apply(action.name, action.arguments, action.requestor)
        return live.changes()

    @cached_property
    def _solved(self) -> Sequence[Change]:
        """What the gold actions change in a conversation, where both sides are kept in sync."""
        live = LiveEnvironment(self._template)
        for action in self._actions:
            live.call(action.name, action.arguments, action.requestor)
        return live.changes()

    def _assertions(self, evidence: Evidence) -> Iterator[Reason]:
        for text in map(text_of, self.assertions):
            if text not in (evidence.readings or {}):
                raise HarnessError(f"the attempt did not record whether {text}; play it again")
            if not evidence.readings[text]:
                yield assertion_failed(text)

    def _calls(self, messages: Sequence[Message]) -> Iterator[Reason]:
        calls = [call for message in messages for call in message.calls if not call.problem]
        for action in self._actions if ACTION in self._basis else ():
            if not any(action.compare_with_tool_call(call) for call in calls):
                yield action_missing(action.name, action.arguments)

    def _said(self, messages: Sequence[Message]) -> Iterator[Reason]:
        if COMMUNICATE in self._basis and self._criteria.communicate_info:
            said = [m.text.lower().replace(",", "") for m in messages if m.role == "assistant"]
            for info in self._criteria.communicate_info:
                if not any(info.lower() in text for text in said):
                    yield not_said(info)

    async def _judged(
        self, messages: Sequence[Message], judge: Judge, meter: Meter
    ) -> list[Reason]:
        assertions: list[str] = self._criteria.nl_assertions
        lines = [(m.role, (m.text or None) if m.calls else m.text) for m in messages]
        if isinstance(judge, grading.ModelJudge):
            system, request = self._prompts.judge(lines, assertions)
            reply = await judge._model.complete(
                [system], [Message("user", request)], role="judge", meter=meter
            )
            answers = _answers(reply.text)
        else:
            material = "\n".join(f"{role}: {text}" for role, text in lines if text)
            given = await judge.ask(material, assertions, meter)
            answers = list(zip(assertions, given, strict=True))
        unmet = [judged_unmet(text, answer.why) for text, answer in answers if not answer.yes]
        if not unmet and len(answers) < len(assertions):
            raise HarnessError(f"the judge answered {len(answers)} of {len(assertions)} assertions")
        return unmet


def _answers(reply: str) -> list[tuple[str, Answer]]:
    try:
        results = json.loads(reply[reply.index("{") : reply.rindex("}") + 1])["results"]
        if all(isinstance(result["metExpectation"], bool) for result in results):
            return [
                (str(r["expectedOutcome"]), Answer(r["metExpectation"], str(r["reasoning"])))
                for r in results
            ]
    except (ValueError, LookupError, TypeError):
        pass
    raise HarnessError(f"the judge's reply is not in the form asked for: {reply[:200]!r}")
