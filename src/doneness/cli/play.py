"""`doneness play`."""

import shutil
import sys
from pathlib import Path
from typing import Any

import click

from doneness.core.errors import InputError
from doneness.play import VERBS, Choices, Shown, send_steps, start_session, words_of

_FOLDER = click.Path(file_okay=False, path_type=Path)
_STEPS = "\b\nSteps:\n" + "\n".join(f"  {line}" for line in VERBS.values())


class _Play(click.Command):
    """Two commands under one name: a step must not pay for loading the options of a start."""

    def make_context(
        self, info_name: str | None, args: list[str], parent: Any = None, **extra: Any
    ) -> click.Context:
        joined = bool(args) and args[0].startswith("--session=")
        named = joined or args[:1] in (["-s"], ["--session"])
        words = args[1 if joined else 2 :]
        if named and words and words[0] in (*VERBS, "-"):
            options = args[: -len(words)]
            return _step.make_context(info_name, [*options, "--", *words], parent, **extra)
        return _start().make_context(info_name, args, parent, **extra)


command = _Play("play", short_help="Be the agent yourself, and see the verdict.")


@click.command()
@click.option("-s", "--session", "folder", type=_FOLDER, required=True)
@click.argument("words", nargs=-1)
def _step(folder: Path, words: tuple[str, ...]) -> None:
    steps = [list(words)]
    if words == ("-",):
        steps = [words_of(line) for line in _typed().split("\n") if line.strip()]
    elif words == ("say", "-"):
        steps = [["say", _typed()]]
    _conclude(send_steps(folder, steps))


def _typed() -> str:
    return sys.stdin.buffer.read().decode("utf-8-sig", errors="replace")


def _start() -> click.Command:
    from doneness.cli.model_options import participants_options
    from doneness.cli.options import suite_options, task_option

    @click.command(epilog=_STEPS)
    @click.argument("words", nargs=-1, required=True, metavar="SUITE")
    @task_option
    @click.option("--seed", type=int, metavar="N", help="Shuffles the tasks. [default: 0]")
    @click.option(
        "--position",
        type=click.IntRange(min=1),
        metavar="N",
        help="Play the Nth of the shuffled tasks. Without it or --seed, any one.",
    )
    @click.option("-s", "--session", "folder", type=_FOLDER, help="Keep the game in this folder.")
    @click.option("--brief", is_flag=True, help="Open without the policy and tools.")
    @click.option("--out", type=_FOLDER, help="Add the attempt to the run in this folder.")
    @click.option("--blind", is_flag=True, help="Store the verdict in --out, and do not show it.")
    @click.option("--name", default="person", help="The agent's name in that run.")
    @click.option(
        "--record",
        type=click.Path(dir_okay=False, path_type=Path),
        help="Write what you did as a new task file.",
    )
    @suite_options
    @participants_options
    def start(words: tuple[str, ...], folder: Path | None, **values: Any) -> None:
        """Be the agent yourself, and see the verdict. The task's name is shown only at the end.

        Steps are typed at a prompt. With --session DIR, each is a shell command instead:
        doneness play -s DIR STEP, or doneness play -s DIR - to read steps from standard input.
        """
        if len(words) > 1 or words[0] in VERBS:
            raise InputError(
                "start with: doneness play SUITE; take a step with: doneness play -s DIR STEP, "
                f"where STEP begins with one of {', '.join(VERBS)}"
            )
        if values["blind"]:
            _check_blind(values["out"], values["record"], folder)
        columns = shutil.get_terminal_size().columns if sys.stdout.isatty() else None
        if values["record"]:
            from doneness import authoring

            authoring.check_free(values["record"])
            values["recorder"] = authoring.record
        choices = Choices(words[0], columns=columns, **values)
        if folder:
            _conclude(start_session(folder, choices))
        else:
            import asyncio

            from doneness.play import converse

            _conclude(asyncio.run(converse(choices, _show)))

    return start


def _check_blind(out: Path | None, record: Path | None, folder: Path | None) -> None:
    if out is None:
        raise InputError("give --out DIR too, or the verdict would be lost", "--blind")
    if record:
        raise InputError("--record shows how the game went, so leave one of them out", "--blind")
    if folder and out.resolve().is_relative_to(folder.resolve()):
        raise InputError("--out must lie outside the player's session folder", "--blind")


def _show(shown: Shown) -> None:
    if shown.text:
        click.echo(shown.text)
    if shown.error:
        click.echo(f"Error: {shown.error}", err=True)


def _conclude(shown: Shown) -> None:
    _show(shown)
    raise click.exceptions.Exit(shown.status)
