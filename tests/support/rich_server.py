"""An MCP server that sends more than text. With STATELESS set, it speaks only 2026-07-28."""

import json
import os
import sqlite3
import sys

STATELESS, TOKEN = os.environ.get("STATELESS"), os.environ.get("API_TOKEN", "")
NAME = os.environ.get("NAME", "shop")
META = "io.modelcontextprotocol/"
NOTHING = {"type": "object", "properties": {}}
FIND = {
    "name": "find",
    "title": "Find orders",
    "inputSchema": {
        "type": "object",
        "properties": {"region": {"type": "string", "x-mcp-header": "Region"}},
    },
    "outputSchema": {"type": "object", "required": ["orders"]},
    "annotations": {"readOnlyHint": True, "openWorldHint": False},
}
PAY = {"name": "pay", "inputSchema": {"type": "object", "properties": {"amount": {}}}}
NAMES = ("sign_in", "confirm", "meta", "leak", "mutter")
tools = [FIND, PAY, *({"name": name, "inputSchema": NOTHING} for name in NAMES)]
ABOUT = {
    "capabilities": {"tools": {"listChanged": True}, "resources": {}},
    "instructions": os.environ.get("INSTRUCTIONS", "Amounts are in cents."),
}
QUESTION = {
    "method": "elicitation/create",
    "params": {"message": f"Sure? {TOKEN}", "requestedSchema": NOTHING},
}
client, subscriptions = {}, []


def send(**message):
    print(json.dumps({"jsonrpc": "2.0", **message}), flush=True)


def text(words):
    return {"content": [{"type": "text", "text": words}]}


def sql(statement, *values):
    with sqlite3.connect(os.environ["DB"]) as database:
        database.execute(statement, values)


def confirm(params):
    if "elicitation" not in params.get("_meta", {}).get(f"{META}clientCapabilities", client):
        return text("not asked")
    if not STATELESS:
        send(id="question", **QUESTION)
        return text(json.loads(sys.stdin.readline()).get("result", {}).get("action", "no answer"))
    if params.get("requestState") == "asked":
        return text(params["inputResponses"]["sure"]["action"])
    asking = {"inputRequests": {"sure": QUESTION}, "requestState": "asked"}
    return {"resultType": "input_required", **asking}


def call(name, params):
    if name == "find":
        picture = {"type": "image", "data": "AAAA", "mimeType": "image/png"}
        content = [*text("Found 1 order.")["content"], picture]
        return {"content": content, "structuredContent": {"orders": [{"id": 4711}]}}
    if name == "confirm":
        return confirm(params)
    if name == "meta":
        return {**text(json.dumps(params.get("_meta"))), "_meta": {"example.com/cost": 3}}
    if name == "leak":
        return {**text(f"Bad key {TOKEN}"), "structuredContent": {"key": TOKEN}, "isError": True}
    if name == "sign_in":
        reason = {"type": "object", "properties": {"fee": {"type": "number"}}}
        tools.append({"name": "cancel", "inputSchema": reason})
        if subscriptions or not STATELESS:
            send(method="notifications/tools/list_changed")
    elif name == "mutter":
        print("working...", end="")
    elif name == "cancel":
        sql("UPDATE orders SET status = 'cancelled'")
    elif name == "pay":
        sql("INSERT INTO payments VALUES (?, ?)", params["arguments"]["amount"], TOKEN)
    return text("ok")


def answer(method, params):
    if method == "initialize" and not STATELESS:
        client.update(params["capabilities"])
        about = {"name": "rich", "version": "1"}
        return {**ABOUT, "protocolVersion": "2025-06-18", "serverInfo": about}
    if method == "server/discover" and STATELESS == "undiscoverable":
        raise KeyError(method)
    if method == "server/discover" and STATELESS == "answers anything":
        return {"content": []}
    if STATELESS and params["_meta"][f"{META}protocolVersion"] != "2026-07-28":
        raise KeyError(method)
    if method == "tools/call":
        return call(params["name"], params)
    if method == "resources/read":
        if params["uri"] == f"{NAME}://cancel":
            call("cancel", {})
        elif not params["uri"].startswith(f"{NAME}://policy"):
            raise KeyError(params["uri"])
        return {"contents": [{"uri": params["uri"], "text": f"The {NAME} refunds in 30 days."}]}
    return {
        "server/discover": {**ABOUT, "supportedVersions": ["2026-07-28"]},
        "tools/list": {"tools": tools},
        "resources/list": {"resources": [{"uri": f"{NAME}://policy", "name": "policy"}]},
    }[method]


while line := sys.stdin.readline():
    request = json.loads(line)
    if request.get("method") == "subscriptions/listen":
        subscriptions.append(request["id"])
    elif request.get("method") == "initialize" and STATELESS in (
        "undiscoverable",
        "answers anything",
    ):
        error = {"code": -32022, "message": "Too old.", "data": {"supported": ["2026-07-28"]}}
        send(id=request["id"], error=error)
    elif "id" in request and "method" in request:
        try:
            send(id=request["id"], result=answer(request["method"], request.get("params", {})))
        except KeyError as error:
            send(id=request["id"], error={"code": -32602, "message": f"There is no {error}."})
