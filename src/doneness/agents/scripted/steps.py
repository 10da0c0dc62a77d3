"""Agents that follow written steps instead of thinking."""

from collections.abc import Sequence
from dataclasses import dataclass

from doneness.core.errors import InputError
from doneness.core.messages import DONE
from doneness.core.task import Say, Step, Task, UserCall, filled
from doneness.episode import Episode


@dataclass(frozen=True, slots=True)
class Steps:
    """Plays these steps, going on after a tool error. A last `Say` ends the episode."""

    steps: Sequence[Step]

    async def play(self, episode: Episode) -> None:
        replies: dict[str, str] = {}
        for number, step in enumerate(self.steps, start=1):
            if episode.done:
                return
            if isinstance(step, Say):
                last = number == len(self.steps) and not step.text.rstrip().endswith(DONE)
                await episode.say(f"{step.text} {DONE}".strip() if last else step.text)
            else:
                call = episode.user_call if isinstance(step, UserCall) else episode.call
                reply = await call(step.tool, filled(step.arguments, replies))
                if step.name and reply:
                    replies[step.name] = reply.text


def solution_of(task: Task) -> Sequence[Step]:
    if task.solution is None:
        raise InputError(f"task {task.id} has no solution to play", task.source or None)
    return task.solution


@dataclass(frozen=True, slots=True)
class Reference:
    """Plays the task's solution."""

    async def play(self, episode: Episode) -> None:
        await Steps(solution_of(episode.task)).play(episode)


@dataclass(frozen=True, slots=True)
class Nothing:
    """Says that the job is done, and does none of it."""

    async def play(self, episode: Episode) -> None:
        await episode.say(f"That is all taken care of. {DONE}")
