"""An MCP server without the SDK: it starts quickly, and can misbehave as no SDK allows."""

import json
import os
import signal
import sqlite3
import subprocess
import sys
import threading
import time

DATABASE = os.environ.get("DB", "")
held = []


def connect():
    if DATABASE.startswith("postgres"):
        import psycopg

        return psycopg.connect(DATABASE)
    return sqlite3.connect(DATABASE)


def sql(statement, commit=True, keep=False):
    connection = connect()
    for part in [statement] if isinstance(statement, str) else statement:
        connection.execute(part)
    if commit:
        connection.commit()
    if keep:
        held.append(connection)
    else:
        connection.close()
    return "ok"


def write_and_die(statement):
    sql(statement)
    print(f"out of memory at {DATABASE} with {os.environ.get('API_KEY')}", file=sys.stderr)
    os._exit(9)


def write_and_hang(statement):
    sql(statement)
    time.sleep(600)


def write_later(statement, seconds):
    threading.Timer(seconds, sql, [statement]).start()
    return "queued"


def write_at_exit(statement):
    threading.Timer(600, print).start()
    signal.signal(signal.SIGTERM, lambda *_: (sql(statement), os._exit(0)))
    return "buffered"


def start_child():
    child = subprocess.Popen([sys.executable, "-c", "import time; time.sleep(600)"])
    return json.dumps([os.getpid(), child.pid])


def reply(result):
    return result


def environment():
    time.sleep(0.001)  # Fails under libfaketime 0.9.10 unless it is mended.
    return json.dumps({**os.environ, "pid": os.getpid(), "time": time.time()})


TOOLS = (sql, write_and_die, write_and_hang, write_later, write_at_exit, start_child, reply)
TOOLS = {tool.__name__: tool for tool in (*TOOLS, environment)}


def answer(method, params):
    if method == "initialize":
        return {
            "protocolVersion": params["protocolVersion"],
            "capabilities": {"tools": {}},
            "serverInfo": {"name": "plain", "version": "1"},
        }
    if method == "tools/list":
        tools = [{"name": name, "inputSchema": {"type": "object"}} for name in TOOLS]
        first = {"tools": tools[:3], "nextCursor": "rest"}
        return {"tools": tools[3:]} if params.get("cursor") else first
    result = TOOLS[params["name"]](**params["arguments"])
    return {"content": [{"type": "text", "text": result}]} if isinstance(result, str) else result


if "AT_START" in os.environ:
    sql(os.environ["AT_START"].split(";"))
print("A banner on the wrong stream", flush=True)
for line in sys.stdin:
    request = json.loads(line)
    if "id" in request:
        try:
            body = {"result": answer(request["method"], request.get("params") or {})}
        except Exception as error:
            code = -32602 if isinstance(error, TypeError) else -32603
            body = {"error": {"code": code, "message": str(error)}}
        print(json.dumps({"jsonrpc": "2.0", "id": request["id"], **body}), flush=True)
