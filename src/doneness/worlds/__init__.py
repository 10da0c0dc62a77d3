"""Backends with their tools."""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from doneness.worlds.config import WorldConfig
    from doneness.worlds.world import SuiteWorld, build_world

__all__ = ["SuiteWorld", "WorldConfig", "build_world"]


def __getattr__(name: str) -> Any:
    # The built-in suites import this package too, and should not pay for what they never use.
    if name not in __all__:
        raise AttributeError(name)
    from doneness.worlds import world

    return getattr(world, name)
