"""The result rows that `tb infer` writes and `tb agg` reads, to and from our attempts."""

import json
import re
from collections import Counter
from collections.abc import Iterator, Sequence

from pydantic import BaseModel, StrictBool, ValidationError

from doneness.core.attempt import Attempt, Reason, Verdict
from doneness.core.errors import InputError
from doneness.core.messages import Json
from doneness.core.task import TaskInfo
from doneness.core.usage import Usage
from doneness.suites.thinkingbox.messages import from_theirs, to_theirs

_FINISH_REASONS = {
    "goodbye": "user_done",
    "turn_limit": "user_limit",
    "agent_crash": "agent_error",
    **dict.fromkeys(("call_limit", "time_limit", "context_overflow"), "agent_limit"),
    **{name: name for name in ("end_turn_tool", "agent_limit", "user_limit", "no_user_llm")},
}
_ENDINGS = {"user_done": "goodbye", "agent_error": "agent_crash"}
_DIFFERENCE = re.compile(r"Path: (.+)\n +Type: (.+)\n +Result: +(.*)\n +Golden: +(.*)")
_CELL = re.compile(r"([^\[.]+)(?:\[\d+\](?:\.([^\[.]+))?)?")


class _TestResult(BaseModel):
    result: StrictBool
    is_system_error: StrictBool = False
    tb: str = ""
    line_content: str = ""


class _Usage(BaseModel):
    input_tokens: int = 0
    output_tokens: int = 0
    input_tokens_details: dict[str, int] = {}
    output_tokens_details: dict[str, int] = {}


class _Metadata(BaseModel):
    scenario: str = ""
    execution_time: float = 0.0
    error: Json = None


class _Row(BaseModel):
    uid: str
    messages: list[dict[str, Json]]
    test_result: _TestResult | None = None
    usage: list[_Usage] | None = None
    metadata: _Metadata = _Metadata()
    is_system_error: StrictBool = False
    finish_reason: str = "done"


def are_results(text: str) -> bool:
    try:
        first, _ = json.JSONDecoder().raw_decode(text, len(text) - len(text.lstrip()))
    except (ValueError, RecursionError):
        return False
    return isinstance(first, dict) and {"uid", "messages"} <= first.keys()


def read_results(text: str, name: str) -> tuple[list[TaskInfo], list[Attempt]]:
    """A task's rows are its attempts, in the order of the file."""
    infos: dict[str, TaskInfo] = {}
    attempts: list[Attempt] = []
    counts: Counter[str] = Counter()
    for number, line in enumerate(text.split("\n"), 1):
        if not line.strip():
            continue
        try:
            row = _Row.model_validate(json.loads(line))
            attempts.append(_attempt(row, counts[row.uid]))
        except ValidationError as error:
            first = error.errors()[0]
            cause = f"{'.'.join(map(str, first['loc'])) or 'the row'}: {first['msg']}"
            raise InputError(cause, f"{name}:{number}") from None
        except (ValueError, RecursionError) as error:
            cause = f"this is not a whole result of `tb infer` ({getattr(error, 'msg', error)})"
            raise InputError(cause, f"{name}:{number}") from None
        counts[row.uid] += 1
        if row.uid not in infos or not infos[row.uid].domain:
            infos[row.uid] = TaskInfo(row.uid, row.metadata.scenario, row.uid, fingerprint="")
    return list(infos.values()), attempts


def _attempt(row: _Row, index: int) -> Attempt:
    used = Usage(cost=None)
    for one in row.usage or ():
        cached = one.input_tokens_details.get("cached_tokens", 0)
        reasoning = one.output_tokens_details.get("reasoning_tokens", 0)
        used += Usage(1, 0, one.input_tokens, cached, one.output_tokens, reasoning)
    ending = _ENDINGS.get(row.finish_reason, row.finish_reason)
    return Attempt(
        row.uid,
        index,
        _verdict(row),
        from_theirs(row.messages),
        ending="error" if row.is_system_error else ending,
        usage={"agent": used} if row.usage else {},
        seconds=row.metadata.execution_time,
    )


def _verdict(row: _Row) -> Verdict:
    test, error = row.test_result, row.metadata.error
    if row.is_system_error:
        cause = error.get("message") if isinstance(error, dict) else error
        return Verdict("error", (Reason("error", str(cause or "A system error.")),))
    if test is None or test.is_system_error:
        cause = f"The test broke: {test.tb.strip()}" if test else "No test was run."
        return Verdict("error", (Reason("error", cause),))
    if test.result:
        return Verdict("pass")
    said = f"The test failed at `{test.line_content.strip()}`: {test.tb.strip()}"
    return Verdict("fail", tuple(_differences(test.tb)) or (Reason("check", said),))


def _differences(message: str) -> Iterator[Reason]:
    """The benchmark's tests list them in their assertion, by position rather than by key."""
    for path, kind, actual, expected in _DIFFERENCE.findall(message):
        cell = _CELL.match(path)
        table, field = cell.groups() if cell else (None, None)
        if kind == "value mismatch":
            text = f"{path} should be {expected}, but is {actual}."
            yield Reason("wrong_value", text, table, None, field, expected, actual)
        elif kind.startswith("missing in result"):
            yield Reason("missing", f"{path} is missing.", table, None, field)
        elif kind.startswith("present in result"):
            yield Reason("extra", f"{path} should not be there.", table, None, field)
        elif kind != "length mismatch":
            yield Reason("wrong_value", f"{path}: {kind}.", table, None, field)


def result_row(info: TaskInfo, attempt: Attempt, instructions: Sequence[str]) -> Json:
    verdict, ungraded = attempt.verdict, attempt.verdict.status == "error"
    reasons = "\n".join(reason.message for reason in verdict.reasons)
    system = [{"T": "Text", "metadata": {}, "role": "system", "content": t} for t in instructions]
    metadata: Json = {
        "scenario": info.domain,
        "repetition": attempt.index,
        "execution_time": attempt.seconds,
    }
    if ungraded:
        metadata["error"] = {"type": "HarnessError", "message": reasons, "tb": ""}
    test_result = {
        "result": verdict.status == "pass",
        "reward": float(verdict.status == "pass"),
        "is_system_error": False,
        "tb": reasons,
        "line_content": reasons.partition("\n")[0],
        "metadata": {"flags": list(verdict.flags)},
    }
    used = attempt.usage.get("agent")
    return {
        "uid": attempt.task,
        "messages": system + to_theirs(attempt.transcript),
        "test_result": None if ungraded else test_result,
        "usage": [_their_usage(used)] if used else [],
        "metadata": metadata,
        "is_system_error": ungraded,
        "finish_reason": _FINISH_REASONS.get(attempt.ending, "done"),
    }


def _their_usage(used: Usage) -> Json:
    return {
        "input_tokens": used.input_tokens,
        "input_tokens_details": {"cached_tokens": used.cached_tokens},
        "output_tokens": used.output_tokens,
        "output_tokens_details": {"reasoning_tokens": used.reasoning_tokens},
        "total_tokens": used.input_tokens + used.output_tokens,
    }
