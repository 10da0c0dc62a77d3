"""What ten times the attempts cost, for `run` and for the summary of `report`."""

import json
import tempfile
from pathlib import Path

from benchmarks.kit.measure import DONENESS, MB, measure
from benchmarks.kit.table import Targets, print_table
from benchmarks.kit.workload import SUITE
from doneness.suites.registry import load_suite

ATTEMPTS = 1500
"""Of the small run, roughly. Enough that start-up does not hide a cost that grows too fast."""


def main() -> int:
    k = max(1, round(ATTEMPTS / len(load_suite(SUITE).infos())))
    found = {"run": [], "report": []}
    with tempfile.TemporaryDirectory() as scratch:
        for times in (1, 10):
            out = Path(scratch, str(times))
            # Memory grows with the processes, so both sizes get the same number.
            flags = ["--agent", "careless", "--no-rubrics", "--processes", 2, "-k", k * times]
            found["run"].append(measure([*DONENESS, "run", SUITE, *flags, "--out", out, "--json"]))
            found["report"].append(measure([*DONENESS, "report", out, "--json"], every=0.02))
    rows = [
        (
            command,
            f"{json.loads(one.stdout)['attempts']:,}",
            f"{one.seconds:.1f} s",
            f"{one.cpu:.2f} s",
            f"{one.memory / MB:,.0f} MB",
        )
        for command, both in found.items()
        for one in both
    ]
    print(f"The scripted `careless` agent on {SUITE}, in two worker processes.\n")
    print_table(("Command", "Attempts", "Took", "CPU", "Peak memory"), rows)
    targets = Targets()
    for command, (small, large) in found.items():
        targets.at_most(f"the CPU ratio of {command}", large.cpu / small.cpu, 11)
        targets.at_most(f"the memory ratio of {command}", large.memory / small.memory, 1.5)
    return targets.status


if __name__ == "__main__":
    raise SystemExit(main())
