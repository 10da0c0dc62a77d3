"""Create files without overwriting existing ones."""

import os
from collections.abc import Mapping
from pathlib import Path

from doneness.core.errors import InputError


def check_free(*paths: Path) -> None:
    if taken := [str(path) for path in paths if os.path.lexists(path)]:
        raise InputError(f"nothing is overwritten, and this exists already: {', '.join(taken)}")
    for path in paths:
        parent = next(folder for folder in path.absolute().parents if os.path.lexists(folder))
        if not parent.is_dir() or not os.access(parent, os.W_OK):
            raise InputError(f"{parent} is not a folder that can be written to", str(path))


def write_new(files: Mapping[Path, str]) -> None:
    """Write all the files, or none if any already exists."""
    check_free(*files)
    for path, text in files.items():
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            with path.open("x", encoding="utf-8", newline="\n") as file:
                file.write(text)
        except OSError as error:
            raise InputError(f"cannot write it: {error.strerror}", str(path)) from None
