"""The episodes that a server holds, each under an unguessable key, and the limits on them."""

import asyncio
from dataclasses import dataclass
from itertools import islice

from doneness.core.errors import HarnessError
from doneness.episode.endpoint_http import MESSAGE_BYTES, new_secret
from doneness.serve.draws import BadReset
from doneness.serve.environment import Environment
from doneness.serve.rollout import Rollout, log
from doneness.serve.schemas import Reset


@dataclass(frozen=True, slots=True)
class Bounds:
    episodes: int = 1024
    message_bytes: int = MESSAGE_BYTES
    idle_seconds: float = 900.0


class Full(Exception):
    """As many episodes are open as the server allows."""


@dataclass(slots=True)
class Seat:
    key: str
    rollout: Rollout
    reset: Reset
    stop_reason: str | None = None
    """Why the client or the server ended the episode, where the episode did not end itself."""

    @property
    def task_id(self) -> str | None:
        """A drawn task's id names its scenario, which is a hint, so it is told only at the end."""
        return self.rollout.task_id if self.reset.task or self.rollout.done else None

    @property
    def reward_type(self) -> str | None:
        if not self.rollout.done:
            return None
        return {1.0: "pass", 0.0: "fail", None: "system_error"}[self.rollout.reward]


class Lobby:
    def __init__(self, environment: Environment, bounds: Bounds) -> None:
        self.environment, self.bounds = environment, bounds
        self.seats: dict[str, Seat] = {}

    async def open(self, reset: Reset) -> Seat:
        """Raises `Full`, `BadReset` or `HarnessError`, with words that a client may read."""
        if self.environment.open_episodes >= self.bounds.episodes:
            raise Full(f"The server is full: it allows {self.bounds.episodes:,} open episodes.")
        try:
            rollout = await self.environment.reset(reset.task, seed=reset.seed, split=reset.split)
        except BadReset:
            raise
        except Exception as error:
            # What is wrong with a task may quote its solution.
            log.warning("A reset failed: %s", error)
            raise HarnessError("the task could not be started; the server's log says why") from None
        self._forget_old_results()
        seat = Seat(new_secret(), rollout, reset)
        self.seats[seat.key] = seat
        return seat

    async def leave(self, seat: Seat) -> None:
        self.seats.pop(seat.key, None)
        await seat.rollout.close()

    async def sweep(self) -> None:
        """Free the sandboxes of clients that fell silent, until cancelled."""
        while True:
            await asyncio.sleep(min(self.bounds.idle_seconds / 4, 5))
            for seat in list(self.seats.values()):
                if seat.rollout.idle_seconds > self.bounds.idle_seconds:
                    if not seat.rollout.done:
                        seat.stop_reason = "idle_timeout"
                    await self.leave(seat)

    def _forget_old_results(self) -> None:
        """A finished episode stays for its client to read the reward, but not without bound."""
        if len(self.seats) >= 3 * self.bounds.episodes:
            finished = (key for key, seat in self.seats.items() if seat.rollout.done)
            for key in list(islice(finished, self.bounds.episodes)):
                del self.seats[key]
