"""Runs a suite's tasks as pytest tests.

pytest imports this in every project of the environment, so it imports nothing of ours until a
test uses it.
"""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

import pytest

if TYPE_CHECKING:
    from doneness.pytest_plugin.task_tests import TaskTest

_FIXTURE = "doneness_task"


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line(
        "markers",
        "doneness(suite, tasks=()): one test for each task of the suite, which the fixture "
        f"{_FIXTURE} runs. A path is relative to the test's file; tasks are ids or globs.",
    )


def pytest_generate_tests(metafunc: pytest.Metafunc) -> None:
    marker = metafunc.definition.get_closest_marker("doneness")
    if marker is None:
        return
    from doneness.pytest_plugin.task_tests import tasks_marked

    if _FIXTURE not in metafunc.fixturenames:
        name = metafunc.definition.name
        pytest.fail(f"{name} is marked doneness, so it must take {_FIXTURE}", pytrace=False)
    suite, ids = tasks_marked(marker, metafunc.definition.path.parent)
    metafunc.parametrize(_FIXTURE, [(suite, task) for task in ids], ids=ids, indirect=True)


@pytest.fixture
def doneness_task(request: pytest.FixtureRequest, tmp_path: Path) -> TaskTest:
    """One task of the suite that the `doneness` marker names. Call its `check(agent)`."""
    from doneness.pytest_plugin.task_tests import TaskTest

    if not hasattr(request, "param"):
        pytest.fail(f'{_FIXTURE} needs @pytest.mark.doneness("path/to/suite")', pytrace=False)
    suite, task = request.param
    return TaskTest(suite, task, tmp_path)


@pytest.hookimpl(trylast=True)
def pytest_runtest_call(item: pytest.Item) -> None:
    """A test that forgets to run its task would otherwise be green."""
    test = getattr(item, "funcargs", {}).get(_FIXTURE)
    if test is not None and not test.runs:
        pytest.fail(f"the test never called {_FIXTURE}.check(agent)", pytrace=False)
