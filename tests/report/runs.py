"""Runs to report on, and the command line to do it with."""

import asyncio
import json
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

from click.testing import CliRunner

from doneness.agents.scripted.steps import Steps
from doneness.cli import main
from doneness.core.attempt import Attempt, Reason, Verdict
from doneness.core.messages import Message, ToolCall
from doneness.core.task import TaskInfo
from doneness.episode import Participants, run_attempt
from doneness.store import Party, Provenance, RunWriter

_STATUSES = {"p": "pass", "f": "fail", "e": "error"}
_REASONS = {
    "p": (),
    "f": (Reason("missing", "No refund was made.", "refunds"),),
    "e": (Reason("error", "The provider is down."),),
}


def cli(*arguments):
    return CliRunner().invoke(main, [str(one) for one in arguments], catch_exceptions=False)


def cli_json(*arguments):
    return json.loads(cli(*arguments, "--json").stdout)


def provenance(k, **more):
    return Provenance(**{"suite": "shop", "suite_name": "shop", "agent": Party("m"), "k": k} | more)


def scored(folder, records, *, usage=None, scenario=str, fingerprint="1", **origin):
    """A run from each task's verdicts as letters: `p`ass, `f`ail, `e`rror, or `-` for missing."""
    if not isinstance(records, dict):
        records = {f"t{number}": record for number, record in enumerate(records)}
    infos = [
        TaskInfo(task, task.rpartition("/")[0] or "shop", scenario(task), fingerprint)
        for task in records
    ]
    with RunWriter.start(
        folder, provenance(max(map(len, records.values())), **origin), infos
    ) as run:
        for task, record in records.items():
            for index, letter in enumerate(record):
                if letter != "-":
                    verdict = Verdict(_STATUSES[letter], _REASONS[letter])
                    ending = "error" if letter == "e" else "done"
                    run.add(Attempt(task, index, verdict, ending=ending, usage=usage or {}))
    return folder


def played(folder, plays, participants=None, **origin):
    """A run of real episodes. Each task comes with its attempts, as agents or lists of steps."""
    infos = [TaskInfo(t.id, t.domain, t.scenario, t.fingerprint) for t, _ in plays]

    async def play():
        k = max(len(attempts) for _, attempts in plays)
        with RunWriter.start(folder, provenance(k, **origin), infos) as run:
            for task, attempts in plays:
                for index, steps in enumerate(attempts):
                    agent = steps if hasattr(steps, "play") else Steps(steps)
                    run.add(
                        *await run_attempt(task, agent, participants or Participants(), index=index)
                    )

    # Playwright keeps an event loop running in the main thread.
    with ThreadPoolExecutor(1) as thread:
        thread.submit(asyncio.run, play()).result()
    return folder


def served(folder, tasks, asked):
    """A run without a plan, in which only the tasks that were asked for have a pass."""
    infos = [TaskInfo(task, "shop", task, "1") for task in tasks]
    with RunWriter.start(folder, provenance(None), infos) as run:
        for task in asked:
            run.add(Attempt(task, 0, Verdict("pass")))
    return folder


def stored(folder, attempts, **origin):
    """A run of the attempts given for each task, which get their task and index here."""
    infos = [TaskInfo(task, task.rpartition("/")[0] or "shop", task, "1") for task in attempts]
    with RunWriter.start(
        folder, provenance(max(map(len, attempts.values())), **origin), infos
    ) as run:
        for task, made in attempts.items():
            for index, attempt in enumerate(made):
                run.add(replace(attempt, task=task, index=index))
    return folder


def failed(*transcript, flags=(), reasons=_REASONS["f"], **more):
    return Attempt("", 0, Verdict("fail", reasons, flags), transcript, ending="done", **more)


def called(call_id, tool, arguments, fault=None):
    """A call and its reply."""
    trouble = {"error": "execution_error", "notes": (f"fault:{fault}",)} if fault else {}
    return (
        Message("assistant", calls=(ToolCall(call_id, tool, arguments),)),
        Message("tool", "503" if fault else "ok", call_id=call_id, **trouble),
    )
