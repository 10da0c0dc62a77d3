"""Who plays an episode, and the one function that takes an agent through an attempt."""

from doneness.agents.attempt import Agent, run_attempt
from doneness.agents.scripted import Nothing, Reference, Steps
from doneness.agents.scripted_careless import Careless
from doneness.agents.scripted_replay import Replay

__all__ = ["Agent", "Careless", "Nothing", "Reference", "Replay", "Steps", "run_attempt"]
