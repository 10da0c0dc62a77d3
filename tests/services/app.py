"""A small shop that speaks HTTP: `app.py PORT`. `app.py work` and `app.py drain` run its jobs."""

import json
import os
import re
import secrets
import sqlite3
import sys
import threading
import time
from contextlib import closing
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.error import HTTPError
from urllib.request import ProxyHandler, Request, build_opener


def sql(statement, *values):
    with closing(sqlite3.connect(os.environ["DB"], 30)) as db, db:
        db.row_factory = sqlite3.Row
        db.execute("PRAGMA synchronous = OFF")
        return [dict(row) for row in db.execute(statement, values)]


def pay(path, body=None):
    data = body and json.dumps(body).encode()
    headers = {"Content-Type": "application/json", "Authorization": "Bearer sk_live_0123456789"}
    request = Request(os.environ["PAYMENTS_URL"] + path, data, headers)
    with build_opener(ProxyHandler({})).open(request) as reply:
        return json.load(reply)


def cancel(order):
    pay(f"/v1/charges/ch_{order}")
    refund = pay("/v1/refunds", {"order": order})
    sql("UPDATE orders SET status = 'cancelled' WHERE id = ?", order)
    return refund


def run_jobs():
    for job in sql("UPDATE jobs SET state = 'taken' WHERE state = 'new' RETURNING *"):
        cancel(job["order_id"])
        sql("DELETE FROM jobs WHERE id = ?", job["id"])


class Handler(BaseHTTPRequestHandler):
    def answer(self, status, value=None, **headers):
        data = value if isinstance(value, bytes) else json.dumps(value).encode()
        self.send_response(status)
        for name, text in {"Content_Type": "application/json", **headers}.items():
            self.send_header(name.replace("_", "-"), text)
        self.send_header("Content-Length", str(len(data)))
        self.end_headers()
        self.wfile.write(data)

    def handle_any(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        path = self.path.partition("?")[0]
        found = re.fullmatch(r"/orders/(\d+)/?(\w*)/?", path)
        order, action = (int(found[1]), found[2]) if found else (None, path)
        try:
            self.route(order, action, body)
        except HTTPError as error:
            self.answer(502, {"error": f"payments said {error.code}"})

    def route(self, order, action, body):
        own = f"http://127.0.0.1:{self.server.server_port}"
        match self.command, action:
            case "GET", "/health" | "/orders":
                self.answer(200, sql("SELECT * FROM orders"))
            case "GET", "":
                self.answer(200, sql("SELECT * FROM orders WHERE id = ?", order)[0])
            case ("POST", "cancel") | ("DELETE", ""):
                self.answer(200, {"refund": cancel(order)["id"]})
            case "POST", "note":
                sql("UPDATE orders SET note = ? WHERE id = ?", json.loads(body)["note"], order)
                self.answer(200, {})
            case "POST", "queue":
                sql("INSERT INTO jobs (order_id) VALUES (?)", order)
                self.answer(202, {})
            case "POST", "later":
                threading.Timer(0.05, cancel, [order]).start()
                self.answer(200, {})
            case "POST", "dispute":
                self.answer(200, pay("/v1/disputes", {"order": order}))
            case "POST", "/login":
                cookie, token = secrets.token_hex(16), secrets.token_hex(16)
                sql("INSERT INTO sessions VALUES (?, ?)", cookie, token)
                reply = {"access_token": token}
                self.answer(303, reply, Set_Cookie=f"sid={cookie}; Path=/", Location=f"{own}/echo")
            case _, "/echo":
                echo = {"headers": list(self.headers.values()), "path": self.path, "next": own}
                self.answer(200, echo | {"size": len(body), "sent": body.decode("latin-1")})
            case "POST", "/crash":
                print("out of cheese", file=sys.stderr, flush=True)
                os._exit(3)
            case _:
                self.answer(404, {"detail": "not found"})

    do_GET = do_POST = do_DELETE = handle_any


if sys.argv[1] == "work":
    while True:
        run_jobs()
        time.sleep(float(sys.argv[2]))
elif sys.argv[1] == "drain":
    while sql("SELECT * FROM jobs"):
        run_jobs()
else:
    ThreadingHTTPServer(("127.0.0.1", int(sys.argv[1])), Handler).serve_forever()
