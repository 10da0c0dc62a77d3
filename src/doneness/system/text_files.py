"""Reading the text files that users write."""

import json
from pathlib import Path

from doneness.core.errors import InputError

_NOT_UTF8 = "this is not UTF-8 text; save it as UTF-8"


def read_text(path: Path) -> str:
    """UTF-8 or UTF-16, with or without a byte order mark. Every line end becomes a newline."""
    try:
        data = path.read_bytes()
        text = data.decode(json.detect_encoding(data))
    except OSError as error:
        raise InputError(f"cannot read it: {error.strerror}", str(path)) from None
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise InputError(_NOT_UTF8, f"{path}:{line}") from None
    if "\0" in text:
        raise InputError(_NOT_UTF8, str(path))
    return text.replace("\r\n", "\n").replace("\r", "\n")
