"""Limits that override each task's own, by the names of the fields of `Limits`."""

import math
from collections.abc import Mapping
from dataclasses import fields, replace
from typing import Any

from doneness.core.errors import InputError
from doneness.core.names import unknown
from doneness.core.task import Limits, Task


def check_limits(limits: Mapping[str, Any]) -> None:
    known = [field.name for field in fields(Limits)]
    for name, amount in limits.items():
        if name not in known:
            raise InputError(unknown("limit", name, known))
        check_amount(f"the limit on {name}", amount)


def check_amount(what: str, amount: Any) -> None:
    if not isinstance(amount, int | float) or not 0 <= amount < math.inf:
        raise InputError(f"{what} must be a finite number from 0 up, not {amount!r}")


def with_limits(task: Task, limits: Mapping[str, Any]) -> Task:
    return replace(task, limits=replace(task.limits, **limits)) if limits else task
