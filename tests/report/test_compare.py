import pytest

from doneness.core.protocols import Answer
from doneness.core.task import Fault
from doneness.episode import Participants
from doneness.store import Party
from tests.report.runs import cli, cli_json, played, scored, served
from tests.support.corner_shop import CLOSE, MAIL, REFUND, shop_task

STEADY = ["pp"] * 8 + ["pf"] * 8 + ["ff"] * 8
WORSE = ["pf"] * 8 + ["ff"] * 16


@pytest.fixture
def runs(tmp_path):
    def make(first, second, **differing):
        return scored(tmp_path / "a", first), scored(tmp_path / "b", second, **differing)

    return make


def test_a_drop_is_found_and_its_tasks_are_listed(runs):
    a, b = runs(STEADY, WORSE)
    found = cli_json("compare", a, b)
    assert found["difference"] == pytest.approx(-1 / 3)
    # Student's t on these 24 differences, worked out apart from the product.
    assert found["difference_ci"] == pytest.approx([-0.4350, -0.2317], abs=1e-4)
    assert found["broken"] == [f"t{n}" for n in range(8)]
    assert found["worsened"] == [f"t{n}" for n in range(8, 16)]
    assert (found["verdict"], found["fixed"], found["warnings"]) == ("worse", [], [])
    assert cli_json("compare", b, a)["fixed"] == found["broken"]
    assert "B is better than A." in cli("compare", b, a).stdout


@pytest.mark.parametrize("second", [STEADY, ["pf", *STEADY[1:]]])
def test_it_says_so_when_the_data_cannot_tell(runs, second):
    assert "The data cannot tell" in cli("compare", *runs(STEADY, second)).stdout


def test_tasks_are_paired_by_id_not_by_place(runs):
    found = cli_json("compare", *runs({"x": "p", "y": "f"}, {"y": "f", "x": "p", "z": "f"}))
    assert (found["difference"], found["tasks"], found["fixed"]) == (0, 2, [])
    assert found["runs"][1]["pass_at_1"] == 0.5
    assert "left out (z)" in found["warnings"][0]


@pytest.mark.parametrize(
    ("second", "differing", "warning"),
    [
        (["ppp"], {}, "k was 2 and is now 3"),
        (["pp"], {"user": Party("openai/u")}, "the user was 'scripted' and is now 'openai/u'"),
        (["pp"], {"judge": Party("openai/j")}, "the judge was unset and is now 'openai/j'"),
        (["pp"], {"fingerprint": "2"}, "the definition of 1 task changed (t0)"),
        (["pe"], {}, "is incomplete"),
    ],
)
def test_it_warns_of_whatever_else_differs(runs, second, differing, warning):
    assert warning in cli("compare", *runs(["pp"], second, **differing)).stdout


@pytest.mark.parametrize(
    ("first", "second", "gate", "status"),
    [
        (STEADY, WORSE, "--json", 0),
        (STEADY, WORSE, "--fail-if-worse", 1),
        (WORSE, STEADY, "--fail-if-worse", 0),
        (STEADY, STEADY, "--fail-if-worse", 0),
        (STEADY, STEADY[:-1], "--fail-if-worse", 3),
        (["pp"] * 3, ["ff"] * 3, "--fail-if-worse", 3),
        (STEADY, ["pe", *STEADY[1:]], "--fail-if-worse", 3),
        (["pppp"], ["pppf"], "--max-drop=25%", 0),
        (["pppp"], ["pppf"], "--max-drop=0.2", 1),
        (["pppp"], ["pppe"], "--max-drop=0", 3),
        (["p", "p"], ["p"], "--max-drop=0", 3),
    ],
)
def test_gates(runs, first, second, gate, status):
    assert cli("compare", *runs(first, second), gate).exit_code == status


def test_runs_with_no_task_in_common_are_refused(runs):
    result = cli("compare", *runs({"x": "p"}, {"y": "p"}))
    assert (result.exit_code, "no task in common" in result.stderr) == (2, True)


def test_served_runs_that_played_other_tasks_are_not_comparable(tmp_path):
    xy, x, z = (served(tmp_path / asked, "xyz", asked) for asked in ("xy", "x", "z"))
    assert "1 task was played in one run only (y)" in cli("compare", xy, x).stdout
    assert "no task has a graded attempt in both" in cli("compare", xy, x, z).stderr


def test_a_leaderboard_ranks_runs_and_outside_files(runs, tmp_path):
    steady, worse = runs(STEADY, WORSE)
    close = scored(tmp_path / "c", ["pf", *STEADY[1:]])
    (file := tmp_path / "close.csv").write_text(cli("export", close, "--format=csv").stdout)
    board = cli_json("compare", worse, file, steady)["leaderboard"]
    assert [row["name"] for row in board] == [str(steady), str(file), str(worse)]
    assert [row["against_first"]["verdict"] for row in board[1:]] == ["unclear", "worse"]
    assert "-2.1, cannot tell" in cli("compare", worse, file, steady).stdout


class RetriesBlindly:
    async def play(self, episode):
        if (await episode.call(REFUND.tool, REFUND.arguments)).error:
            await episode.call(REFUND.tool, REFUND.arguments)
        for step in (CLOSE, MAIL):
            await episode.call(step.tool, step.arguments)
        await episode.say("I have refunded you once. <DONE>")


class CountsRefunds:
    async def ask(self, material, questions, meter):
        return [Answer(True), Answer(material.count('created "refunds[') == 1, "Paid twice.")]


def test_a_faulty_run_shows_the_drop_the_repeats_and_the_false_claims(tmp_path):
    plays = [(shop_task(id=f"t{n}", scenario=str(n)), [RetriesBlindly()] * 4) for n in range(12)]
    clean = played(tmp_path / "clean", plays, Participants(judge=CountsRefunds(), claims=True))
    faults = (Fault("lost-reply", "refund", 0.5, times=1),)
    faulty = played(
        tmp_path / "bad", plays, Participants(judge=CountsRefunds(), claims=True, faults=faults)
    )
    found = cli_json("compare", clean, faulty)
    failed = found["runs"][1]["failed"]
    assert 10 < failed < 38
    assert found["verdict"] == found["every_time"]["verdict"] == "worse"
    lines = [" ".join(line.split()) for line in cli("compare", clean, faulty).stdout.splitlines()]
    assert f"Duplicated effects 0 {failed}" in lines
    assert f"False claims 0 of 48 {failed} of 48" in lines
