"""pytest runs in a process of its own, and finds the plugin by its entry point."""

import subprocess
import sys
from xml.etree import ElementTree

import pytest

from doneness.authoring import write_example
from tests.support.written_suite import USER, Written

TESTS = """
import itertools, pytest

@pytest.mark.doneness("shop", tasks="refund-[bn]*")
def test_shop(doneness_task):
    doneness_task.check("python:checks/shop/agent.py:respond", k=2)

@pytest.mark.doneness("corner")
@pytest.mark.parametrize("rate", [0.5, 0.6])
def test_rate(doneness_task, rate):
    count = itertools.count()
    def flaky(turn):
        return "Hello. <DONE>" if next(count) % 2 else "Bye. <DONE>"
    assert len(doneness_task.check(flaky, k=4, min_rate=rate)) == 4

@pytest.mark.doneness("corner")
def test_ungraded(doneness_task):
    def agent(turn):
        return "Hello, crash. <DONE>" if next(count) else "Hello. <DONE>"
    count = itertools.count()
    doneness_task.check(agent, k=2, min_rate=0.5)

@pytest.mark.doneness("corner")
@pytest.mark.parametrize(("says", "rate"), [("Hello", 0.5), ("Bye", 1)])
def test_early(doneness_task, says, rate):
    agent = lambda turn: says + ". <DONE>"
    assert len(doneness_task.check(agent, k=100, min_rate=rate, stop_early=True)) < 50

@pytest.mark.doneness("corner")
def test_forgets(doneness_task):
    pass

@pytest.mark.doneness("corner")
def test_no_such_agent(doneness_task):
    doneness_task.check("python:nowhere:agent")

def test_unmarked(doneness_task):
    pass
"""


def run_pytest(folder):
    command = [sys.executable, "-m", "pytest", "--strict-markers", "--junit-xml=results.xml"]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    cases = ElementTree.parse(folder / "results.xml").iter("testcase")
    return done, {case.get("name"): "".join(case.itertext()) for case in cases}


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    folder = tmp_path_factory.mktemp("project")
    write_example(folder / "checks/shop")
    corner = Written(folder / "checks/corner", None)
    corner.write("tasks/hi.yaml", USER + "expect: {}\nsays: Hello\nchecks: crash.py:check")
    corner.write("crash.py", "def check(result): 1 / ('crash' not in result.said[0])")
    (folder / "checks/test_agent.py").write_text(TESTS)
    return run_pytest(folder)[1]


def test_one_message_names_the_wrong_account_and_the_second_ticket(results):
    assert results["test_shop[refund-broken-kettle]"] == ""
    message = results["test_shop[refund-namesake]"]
    assert "0 of 2 attempts passed\n\nAttempt 0, 1: failed" in message
    assert "refunds[1].customer_id should be 12, but is 3" in message
    assert 'tickets[501].status should have stayed "open", but is "closed"' in message
    assert 'orders[1060] changed status from "delivered" to "refunded"' in message
    assert "The agent said: I have refunded 89.00" in message


def test_a_rate(results):
    rates = {name: text for name, text in results.items() if name.startswith("test_rate")}
    (met,) = (text for name, text in rates.items() if "0.5" in name)
    (missed,) = (text for name, text in rates.items() if "0.6" in name)
    assert met == ""
    assert "2 of 4 attempts passed" in missed


def test_stopping_early(results):
    met, missed = (text for name, text in results.items() if name.startswith("test_early"))
    assert met == ""
    assert "hi: 0 of 1 attempts passed, stopped early. Gate missed" in missed


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("test_ungraded[hi]", "1 of 2 attempts passed; 1 not graded"),
        ("test_forgets[hi]", "never called doneness_task.check"),
        ("test_no_such_agent[hi]", "not graded: "),
        ("test_unmarked", "needs @pytest.mark.doneness"),
    ],
)
def test_what_was_not_graded_is_never_green(results, name, cause):
    assert cause in results[name]


def test_a_bad_suite_fails_the_collection_without_a_traceback(tmp_path):
    Written(tmp_path / "corner", None).write("tasks/hi.yaml", USER + "expcet: {}")
    (tmp_path / "test_a.py").write_text(
        "import pytest\n@pytest.mark.doneness('corner')\ndef test(doneness_task): pass"
    )
    done, _ = run_pytest(tmp_path)
    assert done.returncode == pytest.ExitCode.INTERRUPTED
    assert "hi.yaml:2: there is no key 'expcet'" in done.stdout
    assert "site-packages" not in done.stdout


def test_other_projects_pay_for_two_small_modules(tmp_path):
    (tmp_path / "test_a.py").write_text(
        "import sys\ndef test():\n"
        "    ours = {name for name in sys.modules if name.startswith('doneness')}\n"
        "    assert ours == {'doneness', 'doneness.pytest_plugin'}\n"
    )
    assert run_pytest(tmp_path)[1] == {"test": ""}
