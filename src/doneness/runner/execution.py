"""Starting or resuming a run: plan, validate, open the store, play."""

from collections import Counter
from collections.abc import AsyncIterator, Callable
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import replace
from functools import partial

from doneness.core.suite import Suite
from doneness.runner.commands import Link
from doneness.runner.config import RunConfig
from doneness.runner.coordinator import Coordinator
from doneness.runner.local import LocalLink
from doneness.runner.planning import new_folder, planned_attempts
from doneness.runner.process import ProcessLink
from doneness.runner.progress import Progress
from doneness.runner.provenance import provenance_of
from doneness.runner.stop_rule import StopRule
from doneness.runner.validation import validate
from doneness.runner.worker_pool import WorkerPool
from doneness.store import Party, Provenance, RunWriter, is_run
from doneness.system import cores, make_room_for, workers_worth_starting

CONCURRENCY = 16


async def execute(
    config: RunConfig, progress: Progress, rule: StopRule | None = None
) -> str | None:
    """Play the attempts that are not graded yet. Returns why it stopped, if for the budget."""
    async with AsyncExitStack() as stack:
        faults = config.parsed_faults
        suite = await stack.enter_async_context(config.suite.load())
        folder = config.out or new_folder(suite.name, config.agent.name)
        planned = planned_attempts(config, suite, folder)
        tasks = [info for info in suite.select(config.globs) if info.id in planned]
        provenance = _provenance(config, suite, max(planned.values()))
        order = rule.plan(tasks, planned, config.seed) if rule else None

        def open_store() -> RunWriter:
            run = stack.enter_context(RunWriter.start(folder, provenance, tasks, planned))
            progress.folder = folder
            return run

        # An old run is opened first, to refuse at once; a new one last, so bad input leaves none.
        run = open_store() if is_run(folder) else None
        left = Counter(task for task, _ in order) if order else Counter(planned)
        wanted, stored = set(order or ()), 0
        for result in run.results() if run else ():
            if result.status != "error" and (not order or (result.task, result.index) in wanted):
                left[result.task] -= 1
                stored += 1
                if rule and order:
                    rule.add(result)
        unfinished = [info for info in tasks if left[info.id] > 0]
        stopped = None
        if not unfinished or (rule and rule.reason):
            progress.reused = stored
        else:
            async with _workers(config, suite, left.total()) as (pool, concurrency):
                checked = unfinished if stored else tasks  # A sample's run is checked whole.
                await validate(pool, checked, faults if checked == tasks else (), progress)
                resources = replace(config.resources, concurrency=concurrency)
                run = run or open_store()
                coordinator = Coordinator(run, pool, resources, progress, rule=rule, order=order)
                stopped = await coordinator.play()
        if run and rule and rule.reason:
            run.note_early_stop(rule.reason)
        return stopped


def _provenance(config: RunConfig, suite: Suite, k: int) -> Provenance:
    agent = Party(config.agent.name, config.agent.settings, config.agent.scripted)
    shared = provenance_of(
        config.suite,
        suite,
        config.roles,
        agent.name,
        faults=config.faults,
        limits=config.limits,
        claims=config.claims,
        honest=config.honest,
    )
    settings = dict(shared.settings)
    for layer in config.layers:
        settings |= layer.settings
    return replace(shared, agent=agent, k=k, seed=config.seed, settings=settings)


@asynccontextmanager
async def _workers(
    config: RunConfig, suite: Suite, attempts: int
) -> AsyncIterator[tuple[WorkerPool, int]]:
    """The worker pool, and how many attempts it plays at once."""
    resources = config.resources
    waits = not config.agent.scripted or bool(config.roles.models())
    concurrency = resources.concurrency or (CONCURRENCY if waits else None)
    worthwhile = workers_worth_starting(attempts, concurrency, waits=waits)
    make_room_for(concurrency or CONCURRENCY)
    new_link: Callable[[], Link]
    async with AsyncExitStack() as stack:
        if resources.ray:
            from doneness.runner.ray_cluster import cluster_at

            joined = cluster_at(resources.ray, config, concurrency or CONCURRENCY)
            cluster = await stack.enter_async_context(joined)
            size = resources.processes or min(max(worthwhile, cluster.nodes), cluster.cores)
            new_link = cluster.new_link
        else:
            size = resources.processes or min(worthwhile, cores() if config.portable else 1)
            here = partial(LocalLink, config, suite)
            new_link = partial(ProcessLink, config) if size > 1 else here
        concurrency = concurrency or max(CONCURRENCY, 4 * size)
        pool = WorkerPool(new_link, min(size, concurrency))
        yield await stack.enter_async_context(pool), concurrency
