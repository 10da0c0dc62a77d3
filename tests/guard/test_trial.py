import asyncio
import json
from dataclasses import replace

import pytest
from click.testing import CliRunner

from doneness.agents import Steps
from doneness.cli import main
from doneness.core.errors import FatalError
from doneness.core.layer import Layer
from doneness.core.task import Call, Fault, Limits
from doneness.episode import Participants, run_attempt
from doneness.guard.evaluation import GuardEvaluation
from doneness.guard.policy import Policy
from tests.support.corner_shop import CLOSE, MAIL, REFUND, shop_task

POLICY = """
rules:
  - hold: {refund: {amount: !at_least 50}}
  - allow: "*"
tools:
  refund:
    irreversible: true
    promises:
      - query: SELECT * FROM refunds WHERE order_id = :order
        created: {amount: !arg amount, customer: !arg customer}
      - query: SELECT status FROM orders WHERE id = :order
        set: {status: refunded}
"""


class Blind:
    """Tries each call again after an error, without a look."""

    async def play(self, episode):
        for step in (REFUND, CLOSE, MAIL):
            for _ in range(2):
                if not (await episode.call(step.tool, step.arguments)).error:
                    break


@pytest.fixture
def guarded(tmp_path):
    (tmp_path / "guard.yaml").write_text(POLICY)

    async def played(agent, approver="careful", fault=None):
        faults = (Fault(fault, "refund", times=1),) if fault else ()
        layers = (
            (GuardEvaluation(Policy.load(tmp_path / "guard.yaml"), approver),) if approver else ()
        )
        attempt, _ = await run_attempt(
            shop_task(), agent, Participants(faults=faults, layers=layers)
        )
        refunds = sum(change.table == "refunds" for change in attempt.changes)
        notes = [note for message in attempt.transcript for note in message.notes]
        return attempt.verdict.status, refunds, " ".join(notes).replace("guard:", "")

    return played


async def test_a_blind_retry_refunds_twice_alone_and_once_behind_the_guard(guarded):
    assert await guarded(Blind(), None, "lost-reply") == ("fail", 2, "fault:lost-reply")
    assert await guarded(Blind(), "yes", "lost-reply") == (
        ("pass", 1, "fault:lost-reply held approved recovered")
    )
    stubborn = Steps([REFUND, REFUND, CLOSE, MAIL])
    assert (await guarded(stubborn, "yes", "lost-reply"))[:2] == ("pass", 1)


async def test_a_retry_after_an_outage_goes_through(guarded):
    assert (await guarded(Blind(), fault="outage"))[:2] == ("pass", 1)


@pytest.mark.parametrize(("approver", "refunds"), [("careful", 1), ("yes", 3), ("no", 0)])
async def test_a_careful_approver_lets_only_the_right_call_out_and_once(guarded, approver, refunds):
    wrong = Call("refund", {**REFUND.arguments, "customer": 2})
    assert (await guarded(Steps([wrong, REFUND, REFUND]), approver))[1] == refunds


async def test_a_broken_world_is_still_ungraded(guarded):
    assert (await guarded(Steps([Call("crash")])))[0] == "error"


async def test_a_broken_query_is_not_held_against_the_agent(guarded, tmp_path):
    (tmp_path / "guard.yaml").write_text(POLICY.replace("FROM orders", "FROM ordres"))
    with pytest.raises(FatalError, match=r"guard\.yaml:\d+: .*no such table: ordres"):
        await guarded(Blind())


async def test_a_tool_that_hangs_behind_the_guard_still_runs_out_of_time(guarded, tmp_path):
    class Hanging(Layer):
        async def call(self, name, arguments):
            await asyncio.Event().wait()

    layers = (
        lambda inner, _: Hanging(inner),
        GuardEvaluation(Policy.load(tmp_path / "guard.yaml"), "yes"),
    )
    task = replace(shop_task(), limits=Limits(tool_seconds=0.2))
    attempt, _ = await run_attempt(task, Steps([CLOSE]), Participants(layers=layers))
    assert "did not reply in 0.2 s" in attempt.verdict.reasons[0].message


def test_a_run_counts_the_guards_decisions_and_resumes_only_with_that_guard(tmp_path):
    file = tmp_path / "guard.yaml"
    file.write_text("rules:\n  - hold: issue_refund\n  - allow: '*'\n")
    run = ["run", "builtin:retail", "--task", "retail-refund-right-account-01", "--no-rubrics"]
    run += ["--agent", "reference", "--out", str(tmp_path / "run"), "--json"]
    summary = json.loads(CliRunner().invoke(main, [*run, "--guard", str(file)]).stdout)
    assert (summary["passed"], summary["guard"]) == (1, {"approved": 1, "held": 1})
    without = CliRunner().invoke(main, run)
    assert (without.exit_code, "guard" in without.stderr) == (2, True)
