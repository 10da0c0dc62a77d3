"""Reading the text files that users write."""

from pathlib import Path

from doneness.core.errors import InputError

_NOT_UTF8 = "this is not UTF-8 text; save it as UTF-8"


def read_text(path: Path) -> str:
    """UTF-8, with or without a byte order mark. Every kind of line end becomes a newline."""
    try:
        text = path.read_text(encoding="utf-8-sig")
    except OSError as error:
        raise InputError(f"cannot read it: {error.strerror}", str(path)) from None
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise InputError(_NOT_UTF8, f"{path}:{line}") from None
    if "\0" in text:
        raise InputError(_NOT_UTF8, str(path))
    return text
