"""A game at a prompt."""

import sys
from collections.abc import Callable
from contextlib import suppress

from doneness.agents.external_turn import in_thread
from doneness.core.errors import InputError
from doneness.play.choices import Choices, Shown
from doneness.play.game import HELP, open_game
from doneness.play.steps import words_of


async def converse(choices: Choices, show: Callable[[Shown], None]) -> Shown:
    """Play until the game is over. The end of input finishes it."""
    with suppress(ImportError):
        import readline  # noqa: F401 (gives `input` history and editing)
    async with open_game(choices) as game:
        shown = game.opening(HELP)
        while not shown.over:
            show(shown)
            try:
                line = await in_thread(lambda: input("> " if sys.stdin.isatty() else ""))
                shown = await game.act(words_of(line)) if line.strip() else Shown()
            except EOFError:
                shown = await game.act(["finish"])
            except (InputError, UnicodeDecodeError) as error:
                shown = Shown(error=str(error))
        return shown
