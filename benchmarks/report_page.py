"""The size of the page for 507 tasks x 20 attempts, and how long Chromium takes to open it.

The attempts are real episodes of the built-in tasks, with their calls, replies and changes. A
model never words two attempts alike, so every message is replaced by prose of a model's length,
drawn word by word from the policies. That compresses worse than real sentences do.
"""

import asyncio
import re
import tempfile
import time
from dataclasses import replace
from pathlib import Path
from random import Random
from statistics import median

from benchmarks.kit.table import Targets, print_table
from doneness.agents.scripted.careless import Careless
from doneness.core.task import TaskInfo
from doneness.core.usage import Usage
from doneness.episode import run_attempt
from doneness.report import open_results, summarise
from doneness.report.page import PAGE_NAME, write_page
from doneness.store import Party, Provenance, RunWriter
from doneness.suites.registry import load_suite
from tests.support.browser import chromium

TASKS, K = 507, 20
PLAYED = 4
"""Episodes played at each task; the other attempts are these in other words."""
WORDS = {"assistant": 60, "user": 25}
OPENINGS = 9


async def fill(folder: Path, tasks: int) -> float:
    """Store the run, and return the mean characters of an attempt's conversation."""
    dice, characters = Random(0), 0
    origin = Provenance("builtin", "builtin", Party("openai/example"), k=K)
    async with load_suite("builtin") as suite:
        drawn = [suite.draw(seed) for seed in range(tasks)]
        infos = [TaskInfo(t.id, t.domain, t.scenario, t.fingerprint) for t in drawn]
        with RunWriter.start(folder, origin, infos) as run:
            for task in drawn:
                words = re.findall(r"[\w.,']+", " ".join(task.instructions))
                played = [await run_attempt(task, Careless(), index=n) for n in range(PLAYED)]
                for index in range(K):
                    attempt, initial_state = dice.choice(played)
                    transcript = tuple(
                        replace(m, text=" ".join(dice.choices(words, k=WORDS[m.role])))
                        if m.text and m.role in WORDS
                        else m
                        for m in attempt.transcript
                    )
                    characters += sum(len(m.text) for m in transcript)
                    used = Usage(12, 0, dice.randrange(40_000, 90_000), 0, 1500, 0, dice.random())
                    own = replace(
                        attempt, index=index, transcript=transcript, usage={"agent": used}
                    )
                    run.add(own, initial_state)
    return characters / (tasks * K)


def write(folder: Path) -> float:
    began = time.process_time()
    with open_results(folder) as results:
        write_page(results, summarise(results), folder / PAGE_NAME)
    return time.process_time() - began


def open_once(browser, file: Path) -> tuple[float, float, float]:
    """Milliseconds until the overview works, until the whole file is read, and for an attempt."""
    page = browser.new_page()
    page.add_init_script(
        "new MutationObserver(() => (window.shown ??= []).push(performance.now()))"
        ".observe(document, {subtree: true, attributeFilter: ['data-shown']})"
    )
    page.goto(file.as_uri())
    page.wait_for_selector("html[data-shown]")
    usable, loaded, asked = page.evaluate(
        """() => {
            const task = JSON.parse(document.getElementById("index").textContent).tasks.at(-1).id;
            location.hash = new URLSearchParams({ task });
            const [{ loadEventStart }] = performance.getEntriesByType("navigation");
            const painted = performance.getEntriesByName("first-contentful-paint")[0]?.startTime;
            const usable = Math.max(shown[0], painted ?? loadEventStart);
            return [usable, loadEventStart, performance.now()];
        }"""
    )
    page.wait_for_selector("#conversation")
    attempt = page.evaluate("shown.at(-1)") - asked
    page.close()
    return usable, max(usable, loaded), attempt


def main() -> int:
    sizes = (round(TASKS / 10), TASKS)
    with tempfile.TemporaryDirectory() as scratch:
        folders = [Path(scratch, str(tasks)) for tasks in sizes]
        lengths = [asyncio.run(fill(*pair)) for pair in zip(folders, sizes, strict=True)]
        writing = [write(folder) for folder in folders]
        files = [folder / PAGE_NAME for folder in folders]
        megabytes = [file.stat().st_size / 1e6 for file in files]
        with chromium() as browser:
            # In turns, so that a busy moment slows both alike.
            rounds = [[open_once(browser, file) for file in files] for _ in range(OPENINGS)]
    times = [[*map(median, zip(*one, strict=True))] for one in zip(*rounds, strict=True)]
    header = ("Attempts", "Characters each", "Page MB", "CPU s to write")
    print_table(
        (*header, "Opens, ms", "Wholly read, ms", "An attempt, ms"),
        (
            (f"{tasks} x {K}", f"{length:,.0f}", f"{size:.1f}", f"{cpu:.1f}", *map(round, took))
            for tasks, length, size, cpu, took in zip(
                sizes, lengths, megabytes, writing, times, strict=True
            )
        ),
    )
    targets = Targets()
    targets.at_most("the page in MB", megabytes[1], 25)
    targets.at_most("the time to open, against a tenth's,", times[1][0] / times[0][0], 3)
    targets.at_most("the time to read it wholly, against a tenth's,", times[1][1] / times[0][1], 3)
    return targets.status


if __name__ == "__main__":
    raise SystemExit(main())
