"""One attempt, live. The runner, `play`, the audit and the servers all drive this machine."""

from doneness.episode.machine import Cast, Episode

__all__ = ["Cast", "Episode"]
