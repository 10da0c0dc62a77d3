"""An agent that repeats recorded calls."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from difflib import get_close_matches
from pathlib import Path
from typing import Self

from doneness.agents.scripted.steps import Steps
from doneness.core.errors import InputError
from doneness.core.messages import Json
from doneness.core.task import Call, Say, Step, UserCall
from doneness.episode import Episode
from doneness.system import read_text

_OTHER_NAMES = {
    "arguments": ("args", "kwargs", "params", "parameters", "input", "inputs", "tool_input"),
    "say": ("says", "said"),
}


@dataclass(frozen=True, slots=True)
class Replay:
    attempts: Mapping[str, Sequence[Sequence[Step]]]
    """By task, in the order of the file."""
    places: Mapping[str, str]
    """Where each task is first named, as `file:line`."""

    @classmethod
    def load(cls, path: Path) -> Self:
        text = read_text(path)
        if text.lstrip().startswith("["):
            raise InputError("this is a JSON array; write one object on each line", f"{path}:1")
        attempts: dict[str, list[Sequence[Step]]] = {}
        places: dict[str, str] = {}
        for number, line in enumerate(text.split("\n"), start=1):
            if line.strip():
                place = f"{path}:{number}"
                task, steps = _read_line(line, place)
                attempts.setdefault(task, []).append(steps)
                places.setdefault(task, place)
        if not attempts:
            raise InputError("the file holds no attempt", str(path))
        return cls(attempts, places)

    async def play(self, episode: Episode) -> None:
        await Steps(self.attempts[episode.task.id][episode.index]).play(episode)


def _read_line(line: str, place: str) -> tuple[str, list[Step]]:
    try:
        entry = json.loads(line)
    except (ValueError, RecursionError) as error:
        cause = getattr(error, "msg", "nested too deeply")
        raise InputError(f"each line must be one JSON object ({cause})", place) from None
    if not isinstance(entry, dict) or not isinstance(entry.get("task"), str):
        raise InputError('each line must be an object with a "task" that is text', place)
    if not isinstance(entry.get("calls"), list):
        raise InputError('"calls" must be a list, which may be empty', place)
    steps: list[Step] = [_read_call(call, place) for call in entry["calls"]]
    said = _optional(entry, "say", place)
    if said is not None and not isinstance(said, str):
        raise InputError('"say" must be text', place)
    return entry["task"], steps if said is None else [*steps, Say(said)]


def _read_call(call: Json, place: str) -> Call:
    if not isinstance(call, dict) or not isinstance(call.get("name"), str):
        raise InputError('each call must be an object with a "name"', place)
    arguments = _optional(call, "arguments", place)
    if arguments is not None and not isinstance(arguments, dict):
        raise InputError(f'the "arguments" of {call["name"]} must be an object', place)
    if (by := call.get("by", "agent")) not in ("agent", "user"):
        raise InputError(f'the "by" of {call["name"]} must be "agent" or "user"', place)
    return (UserCall if by == "user" else Call)(call["name"], arguments or {})


def _optional(entry: Mapping[str, Json], key: str, place: str) -> Json:
    """Other keys are ignored, but not one that holds what was meant for this one."""
    if entry.get(key) is None:
        for other, value in entry.items():
            if value and get_close_matches(other.lower(), [key, *_OTHER_NAMES[key]], cutoff=0.85):
                raise InputError(f'"{other}" would be ignored; name it "{key}"', place)
    return entry.get(key)
