import pytest

from doneness.core.errors import HarnessError, InputError
from doneness.core.messages import ToolResult, ToolSpec
from doneness.guard.arguments import Undecided, same_call
from doneness.guard.journal import Journal
from doneness.guard.pipeline import Guard
from doneness.guard.policy import Policy
from doneness.guard.rules import ruling_on
from doneness.guard.state import Backend

PROPERTIES = {
    "amount": {},
    "force": {"default": False},
    "scope": {"default": "one", "enum": ["one", "all"]},
    "card": {"default": {"country": "GB"}},
    "note": {},
    "order": {},
}
PAY = ToolSpec("pay", "", {"properties": PROPERTIES}, read_only=False)
LOOK = ToolSpec("look", "", {"properties": {"order": {}}}, read_only=True)
RULES = """
rules:
  - refuse: {pay: {force: true}}
  - refuse: {pay: {scope: all}}
  - hold: {pay: {card: {country: !one_of [US, CA]}}}
  - hold: {"*": {amount: !at_least 100}}
  - allow: "*"
"""


@pytest.fixture
def load(tmp_path):
    def loaded(text):
        (tmp_path / "guard.yaml").write_text(text)
        policy = Policy.load(tmp_path / "guard.yaml")
        policy.check([PAY, LOOK])
        return policy

    return loaded


@pytest.mark.parametrize(
    ("arguments", "action"),
    [
        ({"amount": 99.99}, "allow"),
        ({"amount": "5"}, "allow"),
        *(({"amount": amount}, "hold") for amount in (100, "500", " 5e2 ")),
        ({"amount": 5, "force": True}, "refuse"),
        ({"amount": 5, "card": {"country": "US", "extra": 1}}, "hold"),
    ],
)
def test_the_first_rule_that_fits_decides(load, arguments, action):
    assert ruling_on(load(RULES), PAY, arguments).action == action
    assert ruling_on(load(RULES), LOOK, {}).action == "allow"


@pytest.mark.parametrize(
    "arguments",
    [
        {},
        *({"amount": a} for a in (None, "$500", "1_000", "1,000", "inf", "nan", [500], True)),
        *({"amount": 5, "force": force} for force in ("yes", "true", 1)),
        *({"amount": 5, "scope": scope} for scope in ("ALL", " all", ["all"])),
        {"amount": 5, "card": '{"country": "US"}'},
    ],
)
def test_an_argument_that_a_server_might_read_otherwise_slips_past_no_rule(load, arguments):
    with pytest.raises(Undecided):
        ruling_on(load(RULES), PAY, arguments)


@pytest.mark.parametrize(
    ("other", "names", "same"),
    [
        ({"order": "a-1", "amount": "59.90", "note": "try 2, as before"}, None, True),
        ({"order": "A-1"}, None, True),
        ({"order": "A-2", "amount": 59.9}, None, False),
        ({"order": "A-1", "amount": 59.9, "scope": "all"}, None, False),
        ({"order": "A-1", "amount": 10}, None, False),
        ({"order": "A-1", "amount": 10}, ["order"], True),
    ],
)
def test_a_repeat_is_known_by_its_ids_amounts_and_choices(other, names, same):
    assert same_call({"order": "A-1", "amount": 59.9, "note": "broken"}, other, PAY, names) is same


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("rules:\n- refuse: pya", r"yaml:2: .*no tool 'pya'"),
        ("rules:\n- hold: {pay: {amout: 1}}", "yaml:2: .*did you mean amount"),
        ("rules:\n- {hold: pay, allow: pay}", "yaml:2: .*exactly one"),
        ("rules:\n- hold: {pay: {amount: !arg order}}", "yaml:2: .*!arg belongs"),
        ("rules: []", "yaml:1"),
        (f"{RULES}tools: {{payy: {{irreversible: true}}}}", "did you mean pay"),
        (f"{RULES}tools: {{pay: {{irreversable: true}}}}", "did you mean irreversible"),
        (f"{RULES}tools: {{pay: {{promises: {{query: SELECT 1}}}}}}", "exactly one of created"),
        (f"{RULES}tools: {{pay: {{show: {{query: 'SELECT :ordr'}}}}}}", "did you mean order"),
        (f"{RULES}tools: {{pay: {{show: {{tool: pay}}}}}}", "not a read-only tool"),
    ],
)
def test_a_mistake_in_the_file_stops_the_guard(load, text, message):
    with pytest.raises(InputError, match=message):
        load(text)


@pytest.mark.parametrize("broken", ["journal", "backend", "column"])
async def test_what_the_guard_cannot_record_or_check_it_does_not_send(load, tmp_path, broken):
    policy = load(f"{RULES}tools: {{pay: {{promises: {{query: SELECT 1, set: {{paid: true}}}}}}}}")
    journal, sent = Journal(tmp_path / "journal"), []

    async def query(text, arguments):
        if broken == "backend":
            raise HarnessError("the database is down")
        return [{"payed" if broken == "column" else "paid": 0}]

    async def send():
        sent.append(True)
        return ToolResult("ok")

    if broken == "journal":
        journal.close()
    result = await Guard(policy, journal, Backend(query, None), None).call(PAY, {"amount": 1}, send)
    journal.close()
    assert (sent, result.notes, "cannot decide" in result.text) == ([], ("guard:refused",), True)


def test_a_key_with_a_dot_does_not_stand_in_for_a_nested_argument(load):
    arguments = {"amount": 5, "card.country": "GB", "card": {"country": "US"}}
    assert ruling_on(load(RULES), PAY, arguments).action == "hold"


@pytest.mark.parametrize("yes", ["yes", "on", "!one_of [Yes]"])
def test_a_flag_may_be_written_as_in_a_task(load, yes):
    policy = load(f"rules:\n- refuse: {{pay: {{force: {yes}}}}}\n- allow: pay")
    actions = [ruling_on(policy, PAY, {"force": force}).action for force in (True, False)]
    assert actions == ["refuse", "allow"]


def test_a_null_may_be_read_as_the_default(load):
    policy = load("rules:\n- refuse: {pay: {scope: one}}\n- allow: pay")
    with pytest.raises(Undecided):
        ruling_on(policy, PAY, {"scope": None})
    assert ruling_on(load(RULES), PAY, {"amount": 5, "scope": None}).action == "allow"


TYPED = {
    "amount": {"anyOf": [{"type": "number"}, {"type": "null"}]},
    "count": {"type": "integer"},
    "force": {"type": "boolean"},
    "scope": {"$ref": "#/$defs/Scope"},
    "card": {"type": "object", "properties": {"country": {"type": "string"}}},
    "note": {},
}


def check_typed(folder, rules):
    (folder / "guard.yaml").write_text(f"rules:\n- allow: look\n- {rules}")
    schema = {"properties": TYPED, "$defs": {"Scope": {"enum": ["one", "all"]}}}
    Policy.load(folder / "guard.yaml").check([ToolSpec("pay", "", schema), LOOK])


@pytest.mark.parametrize(
    ("condition", "cause"),
    [
        ("amount: at_least 100", "write !at_least"),
        ("note: '!at_most 100'", "write !at_most"),
        ("note: '>100'", "is plain text"),
        ("amount: '1,000'", "takes a number"),
        ("amount: $1000", "takes a number"),
        ("amount: !at_least 2026-01-01", "takes a number"),
        ("amount: !one_of [5, lots]", "takes a number"),
        ("amount: [5, 6]", "takes a number"),
        ("count: 1.5", "takes an integer"),
        ("force: maybe", "takes a boolean"),
        ("scope: everything", "is none of"),
        ("card: {contry: US}", "card.contry"),
        ("amount.net: 5", "dots reach only into objects"),
    ],
)
def test_a_rule_that_can_never_fit_stops_the_guard(tmp_path, condition, cause):
    with pytest.raises(InputError, match=f"yaml:3: .*can never fit.*{cause}"):
        check_typed(tmp_path, f"refuse: {{pay: {{{condition}}}}}")


def test_a_rule_behind_a_laxer_one_stops_the_guard(tmp_path):
    with pytest.raises(InputError, match=r"yaml:4: .*rule 2 comes first"):
        check_typed(tmp_path, "allow: '*'\n- hold: {pay: {amount: !at_least 100}}")


def test_rules_that_can_fit_are_accepted(tmp_path):
    conditions = "amount: '5', count: !at_least 2, force: yes, scope: !matches '^a', note: null"
    check_typed(tmp_path, f"hold: {{pay: {{{conditions}, card.country: US}}}}\n- allow: pay")
    check_typed(tmp_path, "allow: {pay: {amount: !at_most 5}}\n- hold: pay\n- refuse: '*'")


def test_text_in_a_rule_lets_no_number_past_an_untyped_argument(load):
    with pytest.raises(Undecided):
        ruling_on(
            load("rules: [refuse: {pay: {amount: $1000}}, allow: pay]"), PAY, {"amount": 1000}
        )


def test_a_quoted_number_in_a_rule_is_that_number(load):
    policy = load("rules: [hold: {pay: {amount: '250'}}, allow: pay]")
    assert [ruling_on(policy, PAY, {"amount": a}).action for a in (250.0, 25)] == ["hold", "allow"]
