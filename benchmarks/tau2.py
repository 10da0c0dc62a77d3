"""CPU per attempt on tau2-bench, beside the original harness.

TAU2_CHECKOUT names a checkout, and TAU2_PYTHON a Python in which the original is installed. Both
play the same tasks against a model with no latency, as agent and as user. The model is not counted.
"""

import json
import tempfile
from collections.abc import Sequence
from pathlib import Path
from statistics import fmean

from benchmarks.kit.measure import measure
from benchmarks.kit.table import Targets, print_table
from doneness.core.task import Task
from doneness.suites import load_suite
from tests.support import tau2_original as original
from tests.support.model_server import ModelServer

_DOMAINS = ("airline", "retail", "telecom", "banking_knowledge")
_TASKS = 6
_THEIR_K, _OUR_K = 3, 41
"""Each side also runs with k=1, which is subtracted. Ours needs more attempts to be measurable."""


def _cpu(tasks: Sequence[Task], k: int, *, theirs: bool) -> tuple[float, float, int]:
    """CPU milliseconds, model requests per attempt, and passes."""
    with (
        tempfile.TemporaryDirectory() as scratch,
        ModelServer(original.script_for(tasks), record=False) as model,
    ):
        out = Path(scratch, "run")
        command = (original.theirs if theirs else original.ours)(tasks, out, k)
        used = measure(command, env=original.environment(model.url), cwd=scratch, every=2)
        if theirs:
            simulations = json.loads((out / "results.json").read_text())["simulations"]
            passes = sum((each["reward_info"] or {}).get("reward") == 1 for each in simulations)
        else:
            passes = json.loads(used.stdout)["passed"]
    if passes != len(tasks) * k:
        raise SystemExit(f"{command[2]} passed only {passes} of {len(tasks) * k}")
    return used.cpu * 1000, model.count / passes, passes


def _side(tasks: Sequence[Task], k: int, *, theirs: bool) -> tuple[float, float, float]:
    """CPU ms per further attempt, CPU ms of the run with k=1, and requests per attempt."""
    (once, requests, few), (whole, _, many) = (_cpu(tasks, n, theirs=theirs) for n in (1, k))
    return (whole - once) / (many - few), once, requests


def main() -> int:
    if not original.CHECKOUT or not original.PYTHON:
        print("Skipped: set TAU2_CHECKOUT and TAU2_PYTHON.")
        return 0
    rows, suite = [], load_suite(original.CHECKOUT)
    for domain in _DOMAINS:
        tasks = original.solved_tasks(domain, _TASKS)
        for side in (True, False):
            _cpu(tasks[:1], 1, theirs=side)  # Compiles the bytecode.
        theirs, their_run, requests = _side(tasks, _THEIR_K, theirs=True)
        ours, our_run, _ = _side(tasks, _OUR_K, theirs=False)
        rows.append((requests, theirs, ours, their_run / 1000, our_run / 1000))
    weights = [len(suite.select([f"{domain}:*"])) for domain in _DOMAINS]
    rows.append(tuple(fmean(column, weights) for column in zip(*rows, strict=True)))
    print("CPU of the original and of Doneness. The last row weighs each domain by its tasks.\n")
    whole = f"s for a run of {_TASKS} attempts"
    print_table(
        ("Domain", "Requests", "ms per further attempt", "Ratio", whole),
        [
            (name, f"{n:.1f}", f"{a:,.0f} and {b:.1f}", f"{a / b:.0f}", f"{c:.1f} and {d:.1f}")
            for name, (n, a, b, c, d) in zip((*_DOMAINS, "all"), rows, strict=True)
        ],
    )
    targets = Targets()
    targets.at_least("the ratio of CPU per attempt, over all tasks,", rows[-1][1] / rows[-1][2], 20)
    return targets.status


if __name__ == "__main__":
    raise SystemExit(main())
