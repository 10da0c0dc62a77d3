"""Exceptions, one type for each party that can be to blame."""

import traceback
from pathlib import Path


class InputError(Exception):
    """What the user gave us is wrong. The command line prints it and exits with status 2."""

    def __init__(self, cause: str, place: str | None = None) -> None:
        super().__init__(f"{place}: {cause}" if place else cause)


class HarnessError(Exception):
    """The harness, a provider, a world, the simulated user or the judge broke.

    The attempt is ungraded and may be tried again.
    """


class FatalError(HarnessError):
    """Trying again cannot help (a wrong key, an unknown model, a spent quota): the run stops."""


class AgentError(Exception):
    """The agent cannot go on through its own doing. The episode ends and is graded."""

    def __init__(self, ending: str, detail: str) -> None:
        super().__init__(detail)
        self.ending = ending


class Refusal(Exception):
    """A tool turns a call down. The agent reads the text and carries on."""


def described(error: BaseException) -> str:
    """Our own errors by their message; any other with its type and where it was raised."""
    if isinstance(error, InputError | HarnessError):
        return str(error)
    frames = traceback.extract_tb(error.__traceback__)
    place = f" (at {Path(frames[-1].filename).name}:{frames[-1].lineno})" if frames else ""
    return f"{type(error).__name__}: {error}{place}"
