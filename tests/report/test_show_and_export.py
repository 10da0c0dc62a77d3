import csv
import io
import json

import pytest

from doneness.core.attempt import Attempt, Verdict
from doneness.core.messages import Message
from doneness.core.protocols import Answer
from doneness.core.records import Change
from doneness.core.task import Call, Say, TaskInfo
from doneness.episode import Participants
from doneness.store import RunWriter
from tests.report.runs import cli, cli_json, played, provenance
from tests.support.corner_shop import CLOSE, MAIL, REFUND, shop_task

WRONG = Call("refund", {"order": 7, "customer": 2, "amount": "59.90"})


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    said = Say("Refunded [bold]in full[/bold] \x1b[2J:smile:")
    attempts = [[REFUND, CLOSE, MAIL, said], [WRONG, CLOSE, MAIL, said]]
    return played(tmp_path_factory.mktemp("run"), [(shop_task(), attempts)])


def test_show_picks_the_first_failure_and_points_at_its_call(run):
    lines = cli("show", run, "refund").stdout.splitlines()
    assert "refund, attempt 1: FAIL (silent failure, ending: done)" in lines
    (blamed,) = [line for line in lines if "named in the verdict" in line]
    assert '"customer": 2' in blamed
    assert any("Refunded" in line and "customer should be 1, but is 2" in line for line in lines)


def test_show_keeps_markup_and_escape_codes_as_text(run):
    assert r"Refunded [bold]in full[/bold] \x1b[2J:smile:" in cli("show", run, "refund", 0).stdout


@pytest.mark.parametrize(
    ("arguments", "message"),
    [(["refnud"], "did you mean refund?"), (["refund", 5], "has no attempt 5; it has 0, 1")],
)
def test_show_says_what_there_is(run, arguments, message):
    result = cli("show", run, *arguments)
    assert (result.exit_code, message in result.stderr) == (2, True)


def test_an_export_line_has_the_contracts_fields(run):
    good, bad = map(json.loads, cli("export", run).stdout.splitlines())
    assert [good[key] for key in ("task", "attempt", "verdict")] == ["refund", 0, "pass"]
    assert [(r["field"], r["expected"], r["actual"]) for r in bad["reasons"]] == [
        ("customer", "1", "2")
    ]
    assert bad["transcript"][1]["calls"][0]["arguments"] == WRONG.arguments
    assert {change["table"] for change in bad["changes"]} == {
        *["orders", "refunds", "tickets", "mails"]
    }


@pytest.mark.parametrize("form", ["jsonl", "csv"])
def test_an_export_reads_back_with_the_same_figures(run, tmp_path, form):
    (tmp_path / "out").write_text(cli("export", run, "--format", form).stdout)
    again, first = cli_json("report", tmp_path / "out"), cli_json("report", run)
    assert again["domains"] == first["domains"]


def stored(folder, text, changes=()):
    with RunWriter.start(folder, provenance(1), [TaskInfo("t", "shop", "s", "1")]) as run:
        run.add(Attempt("t", 0, Verdict("pass"), (Message("assistant", text),), changes))
    return folder


@pytest.mark.parametrize("text", ["=1+1", "+1", "-2+3", "@SUM(A1)", "\t=1", "\r=1", "\uff1d1"])
def test_text_in_a_csv_never_becomes_a_formula(tmp_path, text):
    (row,) = csv.DictReader(
        io.StringIO(cli("export", stored(tmp_path, text), "--format=csv").stdout)
    )
    assert row["said"] == f"'{text.strip()}"
    assert row["cost"] == row["input_tokens"] == row["output_tokens"] == "unknown"


def test_a_csv_that_is_split_at_semicolons_starts_no_formula_either(tmp_path):
    out = cli("export", stored(tmp_path, "a;=1+1;b\n=2\t=3"), "--format=csv").stdout
    for delimiter in ";\t":
        cells = [cell for row in csv.reader(io.StringIO(out), delimiter=delimiter) for cell in row]
        assert not [cell for cell in cells if cell.startswith("=")]


def test_an_export_is_strict_json_whatever_a_backend_held(tmp_path):
    run = stored(tmp_path, "half \ud83d", (Change("t", None, {"x": float("nan")}),))
    line = json.loads(cli("export", run).stdout, parse_constant=pytest.fail)
    assert line["changes"][0]["after"] == {"x": "NaN"}
    assert line["transcript"][0]["text"] == "half \ud83d"


def test_a_good_redraft_is_not_called_an_error(tmp_path):
    said = (Message("user", "Order 7.", notes=("slip:cut_off",)),)
    with RunWriter.start(tmp_path, provenance(1), [TaskInfo("t", "shop", "s", "1")]) as run:
        run.add(Attempt("t", 0, Verdict("pass"), said))
    assert "Order 7. [earlier draft discarded: cut off]" in cli("show", tmp_path, "t").stdout


def test_show_cuts_a_long_list_of_changes_unless_asked(tmp_path):
    run = stored(tmp_path, "Done.", tuple(Change("t", None, {"n": n}) for n in range(100)))
    assert "and 75 more" in cli("show", run, "t").stdout
    assert "n=99" in cli("show", run, "t", "--full").stdout


class Judge:
    async def ask(self, material, questions, meter):
        return [Answer(True, "It is civil.") for _ in questions]


def test_a_pass_shows_what_the_judge_answered(tmp_path):
    task = shop_task(rubrics=("Polite?",))
    run = played(tmp_path, [(task, [task.solution])], Participants(judge=Judge()))
    rows = [line.split("│") for line in cli("show", run, "refund").stdout.splitlines()]
    said = " ".join(cells[1].strip() for cells in rows if len(cells) > 2)
    assert "The judge answered yes to: Polite? Its reason: It is civil." in said
