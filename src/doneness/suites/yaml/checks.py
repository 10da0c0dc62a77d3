"""Checks written in Python."""

import ast
import asyncio
import inspect
import reprlib
import sys
import traceback
from collections.abc import Callable, Iterator
from copy import deepcopy
from dataclasses import dataclass
from pathlib import Path
from types import FrameType
from typing import Any, Self

from doneness.core.attempt import Reason
from doneness.core.errors import HarnessError, InputError
from doneness.core.messages import DONE, Json, is_error
from doneness.core.names import unknown
from doneness.core.protocols import CheckResult, Evidence, Judge
from doneness.core.records import Change, Row
from doneness.core.usage import Meter
from doneness.state import key_of, table_of
from doneness.system import in_thread, user_code

_BRIEFLY = reprlib.Repr()
_BRIEFLY.maxstring = _BRIEFLY.maxother = 200
_BRIEFLY.maxdict = 12


@dataclass(frozen=True, slots=True)
class CallMade:
    name: str
    arguments: dict[str, Json]
    reply: str
    failed: bool


class Result:
    """What a check looks at. Everything is a copy, and a mistyped table is an error."""

    def __init__(self, evidence: Evidence, history: int = 0) -> None:
        self._evidence, self._messages = evidence, evidence.transcript[history:]

    def before(self, table: str) -> list[Row]:
        """The table's rows at the start."""
        return deepcopy(list(self._evidence.baseline.records.get(self._known(table), ())))

    def after(self, table: str) -> list[Row]:
        """The table's rows at the end."""
        shape = table_of(self._evidence.baseline.schema, table)
        rows: dict[Any, list[Row]] = {}
        for row in self.before(table):
            rows.setdefault(key_of(shape, row), []).append(row)
        for change in self._changes(table):
            if change.before is not None:
                rows[key_of(shape, change.before)].remove(change.before)
            if change.after is not None:
                rows.setdefault(key_of(shape, change.after), []).append(change.after)
        return [row for alike in rows.values() for row in alike]

    def created(self, table: str) -> list[Row]:
        return [change.row for change in self._changes(table) if change.kind == "created"]

    def changed(self, table: str) -> list[Row]:
        """The starting rows that changed, as they are at the end."""
        return [change.row for change in self._changes(table) if change.kind == "changed"]

    def deleted(self, table: str) -> list[Row]:
        return [change.row for change in self._changes(table) if change.kind == "deleted"]

    @property
    def said(self) -> list[str]:
        """The agent's messages to the user."""
        texts = (m.text.replace(DONE, "").strip() for m in self._messages if m.role == "assistant")
        return [text for text in texts if text]

    @property
    def calls(self) -> list[CallMade]:
        made = {call.id: call for message in self._messages for call in message.calls}
        return [
            CallMade(
                call.name,
                deepcopy(dict(call.arguments)),
                reply.text,
                reply.error is not None or is_error(reply.text),
            )
            for reply in self._messages
            if (call := made.get(reply.call_id or ""))
        ]

    def _changes(self, table: str) -> list[Change]:
        self._known(table)
        return deepcopy([change for change in self._evidence.changes if change.table == table])

    def _known(self, table: str) -> str:
        if table not in self._evidence.baseline.schema:
            raise LookupError(unknown("table", table, self._evidence.baseline.schema))
        return table


@dataclass(frozen=True, slots=True)
class PythonCheck:
    """A failed `assert` fails the attempt. Any other exception leaves it ungraded."""

    name: str
    function: Callable[[Result], Any]
    path: Path
    history: int

    @classmethod
    def load(cls, check: str | Callable[..., Any], folder: Path, history: int) -> Self:
        """From a function, or from its name as `file.py:function`."""
        if isinstance(check, str):
            spec, function = check, user_code.load(check, folder)
            path = user_code.source_of(spec, folder)
        else:
            spec, function = check.__name__, check
            code = getattr(inspect.unwrap(check), "__code__", None)
            path = Path(code.co_filename if code else spec)
        if sys.flags.optimize:
            raise InputError("Python runs with -O or PYTHONOPTIMIZE, which skips asserts", spec)
        try:
            inspect.signature(function).bind(None)
        except (TypeError, ValueError):
            raise InputError(f"{spec} must be a function of one argument") from None
        return cls(spec.rpartition(":")[2], function, path, history)

    async def __call__(self, evidence: Evidence, judge: Judge | None, meter: Meter) -> CheckResult:
        try:
            answer = await in_thread(lambda: self.function(Result(evidence, self.history)))
            answer = await answer if inspect.isawaitable(answer) else answer
        except AssertionError as error:
            return self._failed(_explained(error), error)
        except (asyncio.CancelledError, KeyboardInterrupt):
            raise
        except BaseException as error:  # `sys.exit` and `pytest.fail` raise no `Exception`.
            cause = f"{type(error).__name__}: {error}"
            place = self._place(error)
            raise HarnessError(f"the check {self.name} crashed at {place}: {cause}") from error
        if answer is False:
            return self._failed("it returned False", None)
        if answer is not None and answer is not True:
            kind = type(answer).__name__
            raise HarnessError(f"the check {self.name} returned a {kind}; it must use assert")
        return CheckResult()

    def _place(self, error: BaseException) -> str:
        return Path(user_code.place_of(error, self.path)).name

    def _failed(self, cause: str, error: AssertionError | None) -> CheckResult:
        place = f" at {self._place(error)}" if error else ""
        return CheckResult((Reason("check", f"The check {self.name} failed{place}: {cause}"),))


def _explained(error: AssertionError) -> str:
    """The assert's own message, or else the statement with the values that it compared."""
    if str(error):
        return str(error)
    *_, (frame, line) = traceback.walk_tb(error.__traceback__)
    try:
        tree = ast.parse(Path(frame.f_code.co_filename).read_bytes())
    except (OSError, SyntaxError):
        return "an assert does not hold"
    for node in ast.walk(tree):
        if isinstance(node, ast.Assert) and node.lineno <= line <= (node.end_lineno or 0):
            values = ", ".join(dict.fromkeys(_values(node.test, frame)))
            return f"assert {ast.unparse(node.test)}" + (f", where {values}" if values else "")
    return "an assert does not hold"


def _values(test: ast.expr, frame: FrameType) -> Iterator[str]:
    match test:
        case ast.BoolOp(values=parts) | ast.Call(func=ast.Name(id="any" | "all"), args=parts):
            for part in parts:
                yield from _values(part, frame)
        case ast.Compare(left=left, comparators=others):
            for part in (left, *others):
                yield from _values(part, frame)
        case (
            ast.UnaryOp(operand=part) | ast.GeneratorExp(generators=[ast.comprehension(iter=part)])
        ):
            yield from _values(part, frame)
        case _:
            text = ast.unparse(test)
            try:
                # Python keeps no operand of a failed assert, so the check's own code runs again.
                value = _BRIEFLY.repr(eval(text, frame.f_globals | frame.f_locals))
            except Exception:
                return
            if value != text:
                yield f"{text} is {value}"
