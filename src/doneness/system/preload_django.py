"""Sets a Django project up once, and gives each forked child its own attempt's settings.

Django cannot import models without settings, so the settings first run with stand-ins for the
attempt's addresses, and again in each child. This file runs under the suite's interpreter.
"""

import contextlib
import importlib
import os
import sys
from collections.abc import Callable, Iterator
from types import ModuleType
from typing import Any

_ADVICE = "as it is imported; turn preload off"
_DEPTH = 4


def preload(
    name: str, stand_ins: dict[str, str], mark: str, is_library: Callable[[str], bool]
) -> Callable[[], None]:
    """Return what each child must call once it has its environment. `mark` is in each stand-in."""
    os.environ.update(stand_ins, DJANGO_SETTINGS_MODULE=name)
    if package := name.rpartition(".")[0]:
        importlib.import_module(package)
    before = set(sys.modules)
    first = _settings_of(name)
    own = {name} | {
        module for module in sys.modules.keys() - before if not is_library(module.split(".")[0])
    }
    first = {key: repr(value) for key, value in first.items()}
    _set_up()

    def reconfigure() -> None:
        for module in own:
            sys.modules.pop(module, None)
        importlib.import_module("wsgiref.handlers").BaseHandler.os_environ = dict(os.environ)
        settings = importlib.import_module("django.conf").settings
        for key, value in _settings_of(name).items():
            if repr(value) != first.get(key):
                setattr(settings, key, _updated(getattr(settings, key, None), value))

    # A trial with other stand-ins shows what would keep its address when the settings change.
    os.environ.update({key: value.replace(mark, "trial") for key, value in stand_ins.items()})
    reconfigure()
    for module in sys.modules.keys() - own - {__name__, "__main__"}:
        if module.partition(".")[0] not in ("django", *sys.stdlib_module_names):
            for key, value in list(getattr(sys.modules[module], "__dict__", {}).items()):
                if key[:2] != "__" and _holds(value, mark, _DEPTH):
                    sys.exit(f"{module}.{key} keeps an address of the attempt {_ADVICE}")
    return reconfigure


def _settings_of(name: str) -> dict[str, Any]:
    return {k: value for k, value in vars(importlib.import_module(name)).items() if k.isupper()}


def _set_up() -> None:
    wrapper = importlib.import_module("django.db.backends.base.base").BaseDatabaseWrapper
    connect = wrapper.connect
    wrapper.connect = lambda _: sys.exit(f"the application reads its database {_ADVICE}")
    importlib.import_module("django").setup()
    for step in _warm_up():
        # If the step matters, it fails again in the child, with its usual message.
        with contextlib.suppress(Exception):
            step()
    wrapper.connect = connect


def _warm_up() -> Iterator[Callable[[], object]]:
    """What a server would import as it starts, or for its first request."""

    def django(module: str) -> Any:
        return importlib.import_module(f"django.{module}")

    settings = django("conf").settings
    yield lambda: django("urls").get_resolver().reverse_dict
    yield lambda: django("core.handlers.wsgi").WSGIHandler()
    yield lambda: django("template").engines.all()
    yield lambda: django("db").connection.ops.compiler("SQLCompiler")
    yield lambda: django("utils.translation").trans_real.translation(settings.LANGUAGE_CODE)
    yield lambda: django("contrib.sessions.serializers")
    yield _check_once


def _check_once() -> None:
    """`runserver` would repeat the system checks, and a warning on migrations, for each attempt."""
    management = importlib.import_module("django.core.management")
    command = management.load_command_class(management.get_commands()["runserver"], "runserver")
    command.check(databases=[])
    kind = type(command)
    kind.check = kind.check_migrations = lambda *_, **__: None


def _updated(old: Any, new: Any) -> Any:
    """In place, since Django fills in defaults and keeps these dictionaries."""
    if not isinstance(old, dict) or not isinstance(new, dict):
        return new
    old.update({key: _updated(old.get(key), value) for key, value in new.items()})
    return old


def _holds(value: Any, mark: str, depth: int) -> bool:
    # By `type`, because `isinstance` would evaluate a lazy object.
    kind = type(value)
    if issubclass(kind, str | os.PathLike):
        return mark in str(value)
    if not depth or issubclass(kind, ModuleType) or kind is type(os.environ):
        return False
    parts: Any = ()
    if issubclass(kind, dict):
        parts = dict.values(value)
    elif issubclass(kind, list | tuple | set | frozenset):
        parts = value
    else:
        with contextlib.suppress(AttributeError, TypeError):
            parts = object.__getattribute__(value, "__dict__").values()
        parts = [*parts, *(value.__defaults__ or () if kind is type(_holds) else ())]
    return any(_holds(part, mark, depth - 1) for part in list(parts))
