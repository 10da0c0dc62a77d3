"""One attempt from start to verdict, with the blame for anything that goes wrong."""

from collections.abc import Mapping, Sequence
from typing import Protocol

from doneness.core.attempt import Attempt, InitialState, Reason, Verdict
from doneness.core.errors import AgentError, FatalError, HarnessError, described
from doneness.core.messages import Message
from doneness.core.task import Task
from doneness.core.usage import Meter, Usage
from doneness.episode.machine import Episode, Participants


class Agent(Protocol):
    async def play(self, episode: Episode) -> None:
        """Take steps until the episode is done, or there is nothing more to do.

        One agent plays many episodes at once. It raises `AgentError` for its own failures, which
        are graded, and `HarnessError` for a provider's, which are not.
        """


async def run_attempt(
    task: Task,
    agent: Agent,
    participants: Participants = Participants(),  # noqa: B008 (frozen)
    *,
    index: int = 0,
    seed: int = 0,
    meter: Meter | None = None,
    days_later: int = 0,
) -> tuple[Attempt, InitialState | None]:
    """The attempt, and how it started if the sandbox opened. Raises only `FatalError`."""
    try:
        episode = await Episode.start(
            task, participants, index=index, seed=seed, meter=meter, days_later=days_later
        )
    except FatalError:
        raise
    except HarnessError as error:
        return ungraded_attempt(task.id, index, error), None
    return await play_out(episode, agent), episode.initial_state


async def play_out(episode: Episode, agent: Agent) -> Attempt:
    """Let the agent play an episode that has started, then finish it."""
    try:
        try:
            await agent.play(episode)
        except FatalError:
            raise
        except HarnessError as error:
            episode.end("error", str(error))
        except AgentError as error:
            episode.end(error.ending, str(error))
        return await episode.finish()
    finally:
        await episode.close()


def ungraded_attempt(
    task: str,
    index: int,
    cause: BaseException | str,
    *,
    usage: Mapping[str, Usage] | None = None,
    transcript: Sequence[Message] = (),
) -> Attempt:
    """The record of an attempt that an exception kept from starting or from being graded."""
    text = cause if isinstance(cause, str) else described(cause)
    verdict = Verdict("error", (Reason("error", text),))
    return Attempt(
        task, index, verdict, tuple(transcript), ending_detail=text, usage=dict(usage or {})
    )
