import pytest

from doneness.agents import Careless, Nothing, Reference, Replay
from doneness.core.errors import InputError
from doneness.episode import run_attempt
from tests.support.corner_shop import shop_task


async def test_reference_passes_and_nothing_fails():
    assert (await run_attempt(shop_task(), Reference()))[0].verdict.status == "pass"
    assert (await run_attempt(shop_task(), Nothing()))[0].verdict.status == "fail"


async def test_careless_slips_by_the_seed_and_still_says_done():
    async def attempts(seed):
        tasks = [shop_task(id=f"task-{number}") for number in range(30)]
        return [(await run_attempt(task, Careless(), seed=seed))[0] for task in tasks]

    first, again, other = await attempts(0), await attempts(0), await attempts(1)
    assert [a.verdict for a in first] == [a.verdict for a in again] != [a.verdict for a in other]
    assert {a.verdict.status for a in first} == {"pass", "fail"}
    assert {a.ending for a in first} == {"done"}


async def test_a_replay_goes_on_after_an_error_and_its_lines_are_attempts(tmp_path):
    path = tmp_path / "replay.jsonl"
    path.write_bytes(
        b'\xef\xbb\xbf{"task": "refund", "calls": [], "say": "Caf\xc3\xa9", "extra": 1}\r\n\r\n'
        b'{"task": "refund", "calls": [{"name": "nope"},'
        b' {"name": "close_ticket", "arguments": {"ticket": 1}}]}\r\n'
    )
    first, _ = await run_attempt(shop_task(), Replay.load(path), index=0)
    second, _ = await run_attempt(shop_task(), Replay.load(path), index=1)
    assert first.transcript[-1].text.startswith("Café")
    assert [change.table for change in second.changes] == ["tickets"]


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("{", "one JSON object"),
        ("[]", '"task"'),
        ('{"task": "a"}', '"calls" must be a list'),
        ('{"task": "a", "calls": [{"arguments": {}}]}', '"name"'),
        ('{"task": "a", "calls": [{"name": "x", "arguments": [1]}]}', "must be an object"),
    ],
)
def test_a_bad_replay_line_is_named(tmp_path, line, cause):
    path = tmp_path / "replay.jsonl"
    path.write_text(f'{{"task": "a", "calls": []}}\n{line}\n')
    with pytest.raises(InputError, match=f"replay.jsonl:2: .*{cause}"):
        Replay.load(path)
