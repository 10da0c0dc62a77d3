"""An agent that repeats recorded calls."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from doneness.agents.scripted.steps import Steps
from doneness.core.errors import InputError
from doneness.core.messages import Json
from doneness.core.task import Call, Say, Step
from doneness.episode import Episode


@dataclass(frozen=True, slots=True)
class Replay:
    attempts: Mapping[str, Sequence[Sequence[Step]]]
    """By task, in the order of the file."""
    places: Mapping[str, str]
    """Where each task is first named, as `file:line`."""

    @classmethod
    def load(cls, path: Path) -> Self:
        try:
            text = path.read_text(encoding="utf-8-sig")
        except OSError as error:
            raise InputError(error.strerror or str(error), str(path)) from None
        except UnicodeDecodeError:
            raise InputError("this is not UTF-8 text; save it as UTF-8", str(path)) from None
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
    said = entry.get("say")
    if said is not None and not isinstance(said, str):
        raise InputError('"say" must be text', place)
    return entry["task"], steps if said is None else [*steps, Say(said)]


def _read_call(call: Json, place: str) -> Call:
    if not isinstance(call, dict) or not isinstance(call.get("name"), str):
        raise InputError('each call must be an object with a "name"', place)
    arguments = call.get("arguments")
    if arguments is not None and not isinstance(arguments, dict):
        raise InputError(f'the "arguments" of {call["name"]} must be an object', place)
    return Call(call["name"], arguments or {})
