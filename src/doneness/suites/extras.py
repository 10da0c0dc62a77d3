"""The error for a benchmark whose optional dependencies are not installed."""

from collections.abc import Iterable
from importlib.util import find_spec

from doneness.core.errors import InputError


def require_extra(extra: str, modules: Iterable[str], *, needed_by: str) -> None:
    if missing := [name for name in modules if find_spec(name) is None]:
        raise InputError(
            f"{needed_by} need the {extra} extra ({missing[0]} is missing). "
            f'In your clone of Doneness, run: pip install ".[{extra}]"'
        )
