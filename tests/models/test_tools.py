"""Tool names and schemas that MCP allows and providers refuse."""

import jsonschema
import pytest

from doneness.core.messages import Message, ToolSpec
from doneness.core.usage import Meter
from doneness.models import Model, ModelSettings
from doneness.models.tools import provider_tool
from tests.support.model_scene import PROVIDERS, ask
from tests.support.model_server import ModelServer, calls

each_provider = pytest.mark.parametrize("provider", PROVIDERS)
TEXT, NUMBER = {"type": "string"}, {"type": "integer"}


def offered(request):
    return [tool.get("function", tool)["name"] for tool in request.body["tools"]]


def call_all(request):
    return calls(*((name, {}) for name in offered(request)))


def answered(reply):
    return [reply, *(Message("tool", "ok", call_id=call.id) for call in reply.calls)]


@each_provider
async def test_names_are_mapped_there_and_back(provider):
    names = ["a.b", "a_b", "a/b", "größe", "x" * 64, "x" * 64 + "1", "x" * 64 + "2"]
    tools = [ToolSpec(name, "", {"anyOf": [{"required": ["a"]}]}) for name in names]
    with ModelServer(call_all) as server:
        reply, _ = await ask(server, f"{provider}/m", tools=tools)
        foreign = Message("assistant", calls=reply.calls)
        for own in (reply, foreign):
            history = [Message("user", "Hello."), *answered(own)]
            await ask(server, f"{provider}/m", messages=history, tools=tools)
    assert [call.name for call in reply.calls] == names
    sent = offered(server.requests[0])
    assert (sent[1], sent[4]) == ("a_b", "x" * 64)
    for later in server.requests[1:]:
        assert [name for role, name in later.said if role == "call"] == sent


async def test_tools_may_change_within_an_episode():
    tools, history = [ToolSpec("a.b", "", {})], [Message("user", "Hello.")]
    with ModelServer(call_all) as server:
        model = Model(ModelSettings("openai/m", server.url))
        history += answered(await model.complete([], history, tools, role="agent", meter=Meter()))
        tools[:] = [ToolSpec("a_b", "", {}), ToolSpec("a.b", "New.", {})]
        reply = await model.complete([], history, tools, role="agent", meter=Meter())
        await model.close()
    assert [call.name for call in reply.calls] == ["a_b", "a.b"]
    before, after = server.requests
    assert offered(after) == ["a_b", *offered(before)]
    assert after.body["tools"][1]["function"]["description"] == "New."


def test_an_ordinary_tool_is_sent_as_it_is():
    schema = {"properties": {"a": {"anyOf": [TEXT, NUMBER]}}, "type": "object"}
    assert provider_tool(ToolSpec("t", "Does.", schema)) == ToolSpec("t", "Does.", schema)
    bare = provider_tool(ToolSpec("t", "", {}))
    assert bare.input_schema == {"type": "object", "properties": {}}


def branch(kind, **properties):
    properties["kind"] = {"const": kind}
    return {"properties": properties, "required": list(properties)}


@pytest.mark.parametrize(
    ("schema", "required", "valid", "invalid"),
    [
        (
            {"properties": {"a": TEXT, "b": TEXT}, "anyOf": [{"required": [n]} for n in "ab"]},
            None,
            [{"a": "x"}, {"b": "x"}],
            {"a": 1},
        ),
        (
            {"oneOf": [branch("mail", to=TEXT), {"$ref": "#/$defs/call"}]}
            | {"$defs": {"call": branch("call", number=NUMBER)}},
            ["kind"],
            [{"kind": "mail", "to": "x"}, {"kind": "call", "number": 1}],
            {"kind": "fax"},
        ),
        (
            {"allOf": [branch("mail"), {"properties": {"a": TEXT}}, {"$ref": "#/absent"}, True]},
            ["kind"],
            [{"kind": "mail", "a": "x"}],
            {"kind": "mail", "a": 1},
        ),
        ({"properties": {"a": TEXT}, "anyOf": [{"$ref": "#"}]}, None, [{"a": "x"}], {"a": 1}),
    ],
)
def test_a_root_with_alternatives_becomes_one_object(schema, required, valid, invalid):
    tool = provider_tool(ToolSpec("t", "Does.", schema))
    (keyword,) = schema.keys() & {"anyOf", "oneOf", "allOf"}
    assert keyword not in tool.input_schema
    assert keyword in tool.description
    assert tool.input_schema.get("required") == required
    closed = jsonschema.Draft202012Validator({**tool.input_schema, "additionalProperties": False})
    assert all(map(closed.is_valid, valid))
    assert not closed.is_valid(invalid)
