"""Read other tools' trial results: one row per attempt, as CSV, JSON lines or JSON."""

import csv
import io
import json
import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import count, islice
from typing import TypeAlias

from doneness.core.attempt import Status
from doneness.core.errors import InputError
from doneness.core.messages import Json

_TASK = ("task", "task_id", "task_name", "uid", "sample_id", "case", "case_id", "test", "id")
_OUTCOME = (
    "verdict",
    "reward",
    "passed",
    "pass",
    "success",
    "correct",
    "score",
    "result",
    "outcome",
    "status",
)
_ATTEMPT = ("attempt", "trial", "epoch", "repeat", "repetition")
_WORDS: Mapping[Status, Sequence[str]] = {
    "pass": ("pass", "passed", "true", "yes", "y", "success", "ok", "correct", "c"),
    "fail": ("fail", "failed", "false", "no", "n", "failure", "incorrect", "i"),
    "error": ("error", "errored", "ungraded", "", "null", "none", "nan", "na", "n/a", "#n/a"),
}
_TOTALS = ("total", "totals", "grand total", "sum", "average", "mean")
_DELIMITERS = ",;\t|"
_MOST_TITLE_ROWS = 20
_UNNUMBERED = -1
_NUMBER = re.compile(r"([+-]?(?:\d+[.,]?\d*|[.,]\d+)(?:e[+-]?\d+)?)\s*(%?)")

_Row: TypeAlias = tuple[str, Mapping[str, Json]]
"""Where a row stands, and its values by plain column name."""


@dataclass(frozen=True, slots=True)
class Trial:
    task: str
    index: int
    status: Status
    domain: str
    scenario: str


def read_trials(text: str, name: str) -> list[Trial]:
    """Parse the trials, keeping their numbers. Those without one are numbered in file order."""
    is_json = re.match(r"\s*(\{|\[\s*[{\]])", text)
    rows = list(_json_rows(text, name)) if is_json else _without_total(list(_csv_rows(text, name)))
    _check_task_column([row for _, row in rows], name)
    trials: list[Trial] = []
    places: dict[tuple[str, str, str], str] = {}
    for place, row in rows:
        task, label = _cell(row, _TASK), _cell(row, _ATTEMPT)
        whole = re.fullmatch(r"(\d{1,4})(?:[.,]0+)?", label)
        number = int(whole[1]) if whole else _UNNUMBERED
        label = label if number == _UNNUMBERED else str(number)
        if not task:
            raise InputError(f"no task is named; {_needs(row)}", place)
        status = _status(row, place)
        domain = _cell(row, ("domain",))
        if label and (domain, task, label) in places:
            raise InputError(
                f"attempt {label} of task {task} is also at {places[domain, task, label]}; "
                "a file holds one agent's results, each attempt once",
                place,
            )
        places[domain, task, label] = place
        trials.append(Trial(task, number, status, domain, _cell(row, ("scenario",))))
    if not trials:
        raise InputError("there are no trials in this file", name)
    return _numbered(_told_apart(trials))


def _check_task_column(rows: Sequence[Mapping[str, Json]], name: str) -> None:
    """Some tools give the whole evaluation's name as `task`, and tell its tasks apart by `id`."""
    columns = [column for column in _TASK if rows and column in rows[0]]
    tasks = [(_cell(row, ("domain",)), _cell(row, _TASK)) for row in rows]
    labels = [_cell(row, _ATTEMPT) for row in rows]
    if all(labels) and len(set(zip(tasks, labels, strict=True))) == len(rows):
        return
    for other in columns[1:]:
        pairs = {(task, _cell(row, (other,))) for task, row in zip(tasks, rows, strict=True)}
        is_row_id = other in ("id", "uid") and len(pairs) == len(rows) and len(set(tasks)) > 1
        if len(pairs) > len(set(tasks)) and not is_row_id:
            raise InputError(
                f"rows with the same {columns[0]} differ in {other}, so either may name the task. "
                f"If {other} does, rename {columns[0]} to domain; if not, rename {other} to row",
                name,
            )


def _numbered(trials: Sequence[Trial]) -> list[Trial]:
    """Give each trial without a number the lowest that its task has free."""
    taken = {(trial.task, trial.index) for trial in trials}
    numbers: defaultdict[str, Iterator[int]] = defaultdict(count)
    return [
        replace(trial, index=next(n for n in numbers[trial.task] if (trial.task, n) not in taken))
        if trial.index == _UNNUMBERED
        else trial
        for trial in trials
    ]


def _without_total(rows: Sequence[_Row]) -> Sequence[_Row]:
    """A spreadsheet's last row may sum up the others. A task may also be named `sum`."""
    names = [_cell(row, _TASK).lower().rstrip(":") for _, row in rows]
    if not names or names[-1] not in _TOTALS or names.count(names[-1]) > 1:
        return rows
    others_repeat = len(set(names)) < len(names)
    outcome = _cell(rows[-1][1], _OUTCOME)
    return rows[:-1] if others_repeat or not outcome or not _meaning(outcome) else rows


def _told_apart(trials: Sequence[Trial]) -> list[Trial]:
    """Benchmarks number each domain's tasks from 0, so an id alone may stand for several."""
    shared = len({(t.domain, t.task) for t in trials}) > len({t.task for t in trials})
    named = []
    for trial in trials:
        task = f"{trial.domain}/{trial.task}" if shared else trial.task
        named.append(Trial(task, trial.index, trial.status, trial.domain, trial.scenario or task))
    return named


def _status(row: Mapping[str, Json], place: str) -> Status:
    column = _first(row, _OUTCOME)
    if column is None:
        raise InputError(f"no outcome is given; {_needs(row)}", place)
    value = _cell(row, (column,))
    if status := _meaning(value):
        return status
    raise InputError(
        f"{column} is {value[:60]!r}, which is neither a pass nor a failure; "
        "write 1 or 0, true or false, or pass, fail or error",
        place,
    )


def _meaning(value: str) -> Status | None:
    for status, words in _WORDS.items():
        if value.lower() in words:
            return status
    if found := _NUMBER.fullmatch(value.lower()):
        number = float(found[1].replace(",", ".")) / (100 if found[2] else 1)
        # tau-bench allows the same slack, for rewards that are products of floats.
        if abs(number - 1) <= 1e-6:
            return "pass"
        if number == 0:
            return "fail"
    return None


def _json_rows(text: str, name: str) -> Iterator[_Row]:
    """Objects in a row, however they are laid out over lines, or arrays of them."""
    decoder, gap = json.JSONDecoder(), re.compile(r"[\s\ufeff]*")
    end, line = 0, 1
    while (blank := gap.match(text, end)) and (start := blank.end()) < len(text):
        line += text.count("\n", end, start)
        try:
            value, end = decoder.raw_decode(text, start)
        except json.JSONDecodeError as error:
            raise InputError(f"this is not JSON: {error.msg}", f"{name}:{error.lineno}") from None
        except (RecursionError, ValueError):
            raise InputError("a value is too deep or too long", f"{name}:{line}") from None
        if isinstance(value, list):
            items = [(f"{name}, item {n}", item) for n, item in enumerate(value, 1)]
        else:
            items = [(f"{name}:{line}", value)]
        for place, item in items:
            if not isinstance(item, dict):
                raise InputError("a trial must be a JSON object", place)
            yield place, {_plain(key): cell for key, cell in item.items()}
        line += text.count("\n", start, end)


def _csv_rows(text: str, name: str) -> Iterator[_Row]:
    # Another tool's file may hold whole transcripts in a column that we do not read.
    csv.field_size_limit(max(csv.field_size_limit(), len(text)))
    delimiter, start, header = _header(text, name)
    for column in (_first(header, _TASK), _first(header, _OUTCOME)):
        if header.count(column or "") > 1:
            raise InputError(f"two columns are named {column}", f"{name}:{start}")
    lines = islice(io.StringIO(text), start, None)
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=True)
    needed = max(header.index(_first(header, names) or "") for names in (_TASK, _OUTCOME))
    try:
        for cells in reader:
            place = f"{name}:{start + reader.line_num}"
            if not "".join(cells).strip() or [_plain(cell) for cell in cells] == header:
                continue
            if len(cells) <= needed or "".join(cells[len(header) :]).strip():
                cause = f"this row has {len(cells)} cells, and the header has {len(header)}"
                raise InputError(cause, place)
            yield place, dict(zip(header, cells, strict=False))
    except csv.Error as error:
        raise InputError(f"this is not CSV: {error}", f"{name}:{start + reader.line_num}") from None


def _header(text: str, name: str) -> tuple[str, int, list[str]]:
    """The delimiter, line number and names of the first line that has the columns we need."""
    for number, line in enumerate(islice(io.StringIO(text), _MOST_TITLE_ROWS), 1):
        for delimiter in _DELIMITERS:
            cells = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), [])
            names = [_plain(cell) for cell in cells]
            if _first(names, _TASK) and _first(names, _OUTCOME):
                return delimiter, number, names
    if not text.strip():
        raise InputError("the file is empty", name)
    raise InputError(f"no header was found; {_needs([text.strip().splitlines()[0]])}", f"{name}:1")


def _needs(found: Iterable[str]) -> str:
    return (
        f"a trial needs a task ({', '.join(_TASK)}) and an outcome ({', '.join(_OUTCOME)}), "
        f"but here is {', '.join(found)[:120]!r}"
    )


def _plain(name: str) -> str:
    """`Task ID`, `taskId` and `task-id` are all `task_id`."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name)
    return "_".join(re.findall(r"[^\W_]+", spaced.lower()))


def _first(present: Iterable[str], names: Sequence[str]) -> str | None:
    return next((name for name in names if name in present), None)


def _cell(row: Mapping[str, Json], names: Sequence[str]) -> str:
    value = row.get(_first(row, names) or names[0])
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    return "" if value is None else unicodedata.normalize("NFC", str(value).strip())
