import inspect
import json
from pathlib import Path
from types import SimpleNamespace

from dotenv import load_dotenv
from loguru import logger
from pydantic_core import to_jsonable_python

from ..data_model.message import ToolMessage

ROOT = Path(__file__).parents[3]
load_dotenv(ROOT / ".env")
logger.warning("a line that nobody should see")


def read(domain, name):
    return (ROOT / "data/tau2/domains" / domain / name).read_text()


class Toolkit:
    reads = writes = hidden = ()

    def __init__(self, db):
        self.db = db

    @property
    def tools(self):
        return {name: getattr(self, name) for name in (*self.reads, *self.writes, *self.hidden)}

    def tool_mutates_state(self, name):
        return name in self.writes

    def get_tools(self):
        return {name: self._listed(name) for name in (*self.reads, *self.writes)}

    def _listed(self, name):
        names = inspect.signature(getattr(self, name)).parameters
        schema = {"type": "object", "properties": {each: {} for each in names}}
        function = {"name": name, "description": name.replace("_", " "), "parameters": schema}
        return SimpleNamespace(openai_schema={"function": function})


class Environment:
    def __init__(self, policy, tools, user_tools=None):
        self.policy, self.tools, self.user_tools = policy, tools, user_tools

    def get_policy(self):
        return self.policy

    def sync_tools(self):
        pass

    def _side(self, name):
        return self.user_tools if name == "user" else self.tools

    def make_tool_call(self, name, /, requestor, **arguments):
        return self._side(requestor).tools[name](**arguments)

    def get_response(self, call):
        try:
            value = self.make_tool_call(call.name, call.requestor, **call.arguments)
        except Exception as error:
            return ToolMessage(content=f"Error: {error}", error=True)
        self.sync_tools()
        return ToolMessage(content=json.dumps(to_jsonable_python(value)), error=False)

    def _run(self, function):
        value = getattr(self._side(function.env_type), function.func_name)(**function.arguments)
        self.sync_tools()
        return value

    def set_state(self, data, functions, history):
        for function in functions:
            self._run(function)

    def run_env_assertion(self, assertion, raise_assertion_error):
        return self._run(assertion) == assertion.assert_value
