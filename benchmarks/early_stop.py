"""How many attempts `--stop-early` plays, and how often it differs from the whole run. Seeded."""

from collections.abc import Sequence
from random import Random
from statistics import median

from benchmarks.kit.table import Targets, print_table
from doneness.runner import shuffled
from doneness.stats import MeanTest

TASKS, K, RUNS = 160, 20, 400
SIZE = TASKS * K


def task_rates(mean: float, all_or_nothing: bool, dice: Random) -> list[float]:
    if all_or_nothing:
        return [float(task < round(mean * TASKS)) for task in range(TASKS)]
    drawn = [dice.betavariate(mean, 1 - mean) for _ in range(TASKS)]
    return moved_to(drawn, mean)


def moved_to(rates: Sequence[float], mean: float) -> list[float]:
    """The rates, each moved towards 0 or 1 in proportion, so that they have exactly this mean."""
    now = sum(rates) / len(rates)
    if mean < now:
        return [rate * mean / now for rate in rates]
    return [1 - (1 - rate) * (1 - mean) / (1 - now) for rate in rates]


def decided(values: Sequence[float], threshold: float, highest: float) -> tuple[int, bool]:
    """The attempts played, and whether the decision differs from that of all attempts."""
    test = MeanTest(threshold=threshold, size=SIZE, highest=highest)
    met = sum(values) / SIZE >= threshold - 1e-9
    for played, value in enumerate(values, 1):
        test.add(value, value)
        if test.above or test.below:
            return played, test.above != met
    return SIZE, False


def simulated(gate: float, gap: float, kind: str, seed: int) -> tuple[int, bool]:
    dice = Random(f"{gate}/{gap}/{kind}/{seed}")
    order = [int(task) for task, _ in shuffled(dict.fromkeys(map(str, range(TASKS)), K), seed)]
    if kind != "baseline":
        rates = task_rates(gate + gap, kind == "all or nothing", dice)
        return decided([dice.random() < rates[task] for task in order], gate, 1)
    drawn = task_rates(gate + 0.05, False, dice)
    before = [sum(dice.random() < rate for _ in range(K)) / K for rate in drawn]
    rates = moved_to(drawn, sum(before) / TASKS - 0.05 + gap)
    return decided([1 + (dice.random() < rates[t]) - before[t] for t in order], 0.95, 2)


def main() -> int:
    rows, shares, wrong = [], {0.15: [], 0.05: [], 0.0: []}, []
    for kind in ("mixed", "all or nothing", "baseline"):
        for gate in (0.5, 0.8):
            cells = []
            for gap in (-0.15, -0.05, 0.0, 0.05, 0.15):
                runs = [simulated(gate, gap, kind, seed) for seed in range(RUNS)]
                shares[abs(gap)].append(share := median(played for played, _ in runs) / SIZE)
                wrong.append(rate := sum(differs for _, differs in runs) / RUNS)
                cells.append(f"{share:.1%} ({rate:.1%})")
            rows.append((kind, f"{gate:.0%}", *cells))
    print(f"Median share of {SIZE:,} attempts played (wrong decisions), in {RUNS} runs each\n")
    print_table(("Tasks", "Gate", "-15", "-5", "At the gate", "+5", "+15"), rows)
    targets = Targets()
    targets.at_most("the largest share played 15 points from the gate", max(shares[0.15]), 0.1)
    targets.at_most("the largest share played 5 points from the gate", max(shares[0.05]), 0.5)
    targets.at_most("the highest rate of wrong decisions, in percent,", 100 * max(wrong), 5)
    return targets.status


if __name__ == "__main__":
    raise SystemExit(main())
