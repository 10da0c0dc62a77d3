"""Imports a checkout's modules under a private name, without the side effects of its package.

`import tau2` takes seconds, loads `.env` into the process and fetches a price list. Here the
package's own `__init__` never runs, and the libraries that would reach outside are replaced.
"""

import builtins
import importlib
import itertools
import sys
from collections.abc import Mapping, Sequence
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from importlib.util import module_from_spec
from pathlib import Path
from types import ModuleType, SimpleNamespace
from typing import Any

from doneness.core.errors import HarnessError

_NUMBERS = itertools.count(1)


def _nothing(*_: object, **__: object) -> None:
    return None


def _refused(*_: object, **__: object) -> None:
    raise HarnessError("tau2-bench's code tried to use a library that is not available to it")


class _StandIn:
    """Gives one function for every name that is asked of it."""

    def __init__(self, function: object) -> None:
        self._function = function

    def __getattr__(self, _: str) -> object:
        return self._function


_REPLACED: Mapping[str, object] = {
    "dotenv": _StandIn(_nothing),
    "loguru": SimpleNamespace(logger=_StandIn(_nothing)),
    **dict.fromkeys(("deepdiff", "openai", "requests"), _StandIn(_refused)),
}


class Modules:
    """One checkout's modules. Other checkouts, and an installed `tau2`, stay apart from them."""

    def __init__(self, package: Path) -> None:
        self._name = f"_tau2_{next(_NUMBERS)}"
        self._builtins = {**vars(builtins), "__import__": self._import}
        root = module_from_spec(ModuleSpec(self._name, None, is_package=True))
        root.__path__ = [str(package)]
        sys.modules[self._name] = root
        sys.meta_path.insert(0, self)

    def __getitem__(self, name: str) -> Any:
        """The module that the checkout calls `tau2.NAME`."""
        return importlib.import_module(f"{self._name}.{name}")

    def find_spec(
        self, name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        if not name.startswith(f"{self._name}."):
            return None
        spec = PathFinder.find_spec(name, path)
        if spec and spec.origin:
            spec.loader = _Loader(name, spec.origin, self._builtins)
        return spec

    def _import(
        self,
        name: str,
        globals: Mapping[str, object] | None = None,
        locals: Mapping[str, object] | None = None,
        fromlist: Sequence[str] = (),
        level: int = 0,
    ) -> object:
        top = name.partition(".")[0] if level == 0 else ""
        if top in _REPLACED:
            return _REPLACED[top]
        if top == "tau2":
            name = self._name + name.removeprefix(top)
        return builtins.__import__(name, globals, locals, fromlist, level)


class _Loader(SourceFileLoader):
    def __init__(self, name: str, path: str, own_builtins: Mapping[str, object]) -> None:
        super().__init__(name, path)
        self._builtins = own_builtins

    def exec_module(self, module: ModuleType) -> None:
        vars(module)["__builtins__"] = self._builtins
        super().exec_module(module)
