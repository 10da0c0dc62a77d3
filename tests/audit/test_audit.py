import json
from dataclasses import replace

import pytest
from click.testing import CliRunner

from doneness.audit import audit_task
from doneness.cli import main
from doneness.core.attempt import Reason
from doneness.core.errors import HarnessError, InputError
from doneness.core.layer import Layer
from doneness.core.messages import ToolResult
from doneness.core.protocols import CheckResult
from doneness.core.suite import Suite
from doneness.core.target import ANY, Allowed, Between, CallTo, Created, Order, Outcome, Target
from doneness.core.task import Call, Say, TaskInfo
from tests.support.corner_shop import CLOSE, MAIL, REFUND, REFUNDED, WORLD, shop_task

PAID, MAILED = REFUNDED.created


class One(Suite):
    name = "one"

    def __init__(self, task):
        self._task = task

    def infos(self):
        return [TaskInfo("refund", "shop", "refund", "0")]

    async def task(self, task_id):
        if isinstance(self._task, Exception):
            raise self._task
        return self._task


async def audited(outcome=REFUNDED, **changes):
    return await audit_task(One(shop_task(**{"target": Target((outcome,))} | changes)), "refund")


def kinds(report):
    return {finding.kind for finding in report.findings}


def paying(**values):
    return replace(REFUNDED, created=(replace(PAID, values={**PAID.values, **values}), MAILED))


async def test_a_tight_task_is_sound():
    report = await audited()
    assert (report.status, report.findings) == ("sound", [])
    assert report.mutants["caught"] >= 10
    assert report.mutants["no_effect"] == 1  # Closing the ticket twice.
    assert (report.rewrites, report.free_text) == (4, {"mails.text"})


@pytest.mark.parametrize(
    ("outcome", "fields"),
    [
        (paying(amount=ANY), {"refunds.amount"}),
        (paying(customer=ANY), {"refunds.customer"}),
        (replace(REFUNDED, allowed=(Allowed("refunds", "created", PAID.values),)), {"refunds"}),
        (
            replace(REFUNDED, allowed=(Allowed("tickets", "changed", set={"status": ANY}),)),
            {"tickets.status"},
        ),
    ],
)
async def test_a_survivor_names_what_nothing_checks(outcome, fields):
    report = await audited(outcome)
    assert (report.status, kinds(report), report.unchecked) == ("weak", {"survivor"}, fields)


async def test_a_choice_that_the_target_spells_out_is_no_survivor():
    report = await audited(paying(amount=Between(50, 60)))
    assert (report.status, report.accepted) == ("sound", {"refunds.amount"})


async def test_an_ignored_column_that_holds_an_argument_is_unchecked():
    class Ignoring(Layer):
        @property
        def baseline(self):
            start = self.inner.baseline
            table = start.schema["refunds"]
            columns = {**table.columns, "amount": replace(table.columns["amount"], ignored=True)}
            return replace(
                start, schema={**start.schema, "refunds": replace(table, columns=columns)}
            )

    paid = Created("refunds", {"order_id": 7, "customer": 1})
    report = await audited(replace(REFUNDED, created=(paid, MAILED)), world=Wrapped(Ignoring))
    assert report.unchecked == {"refunds.amount"}


class Wrapped:
    def __init__(self, layer, only_later=False):
        self._layer, self._only_later = layer, only_later

    async def open(self, setup, *, days_later=0):
        sandbox = await WORLD.open(setup)
        return sandbox if self._only_later and not days_later else self._layer(sandbox)


@pytest.mark.parametrize(
    ("changes", "kind", "words"),
    [
        ({"solution": (REFUND, MAIL)}, "solution", "tickets[1].status"),
        ({"solution": (Call("refund"), REFUND, CLOSE, MAIL)}, "solution", "Step 1 (refund) fails"),
        ({"solution": (replace(REFUND, fails=True), CLOSE, MAIL)}, "solution", "but succeeds"),
        ({"solution": (REFUND, CLOSE, MAIL, Say("Bye."), CLOSE)}, "solution", "never runs"),
        ({"target": Target((REFUNDED, Outcome()))}, "nothing", "does nothing passes"),
    ],
)
async def test_a_broken_task_is_told_from_a_weak_one(changes, kind, words):
    report = await audited(**changes)
    assert (report.status, kinds(report)) == ("broken", {kind})
    assert words in report.findings[0].message


async def test_a_task_that_only_a_judge_can_fail_is_weak():
    report = await audited(Outcome(), solution=(Say("No."),), rubrics=("Does it refuse?",))
    assert (report.status, kinds(report)) == ("weak", {"judge_only"})


async def test_a_target_that_pins_the_agents_own_words_is_broken():
    pinned = Created("mails", MAIL.arguments)
    assert kinds(await audited(replace(REFUNDED, created=(PAID, pinned)))) == {"wording"}


async def test_words_that_the_agent_was_given_may_be_pinned():
    pinned = replace(REFUNDED, created=(PAID, Created("mails", MAIL.arguments)))
    policy = (f"Always write: {MAIL.arguments['text']}",)
    assert (await audited(pinned, instructions=policy)).status == "sound"


async def test_a_check_that_pins_generated_ids_fails_on_order():
    async def by_id(evidence, judge, meter):
        topics = {change.row["id"]: change.row["topic"] for change in evidence.changes}
        return CheckResult(() if topics == {3: "a", 4: "b"} else (Reason("check", "Other rows."),))

    steps = tuple(Call("open_ticket", {"topic": topic}) for topic in "ab")
    assert kinds(await audited(target=None, checks=(by_id,), solution=steps)) == {"order"}


async def test_an_order_rule_is_no_fault():
    target = Target((REFUNDED,), order=(Order(CallTo("refund"), CallTo("close_ticket")),))
    assert (await audited(target=target)).status == "sound"


@pytest.mark.parametrize(
    ("writes", "words"), [(False, "The solution fails 1,500 days"), (True, "reads the real clock")]
)
async def test_a_tool_that_reads_the_real_clock_is_found(writes, words):
    class Expired(Layer):
        async def call(self, name, arguments):
            if name != "refund" or writes:
                await self.inner.call(name, arguments)
            return ToolResult("The warranty has expired.")

    (finding,) = (await audited(world=Wrapped(Expired, only_later=True))).findings
    assert (finding.kind, words in finding.message) == ("clock", True)


async def test_a_solution_that_passes_only_once_is_found():
    seen = []

    async def tires(evidence, judge, meter):
        seen.append(evidence)
        return CheckResult(() if len(seen) == 2 else (Reason("check", "Not now."),))

    assert kinds(await audited(checks=(tires,))) == {"replay"}


@pytest.mark.parametrize(
    ("task", "flags", "status"),
    [
        (shop_task(), [], 0),
        (shop_task(target=Target((paying(amount=ANY),))), [], 0),
        (shop_task(target=Target((paying(amount=ANY),))), ["--strict"], 1),
        (shop_task(solution=()), [], 1),
        (InputError("step 2 fails", "task.yaml:9"), [], 1),
        (HarnessError("the server will not start"), [], 3),
    ],
)
def test_exit_status(monkeypatch, task, flags, status):
    monkeypatch.setattr("doneness.cli.audit.load_suite", lambda *_: One(task))
    printed = CliRunner().invoke(main, ["audit", "one", *flags])
    as_json = CliRunner().invoke(main, ["audit", "one", "--json", *flags])
    assert (printed.exit_code, as_json.exit_code) == (status, status)
    for finding in json.loads(as_json.stdout)["findings"]:
        assert finding["message"] in printed.stdout
    assert "one, 1 task" in printed.stdout


async def test_a_read_that_the_server_remembers_stays_in_every_mutant():
    class LookFirst(Layer):
        looked = False

        async def call(self, name, arguments):
            self.looked |= name == "list_refunds"
            return await self.inner.call(name, arguments) if self.looked else ToolResult("No.")

    steps = (Call("list_refunds", {"order": 7}), REFUND, CLOSE, MAIL)
    report = await audited(paying(amount=ANY), world=Wrapped(LookFirst), solution=steps)
    assert report.unchecked == {"refunds.amount"}


class RefusesInPlainReplies(Layer):
    async def call(self, name, arguments):
        if name == "mail" and arguments != MAIL.arguments:
            return ToolResult('{"error": "not an approved template"}')
        return await self.inner.call(name, arguments)


@pytest.mark.parametrize("first", [(), (Call("mail", {"customer": 1, "text": "x"}, fails=True),)])
async def test_a_refusal_counts_without_the_error_flag(first):
    steps = (*first, REFUND, CLOSE, MAIL)
    report = await audited(world=Wrapped(RefusesInPlainReplies), solution=steps)
    assert report.findings == []


async def test_only_mutants_are_counted_as_ungraded_mutants():
    class CrashesOnRewording(Layer):
        async def call(self, name, arguments):
            if name == "mail" and arguments["text"] != MAIL.arguments["text"]:
                raise HarnessError("the mailer crashed")
            return await self.inner.call(name, arguments)

    class CrashesOnOtherAmounts(Layer):
        async def call(self, name, arguments):
            if name == "refund" and arguments["amount"] != REFUND.arguments["amount"]:
                raise HarnessError("the ledger crashed")
            return await self.inner.call(name, arguments)

    usual = (await audited()).mutants
    assert (await audited(world=Wrapped(CrashesOnRewording))).mutants == usual
    mutants = (await audited(world=Wrapped(CrashesOnOtherAmounts))).mutants
    assert (mutants["ungraded"], mutants.total()) == (1, usual.total())
