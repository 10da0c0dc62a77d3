"""CPU and memory per attempt on ThinkingBox-Bench, beside the original framework.

THINKINGBOX_DATA names a checkout of thinkingbox-data, and THINKINGBOX_TB the original's `tb`
command. Both play the same tasks from all five domains, against a model with no latency that
makes one call of the solution in each reply. The model and the stand-in for Typesense that the
original needs are not counted.
"""

import tempfile
import time
from collections.abc import Sequence
from contextlib import ExitStack
from itertools import count
from pathlib import Path

from benchmarks.kit.measure import MB, Watch, measure
from benchmarks.kit.table import Targets, print_table
from doneness.core.task import Task
from tests.support import original
from tests.support.model_server import HANG, ModelServer
from tests.support.original import Pair, script_for, solved_tasks, started, their_daemons

_PER_DOMAIN = 20
_K = 20
"""As published. Start-up and each task's target are paid once, and count in full."""
_THEIR_TASKS, _THEIR_K = 5, 3
"""The original is charged only for further attempts: not for start-up, nor for loading tasks."""
_HELD = 32
_AT_ONCE = 4
_ENV = {"FASTMCP_CHECK_FOR_UPDATES": "off"}
_NUMBERS = count()


def _folder(scratch: str) -> Path:
    return Path(scratch, str(next(_NUMBERS)))


def _our_cpu(scratch: str, tasks: Sequence[Task], k: int) -> float:
    with ModelServer(script_for(tasks), record=False) as model:
        pair = Pair(_folder(scratch), tasks, model.url)
        return measure(pair.ours(k, _AT_ONCE, "--processes", 1), every=2).cpu


def _their_cpu(scratch: str, tasks: Sequence[Task], k: int) -> float:
    with ModelServer(script_for(tasks), record=False) as model, their_daemons() as (proxy, port):
        pair = Pair(_folder(scratch), tasks, model.url, port)
        with Watch(proxy.pid, every=2) as watch:
            client = measure(pair.theirs(k, _AT_ONCE), env=_ENV, every=2)
    if pair.their_passes() != len(tasks) * k:
        raise SystemExit(f"the original passed only {pair.their_passes()} of {len(tasks) * k}")
    return client.cpu + watch.cpu


def _held_memory(scratch: str, tasks: Sequence[Task], held: int, *, theirs: bool) -> float:
    """With that many attempts open, each waiting for the model's last word."""
    with ExitStack() as stack:
        model = stack.enter_context(ModelServer(script_for(tasks, HANG), record=False))
        proxy, port = stack.enter_context(their_daemons()) if theirs else (None, 0)
        pair = Pair(_folder(scratch), tasks, model.url, port)
        command = pair.theirs(1, held) if theirs else pair.ours(1, held, "--processes", 1)
        client = stack.enter_context(started(command))
        requests = sum(len(task.solution) + 1 for task in tasks[:held])
        deadline = time.monotonic() + 900
        while model.in_flight < held or (held > 1 and model.count < requests):
            if client.poll() is not None or time.monotonic() > deadline:
                raise SystemExit(f"{' '.join(command)} did not hold {held} attempts open")
            time.sleep(0.5)
        time.sleep(2)
        watches = [Watch(process.pid) for process in (client, proxy) if process]
        for watch in watches:
            with watch:
                pass
        return sum(watch.memory for watch in watches)


def _compare(rows: Sequence[tuple[str, float, float]]) -> float:
    """Prints the figures, and gives the first ratio."""
    print_table(
        ("", "ThinkingBox", "Doneness", "Ratio"),
        [(name, f"{a:,.1f}", f"{b:,.1f}", f"{a / b:.1f}") for name, a, b in rows],
    )
    return rows[0][1] / rows[0][2]


def _cpu_ratio(scratch: str, tasks: Sequence[Task]) -> float:
    attempts = len(tasks) * _K
    for side in (_our_cpu, _their_cpu):
        side(scratch, tasks[:_THEIR_TASKS], 1)  # Compiles the bytecode of all five domains.
    once, whole = (_our_cpu(scratch, tasks, k) * 1000 for k in (1, _K))
    few, more = (_their_cpu(scratch, tasks[:_THEIR_TASKS], k) * 1000 for k in (1, _THEIR_K))
    theirs = (more - few) / (_THEIR_TASKS * (_THEIR_K - 1))
    return _compare(
        [
            (f"CPU ms per attempt, all of {len(tasks)} tasks x {_K}", theirs, whole / attempts),
            ("CPU ms per further attempt", theirs, (whole - once) / (attempts - len(tasks))),
        ]
    )


def _memory_ratio(scratch: str, tasks: Sequence[Task]) -> float:
    one, many = (
        [_held_memory(scratch, tasks, held, theirs=theirs) / MB for theirs in (True, False)]
        for held in (1, _HELD)
    )
    growth = [(b - a) / (_HELD - 1) for a, b in zip(one, many, strict=True)]
    return _compare(
        [
            ("MB per concurrent attempt", *growth),
            ("MB with 1 attempt open", *one),
            (f"MB with {_HELD} attempts open", *many),
        ]
    )


def main() -> int:
    if not original.CHECKOUT or not original.TB:
        print("Skipped: set THINKINGBOX_DATA and THINKINGBOX_TB.")
        return 0
    tasks = solved_tasks(_PER_DOMAIN)
    requests = sum(len(task.solution) + 1 for task in tasks) / len(tasks)
    print(f"An attempt makes {requests:.1f} model requests. Doneness has one worker process.\n")
    with tempfile.TemporaryDirectory() as scratch:
        cpu, memory = _cpu_ratio(scratch, tasks), _memory_ratio(scratch, tasks[:_HELD])
    targets = Targets()
    targets.at_least("the ratio of CPU per attempt", cpu, 100)
    targets.at_least("the ratio of memory per concurrent attempt", memory, 20)
    return targets.status


if __name__ == "__main__":
    raise SystemExit(main())
