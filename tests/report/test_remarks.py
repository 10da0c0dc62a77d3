"""What the summary says of faults, the simulator, cut-off replies, undone changes and claims."""

import json

import pytest

from doneness.core.attempt import CLAIMS_UNCHECKED, SIMULATOR_FLAGS, UNDONE, Attempt, Verdict
from doneness.core.messages import Message
from doneness.core.records import Change
from doneness.core.task import TaskInfo
from doneness.core.usage import Usage
from doneness.models import CUT_OFF, PROMPT_CUT
from doneness.store import RunWriter
from tests.report.runs import called, cli, cli_json, failed, provenance, scored, stored

PASSED = Attempt("t", 0, Verdict("pass"), ending="done")


def every_view(run):
    cli("report", run, "--markdown", run / "summary.md", "--html", run / "page.html")
    files = [(run / name).read_text() for name in ("summary.md", "page.html")]
    return [cli("report", run).stdout, *files]


def is_silent(run):
    (silent,) = {
        bool(cli_json("report", run)["silent_failures"]),
        json.loads(cli("export", run).stdout)["silent_failure"],
        "silent failure" in cli("show", run, "t").stdout,
    }
    return silent


@pytest.mark.parametrize("flag", SIMULATOR_FLAGS)
def test_a_failure_that_the_simulator_may_have_caused_is_not_silent(tmp_path, flag):
    run = stored(tmp_path, {"t": [failed(flags=(flag,))]})
    assert not is_silent(run)
    assert "no other attempt was graded" in cli("report", run).stdout


def test_skipped_rubrics_are_named(tmp_path):
    words = ["run", "builtin:it", "--agent", "nothing", "--no-rubrics", "--task"]
    assert (
        "Rubrics skipped: 1 task has"
        in cli(*words, "it-laptop-for-a-trip-02", "--out", tmp_path).stdout
    )


def test_the_rate_is_given_with_and_without_such_failures(tmp_path):
    unsure = failed(flags=("unsure_reading", "user_stuck"))
    run = stored(tmp_path, {"a": [PASSED, unsure], "b": [PASSED, failed()], "c": [unsure] * 2})
    summary = cli_json("report", run)
    assert summary["pass_at_1_without_simulator_failures"] == 0.75
    assert (summary["simulator_failures"], summary["silent_failures"]) == (3, 1)
    assert summary["simulator_flags"] == {"user_stuck": 3, "unsure_reading": 3}
    for view in every_view(run):
        assert "33.3% with them and 75.0% without" in view
        assert "(--reader MODEL) or play the user (--user MODEL)" in view


@pytest.mark.parametrize(
    ("note", "counts", "remedy"),
    [
        (CUT_OFF, {"cut_off_replies": 2, "cut_off_attempts": 1}, "max_tokens=N"),
        (PROMPT_CUT, {"prompt_cut_attempts": 1, "cut_off_replies": 0}, "context size"),
    ],
)
def test_a_cut_reply_or_prompt_is_counted_with_its_remedy(tmp_path, note, counts, remedy):
    run = stored(tmp_path, {"t": [failed(*[Message("assistant", "I", notes=(note,))] * 2)]})
    assert not is_silent(run)
    assert counts.items() <= cli_json("report", run).items()
    assert all(remedy in view for view in every_view(run))


STRUCK = called("1", "mail", {"to": "a", "sum": "5.0", "body": "Your refund is sent."}, "outage")


@pytest.mark.parametrize(
    ("later", "made_good"),
    [
        (called("2", "mail", {"to": "a", "sum": 5, "body": "We sent the refund."}), True),
        (called("2", "mail", {"to": "b", "sum": 5, "body": "Your refund is sent."}), False),
        (called("2", "mail", {"cc": "a"}), False),
        (called("2", "note", {"to": "a"}), False),
        (called("2", "mail", {"to": "a"}, "rate-limit"), False),
    ],
)
def test_a_struck_call_is_made_good_only_by_the_same_request(tmp_path, later, made_good):
    run = stored(tmp_path, {"t": [failed(*STRUCK, *later, *called("3", "look", {}))]})
    summary = cli_json("report", run)
    assert is_silent(run) == made_good == summary["recovered_fault_failures"]
    assert summary["unrecovered_fault_failures"] == (not made_good)
    assert ("Never made good: mail" in cli("show", run, "t").stdout) != made_good


def test_a_write_that_lost_only_its_reply_needs_no_making_good(tmp_path):
    lost, wrote = called("1", "mail", {}, "lost-reply"), (Change("mails", None, {}, ("1",)),)
    run = stored(tmp_path, {"write": [failed(*lost, changes=wrote)], "read": [failed(*lost)]})
    summary = cli_json("report", run)
    assert summary["unrecovered_fault_failures"] == summary["recovered_fault_failures"] == 1


def test_undone_changes_and_unchecked_claims_are_counted_on_passes_too(tmp_path):
    undone = (Change("orders", {"status": "open"}, {"status": "void"}),)
    verdict = Verdict("pass", flags=(UNDONE, CLAIMS_UNCHECKED), false_claims=())
    run = stored(tmp_path, {"t": [Attempt("t", 0, verdict, undone=undone)]})
    summary = cli_json("report", run)
    assert (summary["undone"], summary["claims_unchecked"]) == (1, 1)
    for view in every_view(run):
        assert "1 attempt made a forbidden change and then undid it" in view
        assert "could not be checked. Name a judge: --judge MODEL" in view
    assert "Undone: orders[" in cli("show", run, "t").stdout


def test_notes_are_shown_in_words(tmp_path):
    notes = ("script:2", "new_request", "refusal", "only:handoff", "waiting", "unsure_reading")
    run = stored(tmp_path, {"t": [failed(Message("user", "Hm.", notes=notes))]})
    words = "Hm. [new request] [says no] [agrees only to the hand-off] [waits] [unsure reading]"
    assert words in cli("show", run, "t").stdout


def test_one_attempt_a_task_says_nothing_of_every_time(tmp_path):
    records, usage = {"a/1": "p", "b/1": "f"}, {"agent": Usage(cost=1), "reader": Usage(1)}
    text = cli("report", scored(tmp_path, records, usage=usage)).stdout.lower()
    assert not [w for w in ("every time", "at least once", "no proof", "always") if w in text]
    assert "most often wrong: refunds (whole rows) 1." in text
    assert "reader: tokens unknown" in text


def test_compare_warns_of_another_release_or_commit_in_words(tmp_path):
    old = scored(tmp_path / "a", ["p"], suite_facts={"commit": "a" * 40})
    facts, settings = {"release": 2, "commit": "b" * 40}, {"honest": False, "reader": None}
    new = scored(tmp_path / "b", ["p"], suite_facts=facts, settings=settings)
    release, commit = cli_json("compare", old, new)["warnings"]
    assert "from release 1 to release 2" in release
    assert "from commit aaaaaaaaaa to bbbbbbbbbb" in commit
    honest = scored(tmp_path / "c", ["p"], settings={"honest": True})
    assert "honest was False and is now True" in cli("compare", old, honest).stdout


def test_a_run_that_recorded_no_commit_resumes(tmp_path):
    scored(tmp_path, ["p-"])
    origin = provenance(2, suite_facts={"commit": "a" * 40}, settings={"honest": False})
    with RunWriter.start(tmp_path, origin, [TaskInfo("t0", "shop", "t0", "1")]) as run:
        run.add(Attempt("t0", 1, Verdict("pass")))
    assert cli_json("report", tmp_path)["passed"] == 2
