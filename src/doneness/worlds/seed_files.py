"""Reading the files that a database is seeded from."""

from pathlib import Path

from doneness.core.errors import InputError


def read_text(path: Path) -> str:
    try:
        data = path.read_bytes()
        text = data.decode("utf-8-sig")
    except OSError as error:
        raise InputError(f"cannot read it: {error.strerror}", str(path)) from error
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise InputError("this is not UTF-8 text; save it as UTF-8", f"{path}:{line}") from error
    if "\0" in text:
        raise InputError("this is not UTF-8 text; save it as UTF-8", str(path))
    # A checkout with Windows line ends must seed the same values as any other.
    return text.replace("\r\n", "\n").replace("\r", "\n")


def is_csv(path: Path) -> bool:
    return path.suffix.lower() in (".csv", ".tsv")
