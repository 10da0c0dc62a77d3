"""Simulated users. Both kinds give a private fact only when asked."""

from doneness.users.scripted import ScriptedUser

__all__ = ["ScriptedUser"]
