"""A dataset's own test function, as the check that decides an attempt."""

import ast
import traceback
import warnings
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from types import CodeType
from typing import Any

from doneness.core.attempt import Reason
from doneness.core.errors import HarnessError
from doneness.core.messages import Json
from doneness.core.protocols import Answer, CheckResult, Evidence, Judge
from doneness.core.usage import Meter
from doneness.suites.thinkingbox import framework
from doneness.suites.thinkingbox.cases import TEST_FUNCTION
from doneness.suites.thinkingbox.context import context_of
from doneness.suites.thinkingbox.dataset import Test
from doneness.suites.thinkingbox.explain import explain
from doneness.suites.thinkingbox.prepare import GOLDEN_HASH, RESULT_HASH, Part

_MOST_RUNS = 200
_LONGEST_MESSAGE = 1000

_Question = tuple[str, str]


class _Unanswered(BaseException):
    """Their judge is synchronous and ours is not: the test stops, to run again with an answer."""


@dataclass(frozen=True, slots=True)
class _Run:
    failure: Reason | None = None
    question: _Question | None = None
    """The test got no further than this."""


@dataclass(frozen=True)
class TestCheck:
    __test__ = False

    test: Test
    parts: Mapping[str, Part]
    instructions: tuple[str, ...]
    history: int
    end_turn: frozenset[str]

    async def __call__(self, evidence: Evidence, judge: Judge | None, meter: Meter) -> CheckResult:
        effects = self.effects(evidence.readings)
        if judge is None:
            failure = self._without_judge(evidence, effects)
        else:
            failure = await self._with_judge(evidence, effects, judge, meter)
        return self._explained(failure, evidence, effects) if failure else CheckResult()

    def effects(self, readings: Json) -> dict[str, Json]:
        """By server, as the servers reported them."""
        if not isinstance(readings, dict) or readings.keys() != self.parts.keys():
            raise HarnessError("the attempt holds no effects of this task's servers")
        return {s: part.origin.edited(readings[s]["effects"]) for s, part in self.parts.items()}

    def _explained(self, failure: Reason, evidence: Evidence, effects: Json) -> CheckResult:
        off = {s: e for s, e in effects.items() if e.get(RESULT_HASH) != e.get(GOLDEN_HASH)}
        if not off or failure.cause == "reply":
            return CheckResult((failure,))
        righted = effects | {s: e | {RESULT_HASH: e.get(GOLDEN_HASH)} for s, e in off.items()}
        try:
            remaining = self._without_judge(evidence, righted)
        except HarnessError:
            remaining = None
        if remaining == failure:
            return CheckResult((failure,))  # It was not the hash that the test objected to.
        found = [
            explain(self.parts[s], e, evidence.baseline, evidence.changes) for s, e in off.items()
        ]
        reasons = [reason for finding in found for reason in finding.reasons]
        if remaining:
            return CheckResult((*reasons, remaining))
        return CheckResult(tuple(reasons), found[0].flags if all(f.flags for f in found) else ())

    async def _with_judge(
        self, evidence: Evidence, effects: Json, judge: Judge, meter: Meter
    ) -> Reason | None:
        answers: list[Answer] = []
        for _ in range(_MOST_RUNS):
            run = self._run(evidence, effects, answers)
            if run.question is None:
                return run.failure
            material, question = run.question
            (answer,) = await judge.ask(material or "(Nothing was said.)", [question], meter)
            answers.append(answer)
        raise HarnessError(f"the test asks the judge more than {_MOST_RUNS} questions")

    def _without_judge(self, evidence: Evidence, effects: Json) -> Reason | None:
        """A test may want a no as well as a yes, so it fails only if no answers would do."""
        first: Reason | None = None
        untried: list[tuple[Answer, ...]] = [()]
        for _ in range(_MOST_RUNS):
            if not untried:
                break
            answers = untried.pop()
            run = self._run(evidence, effects, answers)
            if run.question:
                untried += [(*answers, Answer(False)), (*answers, Answer(True))]
            elif run.failure is None:
                return None
            elif first is None or (first.cause == "reply" and run.failure.cause != "reply"):
                first = run.failure
        if first is None:
            raise HarnessError(f"the test asks the judge more than {_MOST_RUNS} questions")
        return first

    @cached_property
    def _code(self) -> CodeType:
        with warnings.catch_warnings(action="ignore"):
            # Under `python -O`, a test without its assertions would pass everything.
            return compile(self.test.case.code, f"<{self.test.id}>", "exec", optimize=0)

    def _run(self, evidence: Evidence, effects: Json, answers: Sequence[Answer]) -> _Run:
        asked: list[_Question] = []
        asked_at: list[int] = []

        def ask(material: str, question: str) -> tuple[bool, str]:
            asked.append((material, str(question)))
            if len(asked) > len(answers):
                raise _Unanswered
            asked_at[:] = self._lines(traceback.walk_stack(None))[:1]
            return answers[len(asked) - 1].yes, answers[len(asked) - 1].why

        x = self._context(evidence, effects)
        names, error, reward = framework.namespace(), None, None
        try:
            exec(self._code, names)
            reward = names[TEST_FUNCTION](x=x, judge=framework.Judge(ask))
        except (Exception, SystemExit, _Unanswered) as raised:
            error = raised
        if len(asked) > len(answers):
            return _Run(question=asked[len(answers)])
        if error is None:
            if reward is None or (isinstance(reward, int | float) and 0 <= reward <= 1):
                return _Run()
            raise HarnessError(f"{self.test.place}: the test returned {reward!r}, not a reward")
        line = (self._lines(traceback.walk_tb(error.__traceback__)) or [1])[-1]
        if not isinstance(error, AssertionError):
            raise HarnessError(f"the test broke at {self._place(line)}: {error!r}")
        if asked_at and self._statement(line) == self._statement(asked_at[0]):
            question, answer = asked[-1][1], answers[len(asked) - 1]
            message = f"The judge answered {'yes' if answer.yes else 'no'} to: {question}"
            return _Run(Reason("reply", f"{message} {answer.why}".strip(), expected=question))
        said = str(error).strip()[:_LONGEST_MESSAGE] or self._statement(line)[1]
        return _Run(Reason("check", f"The test failed at {self._place(line)}: {said}"))

    def _context(self, evidence: Evidence, effects: Json) -> framework.TestContext:
        init_result = {server: read["init_result"] for server, read in evidence.readings.items()}
        return context_of(
            self.instructions,
            evidence.transcript,
            self.history,
            self.end_turn,
            effects,
            init_result,
        )

    def _lines(self, frames: Any) -> list[int]:
        return [line for f, line in frames if f.f_code.co_filename == self._code.co_filename]

    def _place(self, line: int) -> str:
        lines = self.test.case.code_lines
        return f"{self.test.path.name}:{lines[min(line, len(lines)) - 1]}"

    def _statement(self, line: int) -> tuple[int, str]:
        """Where the innermost statement around a line starts, and its text."""
        with warnings.catch_warnings(action="ignore"):
            nodes = ast.walk(ast.parse(self.test.case.code))
        around = [
            node
            for node in nodes
            if isinstance(node, ast.stmt) and node.lineno <= line <= (node.end_lineno or 0)
        ]
        return (around[-1].lineno, ast.unparse(around[-1])) if around else (line, "")
