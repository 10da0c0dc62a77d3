"""CPU per model call against a model that answers at once: ours, a bare SDK loop's, Inspect AI's.

Set INSPECT_PYTHON to the interpreter of an environment that has `inspect-ai` and `openai`.
"""

import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path

import doneness
from benchmarks.kit.measure import MB, measure
from benchmarks.kit.model import loopback_model, traffic
from benchmarks.kit.table import Targets, print_table
from benchmarks.kit.workload import MODEL, SUITE, conversations, run_command, script_for

TASKS = 10
CONCURRENCY = 16
ROUNDS = 3
KIT = Path(__file__).parent / "kit"
OURS = "Doneness: tools, user, grading, pricing, store and report included"
BARE = "Bare SDK loop, sending ready bytes through `client.post`"


@dataclass(frozen=True)
class Cost:
    calls: int
    bytes_per_call: float
    cpu_per_call: float
    fixed_cpu: float
    memory: float


def main() -> int:
    solved = conversations(TASKS)
    calls = sum(len(conversation.replies) for conversation in solved)
    with tempfile.TemporaryDirectory() as scratch, loopback_model(script_for(solved)) as url:
        work = Path(scratch, "work.json")
        plan = {"url": url, "model": MODEL, "suite": SUITE, "concurrency": CONCURRENCY}
        work.write_text(json.dumps(plan | {"conversations": list(map(asdict, solved))}))

        def ours(k: int) -> list[object]:
            out = Path(tempfile.mkdtemp(dir=scratch))
            return [*run_command(solved, url, k, out), "--concurrency", CONCURRENCY]

        def bare(way: str) -> Callable[[int], list[object]]:
            return lambda k: [sys.executable, KIT / "bare_loop.py", work, k, way]

        rounds: dict[str, list[Cost]] = {OURS: [], BARE: []}
        for _ in range(ROUNDS):  # In turn, so that a busy spell of the machine hits both.
            rounds[OURS].append(_cost(ours, 30, calls, url))
            rounds[BARE].append(_cost(bare("post"), 30, calls, url))
        costs = {
            name: sorted(found, key=lambda cost: cost.cpu_per_call)[ROUNDS // 2]
            for name, found in rounds.items()
        }
        usual = "Bare SDK loop, through `chat.completions.create`"
        costs[usual] = _cost(bare("create"), 10, calls, url)
        if python := os.environ.get("INSPECT_PYTHON"):
            name = f"Inspect AI {_inspect_version(python)}: same tools, user and grading, its log"
            source = Path(doneness.__file__).parent.parent
            loop = [python, KIT / "inspect_loop.py", source, work]
            costs[name] = _cost(lambda k: [*loop, k], 3, calls, url)

    print(
        f"{TASKS} tasks of {SUITE}, {CONCURRENCY} attempts at once. CPU per call is the "
        f"difference between a long and a short run; the first two rows are medians of {ROUNDS}.\n"
    )
    floor = costs[BARE].cpu_per_call
    rows = [
        (
            name,
            f"{cost.calls:,}",
            f"{cost.bytes_per_call / 1000:.1f} kB",
            f"{cost.cpu_per_call * 1000:.2f} ms",
            f"{cost.cpu_per_call / floor:.2f}",
            f"{cost.fixed_cpu:.1f} s",
            f"{cost.memory / MB:,.0f} MB",
        )
        for name, cost in costs.items()
    ]
    print_table(("Loop", "Calls", "Request", "CPU per call", "Ratio", "Fixed CPU", "Memory"), rows)
    if not python:
        print("Inspect AI was left out: set INSPECT_PYTHON to an interpreter that has it.\n")
    targets = Targets()
    targets.at_most("our CPU per call over the bare loop's", costs[OURS].cpu_per_call / floor, 1.5)
    return targets.status


def _cost(command: Callable[[int], Sequence[object]], k: int, calls: int, url: str) -> Cost:
    """`calls` is what one attempt at every task takes."""
    _, short, long = (measure(command(n)) for n in (1, 1, 1 + k))  # The first compiles bytecode.
    seen = traffic(url)
    if seen["requests"] != calls * (3 + k):
        raise SystemExit(f"expected {calls * (3 + k)} model calls, not {seen['requests']}")
    each = (long.cpu - short.cpu) / (calls * k)
    size = seen["bytes"] / seen["requests"]
    return Cost(calls * k, size, each, short.cpu - each * calls, long.memory)


def _inspect_version(python: str) -> str:
    code = "from importlib.metadata import version; print(version('inspect-ai'))"
    return subprocess.check_output([python, "-c", code], text=True).strip()


if __name__ == "__main__":
    raise SystemExit(main())
