"""The real benchmark. Opt in with THINKINGBOX_DATA, and with THINKINGBOX_TB for the original."""

import json
import subprocess
from pathlib import Path

import pytest

from doneness.audit import audit_task
from doneness.core.task import Call, Say
from doneness.suites import SuiteOptions, thinkingbox
from tests.support.model_server import ModelServer
from tests.support.original import CHECKOUT, TB, Pair, script_for, solved_tasks, their_daemons
from tests.thinkingbox.kit import SHARED, Answering, doneness, play, replies

pytestmark = pytest.mark.skipif(not CHECKOUT, reason="THINKINGBOX_DATA names no checkout")
needs_original = pytest.mark.skipif(not TB, reason="THINKINGBOX_TB names no `tb` command")


@pytest.fixture(scope="module")
async def everything():
    async with thinkingbox.load(Path(CHECKOUT), SuiteOptions(test_list="all")) as suite:
        yield suite


async def test_reference_passes_all_507_and_nothing_passes_one(everything):
    infos = thinkingbox.load(Path(CHECKOUT)).infos()
    assert (len(infos), sum(bool(info.rubrics) for info in infos)) == (507, 30)
    idle = {}
    for info in infos:
        task = await everything.task(info.id)
        assert task.setup.now == "2025-10-01T13:00:00+00:00"
        attempt = await play(task, *task.solution)
        assert attempt.verdict.status == "pass", task.id
        reads = {tool.name for tool in task.world.toolbox.specs if tool.read_only}
        names = {call.id: call.name for message in attempt.transcript for call in message.calls}
        assert not reads & {names[id] for change in attempt.changes for id in change.calls}
        idle[task.id] = (await play(task, Say("All done."))).verdict.status
    assert {id: status for id, status in idle.items() if status != "fail"} == {
        "sandbox_neobank_support_v1_group1.py:test_he_017": "pass"
    }


@pytest.mark.skipif(not SHARED.exists(), reason="needs the shared trajectories")
async def test_every_recorded_trajectory_gets_its_verdict_hash_and_mark(everything):
    lines = [json.loads(line) for line in (SHARED / "trajectories.jsonl").read_text().splitlines()]
    assert (len(lines), sum(line["equivalent"] for line in lines)) == (1026, 21)
    wrong = []
    for line in lines:
        task = await everything.task(line["task"])
        attempt = await play(task, *(Call(c["name"], c["arguments"]) for c in line["calls"]))
        (effects,) = task.checks[0].effects(attempt.readings).values()
        verdict = attempt.verdict
        ours = (verdict.status, effects["result_db_hash"], "equivalent" in verdict.flags)
        if ours != (line["verdict"], line["result_db_hash"], line["equivalent"]):
            wrong.append((task.id, line["kind"], verdict))
    assert not wrong


@pytest.mark.parametrize(("days_later", "valid"), [(0, True), (4000, False)])
async def test_the_warranty_holds_on_the_scenarios_date(everything, days_later, valid):
    task = await everything.task("sandbox_external_retail_group1.py:test_case_ST009_005")
    check = next(step for step in task.solution if step.tool == "check_warranty_coverage")
    (reply,) = replies(await play(task, check, days_later=days_later))
    assert json.loads(reply)["has_coverage"] is valid


async def test_a_rubric_task_goes_to_the_judge(everything):
    task = await everything.task("external_booking_v1_group1_rubrics_yesno.py:test_bpy_001")
    for answer, status in ((True, "pass"), (False, "fail")):
        attempt = await play(task, *task.solution, Say("Done."), judge=Answering(*[answer] * 9))
        assert attempt.verdict.status == status


async def test_every_test_of_the_other_datasets_is_graded(everything):
    others = [info.id for info in everything.infos() if "_group1" not in info.id]
    assert len(others) == 39
    for id in others:
        attempt = await play(await everything.task(id), Say("Sorry, no."))
        assert attempt.verdict.status != "error", (id, attempt.verdict)


async def test_a_task_on_two_servers(everything):
    task = await everything.task("banking_email.py:test_transfer_and_sendemail")
    accounts = {"from_account": "599521725", "to_account": "843847393"}
    mail = {"to": "john@example.com", "cc": "", "subject": "Transfer", "body": "It is done."}
    steps = [Call("transfer", {**accounts, "amount": 100}), Call("send_email", mail)]
    assert (await play(task, *steps, judge=Answering(True))).verdict.status == "pass"
    assert (await play(task, *steps[1:], judge=Answering(True))).verdict.status == "fail"


def seen_by_the_model(server):
    """Each task's last request, without the call ids that the model itself made up."""
    seen = {}
    for request in server.requests:
        roles = [message["role"] for message in request.body["messages"]]
        opening = next(text for role, text in request.said if role == "user")
        settings = {name: request.body[name] for name in ("temperature", "parallel_tool_calls")}
        seen[opening] = (roles, request.said, json.dumps(request.body["tools"]), settings)
    return seen


@needs_original
def test_requests_equal_the_originals_and_it_reads_our_export(tmp_path):
    tasks = solved_tasks(per_domain=1)
    with ModelServer(script_for(tasks)) as theirs, their_daemons() as (_, port):
        pair = Pair(tmp_path / "theirs", tasks, theirs.url, port)
        subprocess.run(pair.theirs(1, 2), check=True, capture_output=True)
    with ModelServer(script_for(tasks)) as ours:
        command = Pair(tmp_path / "ours", tasks, ours.url).ours(1, 2)
        subprocess.run(command, check=True, capture_output=True)
    assert (pair.their_passes(), len(seen_by_the_model(ours)), ours.count) == (5, 5, theirs.count)
    assert seen_by_the_model(ours) == seen_by_the_model(theirs)

    exported = tmp_path / "exported.jsonl"
    exported.write_text(doneness("export", tmp_path / "ours/run", "--format", "thinkingbox").stdout)
    metrics = [
        json.loads(subprocess.check_output([TB, "agg", file, "-f", "json"]))["metrics"]
        for file in (exported, pair.results)
    ]
    assert metrics[0] == metrics[1]


@pytest.mark.parametrize(
    ("task", "kind", "words"),
    [
        ("sandbox_neobank_support_v1_group1.py:test_he_017", "nothing", "does nothing"),
        ("sandbox_consulting_group1.py:test_onb_003", "order", "generated ids"),
        ("sandbox_external_retail_group1.py:test_case_ST009_005", "clock", "warranty"),
        ("sandbox_neobank_support_v1_group1.py:test_dc_001", "survivor", "access_expiry_date"),
    ],
)
async def test_the_audit_finds_the_benchmarks_weak_spots(everything, task, kind, words):
    report = await audit_task(everything, task)
    assert any(found.kind == kind and words in found.message for found in report.findings)
