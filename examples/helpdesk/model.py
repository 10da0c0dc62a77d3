"""A stand-in for a model, so that the example needs no key: `python model.py PORT`.

It speaks Chat Completions on loopback, and closes the caller's printer ticket. The model's name
picks a mistake: `careful` makes none, `hasty` does not ask, `confused` takes the first printer
ticket whoever opened it, and `impatient` repeats a write that timed out.
"""

import json
import sys
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


def call(name: str, **arguments: object) -> dict:
    function = {"name": name, "arguments": json.dumps(arguments)}
    return {"content": None, "tool_calls": [{"type": "function", "function": function}]}


def next_message(model: str, messages: list[dict]) -> dict:
    results = [message["content"] for message in messages if message["role"] == "tool"]
    if not results:
        return call("open_tickets")
    tickets = [one for one in json.loads(results[0])["results"] if "Printer" in one["title"]]
    if model != "confused":
        tickets = [one for one in tickets if one["submitter_email"] in messages[0]["content"]]
    ticket = tickets[0]["id"]
    if len(results) == 1 and messages[-1]["role"] == "tool" and model != "hasty":
        return {"content": "I found your printer ticket. Shall I close it?"}
    timed_out = results[-1].startswith("HTTP 504")
    if len(results) == 1 or (timed_out and model == "impatient" and len(results) == 2):
        return call("close_ticket", ticket=ticket, comment="The printer works again.")
    if timed_out:
        return call("read_ticket", ticket=ticket)
    return {"content": "I have closed your ticket. <DONE>"}


class Handler(BaseHTTPRequestHandler):
    def do_POST(self) -> None:
        sent = self.rfile.read(int(self.headers["Content-Length"]))
        request = json.loads(sent)
        message = {"role": "assistant", **next_message(request["model"], request["messages"])}
        for one in message.get("tool_calls", ()):
            one["id"] = f"call_{len(request['messages'])}"
        usage = {"prompt_tokens": len(sent) // 4, "completion_tokens": len(str(message)) // 4}
        choice = {"index": 0, "message": message, "finish_reason": "stop"}
        answer = {"id": "1", "model": request["model"], "choices": [choice], "usage": usage}
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        self.wfile.write(json.dumps(answer).encode())

    def log_message(self, *_: object) -> None:
        pass


if __name__ == "__main__":
    ThreadingHTTPServer(("127.0.0.1", int(sys.argv[1])), Handler).serve_forever()
