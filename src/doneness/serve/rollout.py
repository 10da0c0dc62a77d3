"""One episode that someone else steps through, up to its reward."""

import asyncio
import logging
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Self

from doneness.core.attempt import Attempt
from doneness.core.errors import described
from doneness.core.messages import Json, Message
from doneness.episode import (
    Episode,
    chat_messages,
    chat_tokens,
    chat_tools,
    from_chat,
    to_chat,
    tool_call,
    ungraded_attempt,
)
from doneness.grading import reward_of

log = logging.getLogger("doneness.serve")


@dataclass(frozen=True, slots=True, kw_only=True)
class RewardOptions:
    graded: bool = False
    parts: bool = False


@dataclass(frozen=True, slots=True)
class StepResult:
    messages: list[dict[str, Json]]
    """The tools' replies or the user's, in chat format."""
    done: bool
    reward: float | None
    """None until the episode is done, and for good where it is ungraded."""
    reward_parts: dict[str, float | None] | None = None
    """Given with the reward, if the environment was asked for them."""


class Rollout:
    """No step raises for a fault of the harness: the episode ends, with no reward."""

    def __init__(
        self, episode: Episode, on_end: Callable[["Rollout"], None], rewards: RewardOptions
    ) -> None:
        self.episode, self.rewards = episode, rewards
        self.reward: float | None = None
        self.reward_parts: dict[str, float | None] | None = None
        self.attempt: Attempt | None = None
        """The verdict and its reasons, once graded. They give the target away."""
        self.done = False
        self.steps = 0
        self._on_end = on_end
        self._one_at_a_time = asyncio.Lock()
        self._last_step = time.monotonic()

    @property
    def task_id(self) -> str:
        return self.episode.task.id

    @property
    def tools(self) -> list[Json]:
        return chat_tools(self.episode.tools)

    @property
    def messages(self) -> list[dict[str, Json]]:
        """The instructions and the conversation so far: all that the policy may see."""
        return chat_messages(self.episode.instructions, self.episode.transcript)

    @property
    def tokens(self) -> list[dict[str, Json]]:
        """The token ids and log-probabilities that steps came with, and each `message`'s index."""
        return chat_tokens(self.episode.transcript)

    @property
    def idle_seconds(self) -> float:
        return 0.0 if self._one_at_a_time.locked() else time.monotonic() - self._last_step

    async def step(self, message: Mapping[str, Json]) -> StepResult:
        """Take an assistant message: its `tool_calls` are run, or else the user hears `content`."""
        return self._step_of(await self.take(from_chat(message)))

    async def call(self, name: str, arguments: Mapping[str, Json] | None = None) -> StepResult:
        call = tool_call(name, dict(arguments or {}))
        return self._step_of(await self.take(Message("assistant", calls=(call,))))

    async def say(self, text: str) -> StepResult:
        return self._step_of(await self.take(Message("assistant", text)))

    async def finish(self) -> StepResult:
        """End the episode where it stands, and grade it."""
        await self.take(None)
        return self._step_of(())

    async def take(self, message: Message | None) -> Sequence[Message]:
        """What followed the message in the transcript. None ends the episode."""
        async with self._one_at_a_time:
            if self.done:
                return ()
            added: Sequence[Message] = ()
            try:
                if message is not None:
                    self.steps += 1
                    added = await self.episode.step(message)
            except Exception as error:
                self.episode.end("error", described(error))
            except asyncio.CancelledError:
                self.episode.end("error", "A step was cancelled halfway.")
                raise
            if message is None or self.episode.done:
                self._end(await self._graded())
            self._last_step = time.monotonic()
            return added

    async def close(self) -> None:
        """Free the sandbox. An episode that has not ended is neither graded nor stored."""
        async with self._one_at_a_time:
            if not self.done:
                self._end(None)
                try:
                    await self.episode.close()
                except Exception as error:
                    log.warning("%s: could not free a sandbox: %s", self.task_id, error)

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()

    async def _graded(self) -> Attempt:
        try:
            attempt = await self.episode.finish()
            self._set_reward(attempt)
        except Exception as error:
            attempt = ungraded_attempt(self.task_id, 0, error, transcript=self.episode.transcript)
        if attempt.verdict.status == "error":
            log.warning("%s is ungraded: %s", self.task_id, attempt.verdict.reasons[0].message)
        return attempt

    def _set_reward(self, attempt: Attempt) -> None:
        if attempt.verdict.status == "error":
            return
        reward = float(attempt.verdict.status == "pass")
        if self.rewards.graded or self.rewards.parts:
            detailed = reward_of(self.episode.task, attempt, self.episode.baseline)
            reward = detailed.score if self.rewards.graded else reward
            self.reward_parts = detailed.parts if self.rewards.parts else None
        self.reward = reward

    def _end(self, attempt: Attempt | None) -> None:
        self.attempt, self.done = attempt, True
        self._on_end(self)

    def _step_of(self, added: Sequence[Message]) -> StepResult:
        messages = [to_chat(message) for message in added]
        return StepResult(messages, self.done, self.reward, self.reward_parts)
