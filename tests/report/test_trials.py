import pytest

from doneness.core.errors import InputError
from doneness.report.trials import read_trials
from tests.report.runs import cli, cli_json

SAME_TRIALS = {
    "plain": "task_id,trial,reward\ncafé,0,1.0\ncafé,1,0.0\n007,0,1\n007,1,1\n",
    "excel": "\ufeffsep=;\r\nTask ID;Score\r\ncafé;1,0\r\ncafé;0,0\r\n007;100%\r\n007;1\r\n;\r\n",
    "title": "My results\n\nCase\tPassed\ncafé\tTRUE\ncafé\tFALSE\n007\tyes\n007\tY\nTotal\t3\n",
    "summed": "task,trial,reward\ncafé,0,1\ncafé,1,0\n007,0,1\n007,1,1\nTotal,2,3\n",
    "decomposed": "task,verdict\ncafé,pass\ncafe\u0301,fail\n007,pass\n007,pass\n",
    "quoted": 'task,note,result\ncafé,"a,\nb",pass\n café ,,Fail\n"007",,C\n007,,ok\n',
    "lines": '{"taskId":"café","passed":true}\r\n\r\n{"taskId":"café","passed":false}\n'
    '{"taskId":"007","passed":1}\n{"taskId":"007","passed":"pass"}',
    "array": '[{"task":"café","reward":1},{"task":"café","reward":0},\n'
    '{"task":"007","reward":0.9999999},{"task":"007","reward":1}]',
}


@pytest.mark.parametrize("form", SAME_TRIALS)
def test_files_as_people_save_them(tmp_path, form):
    file = tmp_path / "trials"
    file.write_bytes(SAME_TRIALS[form].encode())
    rows = cli("export", file, "--format", "csv").stdout.splitlines()[1:]
    assert [row.split(",")[:3] for row in rows] == [
        ['"café"', "0", '"pass"'],
        ['"café"', "1", '"fail"'],
        ['"007"', "0", '"pass"'],
        ['"007"', "1", '"pass"'],
    ]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "the file is empty"),
        (b"task,reward\n", "there are no trials"),
        (b"name,points\na,1\n", "t.csv:1: no header was found"),
        (b"task,reward\na,1\nb,0.5\n", "t.csv:3: reward is '0.5'"),
        (b"task,reward\na,1\n,1\n", "t.csv:3: no task is named"),
        (b"task,reward\na,1,0\n", "t.csv:2: this row has 3 cells"),
        (b"task,reward,reward\na,1,0\n", "two columns are named reward"),
        (b"task,trial,reward\na,0,1\na,0,0\n", "t.csv:3: attempt 0 of task a is also at"),
        (b'{"task":"a","reward":1}\n{"task":', "t.csv:2: this is not JSON"),
        (b'{"task":"a"}', "t.csv:1: no outcome is given"),
        ("task,reward\ncafé,1\n".encode("cp1252"), "save it as UTF-8"),
    ],
)
def test_a_bad_file_is_refused_with_its_place(tmp_path, content, message):
    (tmp_path / "t.csv").write_bytes(content)
    result = cli("report", tmp_path / "t.csv")
    assert result.exit_code == 2
    assert message in result.stderr


def test_a_blank_outcome_is_ungraded_and_a_short_task_is_incomplete(tmp_path):
    (tmp_path / "t.csv").write_text("task,reward\na,1\na,\na,1\nb,1\n")
    summary = cli_json("report", tmp_path / "t.csv")
    assert [summary[name] for name in ("k", "errors", "missing", "failed")] == [3, 1, 2, 0]
    assert summary["complete"] is False
    assert summary["silent_failures"] is summary["cost"] is None


@pytest.mark.parametrize("rows", ["sum,1\nmax,0", "max,0\nsum,1", "max,0\nmax,1\nsum,1\nsum,0"])
def test_a_task_may_be_named_like_a_total(rows):
    assert len(read_trials(f"task,reward\n{rows}", "t")) == len(rows.split())


def test_domains_that_number_their_tasks_alike_stay_apart():
    trials = read_trials("domain,task,reward\nair,0,1\nshop,0,0\n", "t")
    assert [(trial.task, trial.index) for trial in trials] == [("air/0", 0), ("shop/0", 0)]


def test_trials_keep_their_numbers():
    trials = read_trials("task,trial,reward\na,3,1\na,1.0,0\na,,1\na,,1\nb,first,1\n", "t")
    assert [trial.index for trial in trials] == [3, 1, 0, 2, 0]


@pytest.mark.parametrize(
    "text",
    [
        "task,id,score\nquiz,q1,1\nquiz,q2,0\n",
        "task,id,epoch,score\nquiz,q1,1,1\nquiz,q2,1,0\n",
        "task,sample_id,score\nquiz,q1,1\nquiz,q2,0\nexam,q1,1\n",
    ],
)
def test_two_columns_that_may_each_name_the_task_are_refused(text):
    with pytest.raises(InputError, match="rename task to domain"):
        read_trials(text, "t")
    assert len({trial.task for trial in read_trials(text.replace("task", "domain"), "t")}) > 1


@pytest.mark.parametrize(
    "text", ["id,task,score\n1,a,1\n2,a,0\n3,b,1\n", "id,task,trial,score\n1,a,0,1\n2,a,1,0\n"]
)
def test_a_row_number_is_not_taken_for_the_task(text):
    assert [trial.task for trial in read_trials(text, "t")][:2] == ["a", "a"]
