"""The server's sessions, each an episode under an unguessable key, and their limits."""

import asyncio
from dataclasses import dataclass
from itertools import islice

from doneness.core.errors import HarnessError
from doneness.mcp import MESSAGE_BYTES, new_secret
from doneness.serve.environment import Environment
from doneness.serve.rollout import Rollout, log
from doneness.serve.sampling import BadReset
from doneness.serve.schemas import Reset

UNGRADED = "The episode is ungraded, through no fault of the agent. The server's log says why."


@dataclass(frozen=True, slots=True)
class ServerLimits:
    episodes: int = 1024
    message_bytes: int = MESSAGE_BYTES
    idle_seconds: float = 900.0


class ServerFull(Exception):
    """As many episodes are open as the server allows."""


@dataclass(slots=True)
class Session:
    key: str
    rollout: Rollout
    reset: Reset
    stop_reason: str | None = None
    """Why the client or the server ended the episode, where the episode did not end itself."""
    reward_sent: bool = False
    """To a client that adds up the rewards of its steps."""

    @property
    def task_id(self) -> str | None:
        """The task's id. A generated id names its scenario, so it is hidden until the end."""
        return self.rollout.task_id if self.reset.task or self.rollout.done else None

    @property
    def reward_type(self) -> str | None:
        if not self.rollout.done:
            return None
        return {1.0: "pass", None: "system_error"}.get(self.rollout.reward, "fail")


class Sessions:
    def __init__(self, environment: Environment, bounds: ServerLimits) -> None:
        self.environment, self.bounds = environment, bounds
        self.sessions: dict[str, Session] = {}

    async def open(self, reset: Reset) -> Session:
        """Start a session. Raise `ServerFull`, `BadReset` or `HarnessError`, safe to show."""
        if self.environment.open_episodes >= self.bounds.episodes:
            raise ServerFull(
                f"The server is full: it allows {self.bounds.episodes:,} open episodes."
            )
        try:
            rollout = await self.environment.reset(reset.task, seed=reset.seed, split=reset.split)
        except BadReset:
            raise
        except Exception as error:
            # What is wrong with a task may quote its solution.
            log.warning("A reset failed: %s", error)
            raise HarnessError("the task could not be started; the server's log says why") from None
        self._forget_old_results()
        session = Session(new_secret(), rollout, reset)
        self.sessions[session.key] = session
        return session

    async def leave(self, session: Session) -> None:
        self.sessions.pop(session.key, None)
        await session.rollout.close()

    async def sweep(self) -> None:
        """Close idle sessions periodically, until cancelled."""
        while True:
            await asyncio.sleep(min(self.bounds.idle_seconds / 4, 5))
            for session in list(self.sessions.values()):
                if session.rollout.idle_seconds > self.bounds.idle_seconds:
                    if not session.rollout.done:
                        session.stop_reason = "idle_timeout"
                    await self.leave(session)

    def _forget_old_results(self) -> None:
        """A finished episode stays for its client to read the reward, but not without bound."""
        if len(self.sessions) >= 3 * self.bounds.episodes:
            finished = (key for key, session in self.sessions.items() if session.rollout.done)
            for key in list(islice(finished, self.bounds.episodes)):
                del self.sessions[key]
