"""Choosing tests, the outcomes of test functions, and refusals."""

import json
import subprocess

import pytest

from doneness.core.errors import InputError
from doneness.suites import thinkingbox
from doneness.suites.registry import SuiteOptions, load_suite
from doneness.suites.thinkingbox.dates import stated_now
from tests.thinkingbox.kit import LIBRARY, copy_of_library, doneness, edit, play, said

NOTHING_DUE = "init: {lending: {golden_test_case: {tool_interactions: []}}}"
OUTCOMES = {
    "assert x.effects; return 0.5": "pass",
    "assert x.effects; return False": "pass",
    "assert not x.effects, 'in its own words'": "fail",
    "assert x.effects['absent']": "error",
    "assert x.effects; return 2": "error",
    "raise SystemExit(0)": "error",
    "assert dict(x.effects['lending'])['golden_db_state'].pop('books')": "pass",
    "assert list(x.effects['lending'].values())[0].pop('books')": "pass",
    "assert judge.numerical_threshold(1)": "error",
    "assert x.effects['lending']['result_db_state']['books'].pop()['id'] == 'B2'": "pass",
}
REFUSED = {
    "fixtures are not supported.*proxy": {"parameters": "x, judge, proxy"},
    "checks nothing": {"body": "pass"},
    "hydrator.Dataset is not supported": {
        "body": "from thinkingbox.common.hydrator import Dataset"
    },
    "cloud_drive is not supported": {"settings": "init: {cloud_drive: {}}"},
    "no server 'lendin'; did you mean lending": {"settings": "init: {lendin: {}}"},
    "refused its configuration: rooms are missing": {"settings": "init: {desk: {}}"},
    "step 1 of golden_test_case, lend, fails.*no book B9": {
        "settings": NOTHING_DUE.replace("[]", "[{tool: lend, parameters: {book_id: B9}}]")
    },
}


def function(name, body="assert x", parameters="x, judge", settings=NOTHING_DUE):
    docstring = f'"""!\n    scenario: lending\n    query: Hello.\n    {settings}\n    """'
    return f"def {name}({parameters}):\n    {docstring}\n    {body}\n\n"


@pytest.fixture(scope="module")
async def odd(tmp_path_factory):
    text = "".join(function(f"outcome_{n}", body) for n, body in enumerate(OUTCOMES))
    text += "".join(function(f"refused_{n}", **how) for n, how in enumerate(REFUSED.values()))
    async with thinkingbox.load(copy_of_library(tmp_path_factory.mktemp("odd"), odd=text)) as suite:
        yield suite


@pytest.mark.parametrize(("number", "body"), list(enumerate(OUTCOMES)))
async def test_outcomes_of_a_test_function(odd, number, body):
    task = await odd.task(f"odd.py:outcome_{number}")
    for _ in range(2):  # What a test does to its context must not reach the next attempt.
        attempt = await play(task)
        assert attempt.verdict.status == OUTCOMES[body]
    if OUTCOMES[body] == "fail":
        assert said(attempt) == ["The test failed at odd.py:23: in its own words"]


@pytest.mark.parametrize(("number", "cause"), list(enumerate(REFUSED)))
async def test_what_cannot_be_run_is_refused_by_name_and_place(odd, number, cause):
    with pytest.raises(InputError, match=rf"odd\.py:\d+: .*{cause}"):
        await odd.task(f"odd.py:refused_{number}")


def ids(path=LIBRARY, **options):
    return [info.id for info in load_suite(str(path), SuiteOptions(**options)).infos()]


def test_listing_leaves_out_skipped_tests_and_counts_rubrics():
    rows = json.loads(doneness("list", LIBRARY, "--json").stdout)
    assert [(row["id"], row["domain"], row["rubrics"]) for row in rows] == [
        ("desk.yaml:second_room", "desk", 0),
        ("desk.yaml:opening_hours", "desk", 1),
        ("lending.py:two_books", "lending", 0),
        ("lending.py:due_date", "lending", 2),
        ("lending.py:just_looking", "lending", 0),
    ]


def test_tags_and_lists_choose_tests(tmp_path):
    assert ids(tags=["Domain:Lending", "rubric"]) == ["lending.py:due_date"]
    chosen = tmp_path / "list.yaml"
    chosen.write_text("- lending.py:just_looking\n- desk.yaml:second_room\n")
    assert ids(test_list=str(chosen)) == ["lending.py:just_looking", "desk.yaml:second_room"]
    for entry, cause in [("not_ready", "tagged skip"), ("two_boks", "did you mean two_books")]:
        chosen.write_text(f"- lending.py:due_date\n- lending.py:{entry}\n")
        with pytest.raises(InputError, match=f"list.yaml:2: .*{cause}"):
            ids(test_list=str(chosen))


def test_the_benchmarks_list_is_the_default_and_brings_its_restriction(tmp_path):
    copy = copy_of_library(tmp_path)
    assert load_suite(str(copy)).restriction is None
    listed = copy / "releases/thinkingbox_bench_v1/testlist_thinkingbox_bench_v1.yaml"
    listed.parent.mkdir(parents=True)
    listed.write_text("- lending.py:due_date")
    assert (len(ids(copy)), len(ids(copy, test_list="all"))) == (1, 5)
    assert "evaluation only" in load_suite(str(copy), SuiteOptions(test_list="all")).restriction


@pytest.mark.parametrize(
    ("file", "old", "new", "changed"),
    [
        ("dataset/test_case/lending.py", "book_id: B2", "book_id: B1", 1),
        ("dataset/test_case/lending.py", "from thinking", "# A remark.\nfrom thinking", 0),
        ("dataset/test_case/desk.meta.yaml", "hour: 10", "hour: 11", 1),
        ("dataset/scenario/lending.yaml", "20 cents", "30 cents", 3),
        ("dataset/agent/clerk.yaml", "town", "city", 5),
        ("servers/lending/actions.py", '"lent"', '"out"', 3),
        ("servers/desk.py", "Booked.", "Done.", 2),
    ],
)
def test_fingerprints_follow_what_can_move_a_verdict(tmp_path, file, old, new, changed):
    copy = copy_of_library(tmp_path)
    edit(copy / file, old, new)
    assert (
        len(set(load_suite(str(copy)).infos()) - set(load_suite(str(LIBRARY)).infos())) == changed
    )


@pytest.mark.parametrize(
    ("file", "old", "new", "message"),
    [
        (
            "test_case/lending.py",
            "    tags: [rubric]",
            "    tag: [rubric]",
            "lending.py:31: unknown key",
        ),
        (
            "test_case/lending.py",
            "def due_date(",
            "def due_date((",
            "lending.py:28: invalid Python",
        ),
        (
            "test_case/lending.py",
            "scenario: lending",
            "scenario: loans",
            "no scenario named 'loans'",
        ),
        ("test_case/desk.yaml", "booked:0:", "gone:0:", "no list at $history.gone"),
        ("scenario/desk.yaml", "tools:", "tools: [", "invalid YAML"),
        ("agent/clerk.yaml", "is_end_turn: true", "is_end_turn: false", "clerk.yaml:3: builtin"),
        ("../servers/servers.yaml", "mcp-process", "mcp-pigeon", "'mcp-pigeon' is not supported"),
        ("../servers/servers.yaml", "{python}", "{env[NO_SUCH]}", "needs 'NO_SUCH'"),
        ("scenario/lending.yaml", "[scribble", "[scribbel", "did you mean scribble"),
        ("../servers/lending/actions.py", "from lending.", "from absent.", "named 'absent'"),
    ],
)
def test_a_broken_file_exits_with_2_and_the_cause(tmp_path, file, old, new, message):
    copy = copy_of_library(tmp_path)
    edit(copy / "dataset" / file, old, new)
    how = ["--agent", "nothing", "--task", "*two_books", "--search", "keywords"]
    result = doneness("run", copy, *how, "--out", tmp_path / "run")
    assert result.exit_code == 2
    assert message in result.stderr


def test_a_missing_extra_exits_with_2_and_the_install_line(monkeypatch):
    monkeypatch.setattr("doneness.suites.extras.find_spec", lambda name: None)
    result = doneness("list", LIBRARY)
    assert result.exit_code == 2
    assert 'pip install ".[thinkingbox]"' in result.stderr


def test_its_flags_are_refused_on_other_suites():
    result = doneness("list", "builtin:retail", "--real-clock")
    assert result.exit_code == 2
    assert "only to a ThinkingBox dataset" in result.stderr


@pytest.mark.parametrize(
    ("text", "now"),
    [
        ("**Current Date & Time:** 2 May 2023 (2023-05-02T08:30:00Z)", "2023-05-02T08:30:00+00:00"),
        ("The current time is 2023-01-09 15:00:00 EST.", "2023-01-09T20:00:00+00:00"),
        ("Today is 2023-05-02.", "2023-05-02T12:00:00+00:00"),
        ("Current time: 2023-05-02T08:30+02:00", "2023-05-02T06:30:00+00:00"),
        ("Count from the current date.\nThe sale began on 2023-05-02.", None),
        ("Compare the current date with 2023-05-02, when the sale began.", None),
        ("Today is 2023-13-45.", None),
    ],
)
def test_the_stated_date(text, now):
    assert stated_now(text) == now


def test_provenance_has_the_commit_of_the_dataset_and_of_no_other_repository(tmp_path):
    def git(folder, *arguments):
        command = ["git", "-C", folder, "-c", "user.name=a", "-c", "user.email=a@example.com"]
        return subprocess.check_output([*command, *arguments], text=True).strip()

    def commit_of(folder):
        git(folder, "init", "--quiet")
        git(folder, "commit", "--allow-empty", "--no-gpg-sign", "--message", str(folder))
        return git(folder, "rev-parse", "HEAD")

    library = copy_of_library(tmp_path)
    commit_of(library.parent)
    assert thinkingbox.load(library).provenance()["commit"] is None
    commit = commit_of(library)
    assert thinkingbox.load(library).provenance()["commit"] == commit
