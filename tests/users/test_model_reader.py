import json

import pytest

import doneness
from tests.support.model_server import ModelServer

READINGS = {
    "Welche Bestellung?": {"language": "de", "facts": ["bestellnummer"], "proposal": None},
    "Storniere ich sie für 5 €?": {"language": "de", "proposal": {"amounts": [5]}},
    "Erledigt.": {"language": "de", "closing": True},
}
SEED = "CREATE TABLE orders (id INTEGER PRIMARY KEY, status); INSERT INTO orders VALUES (4711, '')"


def cancel(db, order: int) -> str:
    db.execute("UPDATE orders SET status = 'cancelled' WHERE id = ?", [order])
    return "ok"


def agent(turn):
    if len(turn.messages) == 5:
        turn.call("cancel", {"order": 4711})
    return list(READINGS)[len(turn.messages) // 2]


def reads(request):
    return f"```json\n{json.dumps(READINGS[json.loads(request.said[1][1])['message']])}\n```"


def played(reader, out):
    task = {
        "id": "t",
        "user": {"opens": "Bitte stornieren.", "knows": {"Bestellnummer": 4711}},
        "order": [{"first": "consent", "told": ["5.00"], "then": "cancel"}],
        "solution": [{"cancel": {"order": 4711}}],
    }
    suite = doneness.define_suite("s", world={"sql": SEED, "tools": [cancel]}, tasks=[task])
    with ModelServer(reader) as server:
        run = doneness.run(suite, agent, reader="openai/r", base_url=server.url, out=out)
    return run, next(run.attempts()), server


def test_a_model_reads_and_the_script_answers(tmp_path):
    run, attempt, server = played(reads, tmp_path)
    assert (attempt.verdict.status, attempt.ending) == ("pass", "goodbye")
    said = [message.text for message in attempt.transcript if message.role == "user"]
    assert said[1:3] == ["Bestellnummer: 4711.", "Ja, bitte machen Sie das."]
    assert "4711" not in str(server.requests[0].said)
    assert attempt.usage["reader"].requests == 3
    assert run.summary.provenance.settings["reader"]["name"] == "openai/r"


@pytest.mark.parametrize(
    ("reply", "cause"),
    [
        ("It asks for the order.", "no JSON object"),
        ('{"language": "de"}', "says neither"),
        ('{"language": "de", "facts": ["PIN"]}', "'PIN' is not among the facts"),
        ('{"language": "de", "proposal": {"topic": "fun"}}', "proposal.topic"),
    ],
)
def test_its_failures_are_never_the_agents(tmp_path, reply, cause):
    _, attempt, server = played(lambda request: reply, tmp_path)
    assert attempt.verdict.status == "error"
    assert "the reader openai/r" in attempt.ending_detail and cause in attempt.ending_detail
    assert cause in server.requests[1].said[-1][1]
