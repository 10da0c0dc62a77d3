"""Reading a dataset's files, with a file and line in every error."""

import contextlib
import os
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

import yaml
from pydantic import BaseModel, ValidationError
from pydantic_core import to_jsonable_python

from doneness.core.errors import InputError
from doneness.core.messages import Json
from doneness.system import read_text

_LOADER = getattr(yaml, "CSafeLoader", yaml.SafeLoader)

Model = TypeVar("Model", bound=BaseModel)


@dataclass(frozen=True, slots=True)
class Yaml:
    """YAML text that starts on some line of a file."""

    text: str
    path: Path
    first_line: int = 1

    @classmethod
    def read(cls, path: Path) -> "Yaml":
        return cls(read_text(path), path)

    def value(self) -> Json:
        """The document as JSON values, which is how servers receive it."""
        try:
            return to_jsonable_python(yaml.load(self.text, _LOADER))
        except yaml.MarkedYAMLError as error:
            line = self.first_line + (error.problem_mark.line if error.problem_mark else 0)
            raise InputError(f"invalid YAML: {error.problem}", f"{self.path}:{line}") from None
        except (yaml.YAMLError, ValueError) as error:
            cause = str(error).splitlines()[0]
            raise InputError(f"invalid YAML: {cause}", self.place()) from None

    def mapping(self) -> dict[str, Json]:
        value = self.value()
        if not isinstance(value, dict):
            raise InputError("expected a mapping of keys to values", self.place())
        return value

    def parse(self, model: type[Model], value: Json = None, *within: str | int) -> Model:
        """Validate the document, or `value`, which was found in it under the keys `within`."""
        try:
            return model.model_validate(self.mapping() if value is None else value)
        except ValidationError as error:
            first = error.errors()[0]
            key = ".".join(map(str, first["loc"]))
            cause = f"{key}: {first['msg']}" if key else first["msg"]
            raise InputError(cause, self.place(*within, *first["loc"])) from None

    def place(self, *keys: str | int) -> str:
        """`file:line` of the value under these keys, or of the nearest thing around it."""
        return f"{self.path}:{self.line(*keys)}"

    def line(self, *keys: str | int) -> int:
        node = yaml.compose(self.text, _LOADER) if keys else None
        line = 0
        for key in keys:
            if isinstance(node, yaml.MappingNode):
                found = [pair for pair in node.value if pair[0].value == key]
            elif isinstance(node, yaml.SequenceNode) and isinstance(key, int):
                found = [(item, item) for item in node.value[key : key + 1]]
            else:
                break
            if not found:
                break
            line, node = found[-1][0].start_mark.line, found[-1][1]
        return self.first_line + line


def cache_folder() -> Path:
    base = os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache"
    return Path(base) / "doneness" / "thinkingbox"


def read_cached(name: str) -> bytes | None:
    try:
        return (cache_folder() / name).read_bytes()
    except OSError:
        return None


def write_cached(name: str, data: bytes) -> None:
    """Whole or not at all. A cache that cannot be written only costs time."""
    folder = cache_folder()
    with contextlib.suppress(OSError):
        folder.mkdir(parents=True, exist_ok=True)
        with tempfile.NamedTemporaryFile(dir=folder, delete=False) as file:
            file.write(data)
        os.replace(file.name, folder / name)
