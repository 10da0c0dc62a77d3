"""The rules of docs/architecture.md that `lint-imports` cannot check."""

import ast
import importlib
import re
import tomllib
from collections import defaultdict
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
SOURCE = ROOT / "src"
FILES = [path for path in (SOURCE / "doneness").rglob("*.py") if "shop" not in path.parts]
TREES = {path: ast.parse(path.read_bytes()) for path in FILES}


def package_of(path):
    return ".".join(path.parent.relative_to(SOURCE).parts)


def is_within(package, outer):
    return f"{package}.".startswith(f"{outer}.")


def private_imports(tree, importer):
    """Imports of modules, or of names that are not exported, from another package."""
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from (a.name for a in node.names if a.name.startswith("doneness."))
        if not isinstance(node, ast.ImportFrom) or not is_within(node.module or "", "doneness"):
            continue
        module = node.module
        is_package = SOURCE.joinpath(*module.split(".")).is_dir() or module.count(".") == 1
        package = module if is_package else module.rpartition(".")[0]
        if package in ("doneness", "doneness.core") or is_within(importer, package):
            continue
        if not is_package:
            yield module
        elif exports := getattr(importlib.import_module(module), "__all__", None):
            yield from (f"{module}.{a.name}" for a in node.names if a.name not in exports)


def test_packages_are_entered_through_their_exports():
    found = {str(p): list(private_imports(tree, package_of(p))) for p, tree in TREES.items()}
    assert {path: names for path, names in found.items() if names} == {}


@pytest.mark.parametrize(
    "line",
    [
        "from doneness.worlds.memory import MemoryWorld",
        "from doneness.worlds import memory",
        "import doneness.worlds.memory",
    ],
)
def test_that_check_sees_a_private_import(line):
    assert list(private_imports(ast.parse(line), "doneness.guard"))


@pytest.mark.parametrize("stub", sorted(SOURCE.rglob("__init__.pyi")), ids=package_of)
def test_no_export_is_hidden_by_a_module_of_its_name(stub):
    imports = [node for node in ast.parse(stub.read_bytes()).body if getattr(node, "module", None)]
    exported = {alias.name for node in imports for alias in node.names}
    assert not exported & {path.stem for path in stub.parent.iterdir()}


def test_the_documented_layers_are_the_enforced_ones():
    settings = tomllib.loads((ROOT / "pyproject.toml").read_text())
    (contract,) = settings["tool"]["importlinter"]["contracts"]
    section = (ROOT / "docs/architecture.md").read_text().split("## Layers")[1].split("\n## ")[0]
    rows = [re.findall(r"`(\w+)`", row) for row in re.findall(r"(?m)^\| (`.*?) \|", section)]
    assert [" | ".join(row) for row in rows] == contract["layers"]
    assert contract["exhaustive"]


def test_no_class_name_means_two_things():
    homes = defaultdict(list)
    for path, tree in TREES.items():
        if path.name != "framework.py":  # ThinkingBox datasets import these by their own names.
            for node in tree.body:
                if isinstance(node, ast.ClassDef) and not node.name.startswith("_"):
                    homes[node.name].append(path)
    assert {name: paths for name, paths in homes.items() if len(paths) > 1} == {}
