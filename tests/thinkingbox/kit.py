"""What these tests share. `library` is a small dataset of our own in the ThinkingBox format."""

import shutil
from pathlib import Path

from click.testing import CliRunner

from doneness.agents.scripted.steps import Steps
from doneness.cli import main
from doneness.core.protocols import Answer
from doneness.episode import Participants, run_attempt

LIBRARY = Path(__file__).with_name("library")
SHARED = Path(__file__).parents[3] / "shared" / "thinkingbox"


def copy_of_library(folder, **files):
    """With more files, or other ones, under `dataset/test_case`."""
    copy = Path(shutil.copytree(LIBRARY, folder / "library"))
    for name, text in files.items():
        (copy / "dataset" / "test_case" / f"{name}.py").write_text(text)
    return copy


def edit(path, old, new):
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new))


async def play(task, *steps, judge=None, days_later=0):
    attempt, _ = await run_attempt(
        task, Steps(steps), Participants(judge=judge), days_later=days_later
    )
    return attempt


def said(attempt):
    return [reason.message for reason in attempt.verdict.reasons]


def replies(attempt):
    return [message.text for message in attempt.transcript if message.role == "tool"]


class Answering:
    def __init__(self, *answers):
        self.answers, self.asked = list(answers), []

    async def ask(self, material, questions, meter):
        self.asked += [(material, question) for question in questions]
        return [Answer(self.answers.pop(0)) for _ in questions]


def doneness(*arguments):
    return CliRunner().invoke(main, [str(argument) for argument in arguments])
