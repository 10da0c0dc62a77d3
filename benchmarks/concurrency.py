"""A thousand built-in attempts at once, against a model that takes ten seconds a reply."""

import tempfile
from pathlib import Path

from benchmarks.kit.measure import MB, measure
from benchmarks.kit.model import loopback_model, traffic
from benchmarks.kit.table import Targets, print_table
from benchmarks.kit.workload import conversations, run_command, script_for

ATTEMPTS = 1000
TASKS = 10
LATENCY = 10.0


def main() -> int:
    # The shorter ones, since one long conversation would set a floor that hides any delay.
    solved = sorted(conversations(2 * TASKS), key=lambda one: len(one.replies))[:TASKS]
    floor = LATENCY * max(len(conversation.replies) for conversation in solved)
    with (
        tempfile.TemporaryDirectory() as scratch,
        loopback_model(script_for(solved), latency=LATENCY) as url,
    ):
        command = run_command(solved, url, ATTEMPTS // TASKS, Path(scratch))
        run = measure([*command, "--concurrency", ATTEMPTS], every=0.5)
        seen = traffic(url)
    print("The whole command, from start-up to the written report. Every attempt passed.\n")
    figures = {
        "Attempts": f"{ATTEMPTS:,}",
        "Model calls": f"{seen['requests']:,}",
        "Most in flight": f"{seen['most_at_once']:,}",
        "Latency alone": f"{floor:.0f} s",
        "Took": f"{run.seconds:.1f} s",
        "CPU": f"{run.cpu:.1f} s",
        "Peak memory": f"{run.memory / MB:,.0f} MB",
    }
    print_table(list(figures), [list(figures.values())])
    targets = Targets()
    targets.holds("every attempt had a call in flight at once", seen["most_at_once"] >= ATTEMPTS)
    targets.at_most("the time over that of latency alone", run.seconds / floor, 1.25)
    targets.at_most("peak memory in GB", run.memory / 1e9, 1)
    return targets.status


if __name__ == "__main__":
    raise SystemExit(main())
