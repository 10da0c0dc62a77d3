"""JSON Schemas of the suite and task files, for editors.

`python -m doneness.suites.yaml.json_schema schemas` rewrites the published copies.
"""

import json
import sys
from pathlib import Path

from doneness.core.messages import Json
from doneness.suites.yaml.files import SuiteFile, TaskFile

_DIALECT = {"$schema": "https://json-schema.org/draft/2020-12/schema"}


def schemas() -> dict[str, Json]:
    """By file name."""
    task = TaskFile.model_json_schema()
    one = {"$ref": "#/$defs/TaskFile"}
    definitions = task.pop("$defs") | {"TaskFile": task}
    return {
        "suite.schema.json": _DIALECT | SuiteFile.model_json_schema(),
        "task.schema.json": _DIALECT
        | {"anyOf": [one, {"type": "array", "items": one}], "$defs": definitions},
    }


def schema_files() -> dict[str, str]:
    return {name: json.dumps(schema, indent=2) + "\n" for name, schema in schemas().items()}


if __name__ == "__main__":
    for name, text in schema_files().items():
        Path(sys.argv[1], name).write_text(text, encoding="utf-8")
