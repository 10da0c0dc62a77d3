import json

import pytest
from click.testing import CliRunner

from doneness.agents.scripted.steps import Reference
from doneness.authoring import record_logs
from doneness.authoring.chat_logs import read_log
from doneness.cli import main
from doneness.core.errors import InputError
from doneness.episode import run_attempt
from tests.support.written_suite import Written, call, status


def user(text):
    return {"role": "user", "content": text}


def agent(text):
    return {"role": "assistant", "content": text}


def called(tool, reply, **arguments):
    function = {"name": tool, "arguments": json.dumps(arguments)}
    return (
        {"role": "assistant", "content": None, "tool_calls": [{"id": "c", "function": function}]},
        {"role": "tool", "tool_call_id": "c", "content": json.dumps(reply) if reply else ""},
    )


LOG = [
    {"role": "system", "content": "Be kind."},
    user([{"type": "text", "text": "My kettle is broken."}]),
    agent("Which order?"),
    user("Number 1."),
    *called("get_order", {"id": 1, "customer_id": 7, "total": "12.00"}, order_id=1),
    *called("think", "", thought="hm"),
    agent("Shall I open a case?"),
    user("Yes."),
    *called("open_case", {"error": "timed out"}, topic="broken"),
    *called("open_case", {"case": {"id": 9001}}, topic="broken"),
    *called("add_note", "", case_id=9001, body="kettle"),
    agent("It is open. Which colour was it?"),
    user("Also cancel an order."),
    agent("Which?"),
    user("2"),
    *called("cancel", "", order_id=2),
    agent("Cancelled."),
    user("Bye."),
    agent("Bye."),
]


async def recorded(written, messages, start=None):
    written.write("tasks/t.yaml", "{user: {opens: Hi.}, expect: {}, given: {orders: {id: 5}}}")
    log = written.write("chat.json", json.dumps(messages))
    logs = record_logs(written.folder, [log], written.folder / "tasks", start)
    ((_, result),) = [each async for each in logs]
    return result


async def test_a_log_becomes_a_task_that_only_the_same_job_passes(written):
    notes = await recorded(written, LOG)
    assert [note[:34] for note in notes] == [
        "On the seed, the reply of get_orde",
        "The world has no tool think, so it",
        "The user's later messages are join",
    ]
    task = await written.load().task("chat")
    assert (task.user.opens, task.user.script[0].say) == ("Yes.", "Also cancel an order.\n2")
    assert [m.role for m in task.history] == [
        *("user", "assistant", "user", "assistant", "tool", "assistant")
    ]
    assert '"10.00"' in task.history[4].text
    assert (await run_attempt(task, Reference()))[0].verdict.status == "pass"
    first = call("open_case", topic="broken"), call("add_note", case_id=1, body="kettle")
    assert await status(task, *first, call("cancel", order_id=2)) == "pass"
    assert await status(task, *first, call("cancel", order_id=1)) == "fail"
    assert await status(task, first[0], *first, call("cancel", order_id=2)) == "fail"


async def test_a_log_starts_from_the_seed_unless_a_task_is_named(written):
    log = [user("Cancel 5."), *called("cancel", "", order_id=5), agent("Done.")]
    assert (await recorded(written, log))[0].startswith("Nothing changed")
    (written.folder / "tasks/chat.yaml").unlink()
    assert await recorded(written, log, "t") == []
    assert await status(await written.load().task("chat"), "Done.") == "fail"


async def test_every_form_of_a_log_reads_the_same(written):
    logged = {"request": {"messages": LOG[:-1]}, "response": {"choices": [{"message": LOG[-1]}]}}
    forms = [json.dumps(form, indent=1) for form in (LOG, {"messages": LOG}, [logged], [LOG])]
    forms.append("\ufeff" + "\r\n".join(map(json.dumps, LOG)))
    read = [[c.messages for c in read_log(written.write("log", form))] for form in forms]
    assert all(each == read[0] for each in read) and len(read[0][0]) == len(LOG) - 1


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "log: this holds no conversation"),
        ('{"messages": []}\n{"messages": [', "log:2: this is not JSON"),
        ('{"input": []}', "log:1: a log holds Chat Completions messages"),
        ('[{"role": "human"}]', "message 1: there is no role 'human'"),
        ('[{"role": "tool", "content": "x"}]', "answers no call"),
        ('[{"role": "assistant", "content": [{"type": "tool_use"}]}]', "'tool_use' cannot be"),
    ],
)
async def test_another_form_is_refused(written, text, message):
    with pytest.raises(InputError, match=message):
        read_log(written.write("log", text))


def test_the_command_leaves_out_what_fails_on_the_seed(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    written = Written(tmp_path, None)
    written.write("tasks/t.yaml", "{user: {opens: Hi.}, expect: {}}")
    logs = [[user("Refund."), *called("refund", "", order_id=n, amount="1")] for n in (2, 1)]
    written.write("a b.jsonl", "\n".join(json.dumps({"messages": log}) for log in logs))
    result = CliRunner().invoke(main, ["record", ".", "a b.jsonl"])
    assert result.exit_code == 2
    assert "a b.jsonl:1: refund did not fail in the log, but fails on the seed" in result.output
    assert sorted(path.name for path in (tmp_path / "tasks").iterdir()) == ["a-b-2.yaml", "t.yaml"]
    assert "exists already" in CliRunner().invoke(main, ["record", ".", "a b.jsonl"]).output
