"""Command lines, as the platform's shell writes them."""

import shlex
import subprocess
import sys


def split_command(text: str) -> list[str]:
    """The words without their quotes. Raises `ValueError` if a quote is left open."""
    words = shlex.shlex(text, posix=True)
    words.whitespace_split, words.commenters = True, ""
    if sys.platform == "win32":  # Backslashes and apostrophes are parts of paths there.
        words.escape, words.quotes = "", '"'
    return list(words)


def quote_word(word: str) -> str:
    return subprocess.list2cmdline([word]) if sys.platform == "win32" else shlex.quote(word)
