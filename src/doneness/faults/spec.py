"""Parse the `KIND[:TOOL][@RATE]` form of a fault."""

from typing import get_args

from doneness.core.errors import InputError
from doneness.core.names import unknown
from doneness.core.task import Fault, FaultKind


def parse_fault(spec: str) -> Fault:
    place = f"fault {spec!r}"
    head, has_rate, rate_text = spec.partition("@")
    name, has_tool, tool = (part.strip() for part in head.partition(":"))
    kinds: tuple[FaultKind, ...] = get_args(FaultKind)
    kind = next((kind for kind in kinds if kind == name), None)
    if kind is None:
        raise InputError(unknown("kind", name, kinds), place)
    if has_tool and not tool:
        raise InputError("name a tool after the colon, or leave the colon out", place)
    try:
        rate = float(rate_text) if has_rate else 1.0
    except ValueError:
        rate = -1.0
    if not 0 <= rate <= 1:
        raise InputError("the rate is a probability from 0 to 1, such as @0.2", place)
    return Fault(kind, tool or "*", rate)
