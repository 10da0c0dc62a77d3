"""CPU per attempt on tau2-bench, beside the original harness.

TAU2_CHECKOUT names a checkout, and TAU2_PYTHON a Python in which the original is installed. Both
play the same tasks against a model with no latency, as agent and as user. The model is not counted.
"""

import json
import tempfile
from collections.abc import Sequence
from pathlib import Path

from benchmarks.kit.measure import measure
from benchmarks.kit.table import Targets, print_table
from doneness.core.task import Task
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
    rows, ratios = [], {}
    for domain in _DOMAINS:
        tasks = original.solved_tasks(domain, _TASKS)
        theirs, their_run, requests = _side(tasks, _THEIR_K, theirs=True)
        ours, our_run, _ = _side(tasks, _OUR_K, theirs=False)
        ratios[domain] = theirs / ours
        figures = (requests, theirs, ours, ratios[domain], their_run / 1000, our_run / 1000)
        rows.append((domain, *(f"{figure:,.1f}" for figure in figures)))
    whole = (f"{name}: CPU s, all of {_TASKS} x 1" for name in ("Original", "Doneness"))
    each = (f"{name}: CPU ms per attempt" for name in ("Original", "Doneness"))
    print_table(("Domain", "Requests", *each, "Ratio", *whole), rows)
    targets = Targets()
    for domain, ratio in ratios.items():
        targets.at_least(f"the ratio of CPU per attempt in {domain}", ratio, 20)
    return targets.status


if __name__ == "__main__":
    raise SystemExit(main())
