"""`doneness serve`."""

import os
import sys
from contextlib import redirect_stdout
from pathlib import Path
from typing import Any

import click

from doneness.cli.model_options import participants_options
from doneness.cli.options import honest_option, suite_options
from doneness.cli.run_options import limit_options


@click.command()
@click.argument("suite")
@click.option("--port", type=click.IntRange(0, 65535), default=8000, help="0 takes a free one.")
@click.option("--host", default="127.0.0.1", help="Any but loopback needs DONENESS_TOKEN.")
@click.option(
    "--allow-host",
    "names",
    multiple=True,
    metavar="NAME",
    help="A DNS name that clients reach this server by. May be repeated.",
)
@click.option(
    "--max-episodes",
    type=click.IntRange(min=1),
    default=1024,
    show_default=True,
    help="Open at once.",
)
@click.option(
    "--max-message-bytes", type=click.IntRange(min=1024), default=2**20, show_default=True
)
@click.option(
    "--idle-seconds",
    type=click.FloatRange(min=0.1, max=10**7),
    default=900,
    show_default=True,
    help="An episode with no step for this long is dropped.",
)
@click.option(
    "--out",
    type=click.Path(file_okay=False, path_type=Path),
    metavar="DIR",
    help="Store finished episodes as a run.",
)
@click.option("--name", default="client", help="The agent's name in that run.")
@click.option(
    "--fault",
    "faults",
    multiple=True,
    metavar="KIND[:TOOL][@RATE]",
    help="Make tools fail, as in `run`. May be repeated.",
)
@click.option(
    "--flaky",
    type=click.Path(path_type=Path),
    metavar="RUN",
    help="Draw only from scenarios with a task that this run both passed and failed.",
)
@click.option(
    "--graded-reward",
    is_flag=True,
    help="Rank failures between -1 and 0.5, with harm below doing nothing.",
)
@click.option("--reward-parts", is_flag=True, help="At the end, give the reward's parts too.")
@honest_option
@participants_options
@limit_options
@suite_options
def command(
    suite: str,
    host: str,
    port: int,
    names: tuple[str, ...],
    max_episodes: int,
    max_message_bytes: int,
    idle_seconds: float,
    **settings: Any,
) -> None:
    """Serve a suite over OpenEnv and MCP, for evaluation or training, until interrupted."""
    import asyncio
    import logging
    import signal

    from doneness.report import printable
    from doneness.serve import TOKEN, Environment, ServerLimits, check_exposure, serving

    class Printable(logging.Formatter):
        def format(self, record: logging.LogRecord) -> str:
            return printable(super().format(record))

    handler = logging.StreamHandler()
    handler.setFormatter(Printable("%(asctime)s %(message)s"))
    logging.basicConfig(handlers=[handler])
    token = os.environ.get(TOKEN, "").strip() or None
    check_exposure(host, token)
    bounds = ServerLimits(max_episodes, max_message_bytes, idle_seconds)
    results = sys.stdout

    async def serve() -> None:
        stop, loop = asyncio.Event(), asyncio.get_running_loop()

        def interrupt(*_: object) -> None:
            signal.signal(signal.SIGINT, signal.SIG_DFL)
            loop.call_soon_threadsafe(stop.set)

        async with (
            Environment(suite, **settings) as environment,
            serving(environment, host, port, token=token, names=names, bounds=bounds) as address,
        ):
            signal.signal(signal.SIGINT, interrupt)
            signal.signal(signal.SIGTERM, interrupt)
            served = environment.suite
            click.echo(f"Serving {served.name} at {address}", results)
            lines = [
                f"  Tasks    {len(served.infos()):,} listed at {address}/tasks",
                f"  OpenEnv  {address}",
                f"  MCP      {address}/mcp  (add ?task_id=ID or ?seed=N)",
                *([f"For evaluation only. {served.restriction}"] if served.restriction else []),
            ]
            click.echo("\n".join(lines), err=True)
            await stop.wait()

    with redirect_stdout(sys.stderr):
        asyncio.run(serve())
