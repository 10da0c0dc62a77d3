"""Play a game at an interactive prompt."""

import signal
import sys
from collections.abc import Callable
from contextlib import suppress

from doneness.core.errors import InputError
from doneness.play.choices import Choices, Shown
from doneness.play.game import HELP, open_game
from doneness.play.steps import words_of


async def converse(choices: Choices, show: Callable[[Shown], None]) -> Shown:
    """Play until the game is over."""
    with suppress(ImportError):
        import readline  # noqa: F401 (gives `input` history and editing)
    async with open_game(choices) as game:
        shown = game.opening(HELP)
        while not shown.over:
            show(shown)
            try:
                line = _next_line()
                shown = await game.act(words_of(line)) if line.strip() else Shown()
            except (InputError, UnicodeDecodeError) as error:
                shown = Shown(error=str(error))
        return shown


def _next_line() -> str:
    """Blocks the loop, which has nothing to do meanwhile. In a thread, Ctrl-C could not end it."""
    loops_handler = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        return input("> " if sys.stdin.isatty() else "").removeprefix("\ufeff")
    except EOFError:
        return "finish"
    except KeyboardInterrupt:
        return "quit"
    finally:
        signal.signal(signal.SIGINT, loops_handler)
