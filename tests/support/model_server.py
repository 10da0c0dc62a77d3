"""A loopback stand-in for hosted models: Chat Completions, Responses and Anthropic Messages.

    with ModelServer([calls(("find_order", {"id": 7})), Status(500), "All set. <DONE>"]) as server:
        ...  # --agent openai/any --base-url server.url

A script is a list of steps, a function from `Request` to a step, or a dict of either by model name.
A step is a text, a `Reply`, a `Status`, a `Raw` body, `Events`, or `CUT`, `DROP` or `HANG`.
The server has its own thread, so it serves synchronous tests and subprocesses too.
"""

import asyncio
import itertools
import json
import threading
from dataclasses import dataclass, field

from tests.support.model_history import CHECKS, Invalid

CUT, DROP, HANG = object(), object(), object()
"""Half of a body; a connection closed with no reply; no reply ever."""

_PROTOCOLS = {"completions": "chat", "responses": "responses", "messages": "anthropic"}


@dataclass(frozen=True)
class Reply:
    text: str = ""
    calls: tuple = ()
    """Pairs of a name and its arguments. Arguments given as text are sent as they are."""
    reasoning: str = ""
    """Comes with signed state, which the server demands back beside this reply's calls."""
    cut_off: bool = False
    tokens: tuple = (100, 10, 0)
    """Input, output, and the cached part of the input."""
    latency: float = 0.0


def calls(*pairs, **more):
    return Reply(calls=pairs, **more)


@dataclass(frozen=True)
class Status:
    code: int
    message: str = "Something went wrong."
    error_code: str | None = None
    headers: dict = field(default_factory=dict)


@dataclass(frozen=True)
class Raw:
    """Bytes, or a value to send as JSON."""

    body: object
    code: int = 200


@dataclass(frozen=True)
class Events:
    """Server-sent events, with a pause before each."""

    events: list
    pause: float = 0.0


@dataclass(frozen=True)
class Request:
    protocol: str
    path: str
    headers: dict
    body: dict
    in_flight: int
    """How many requests the server was working on, this one included."""

    @property
    def model(self):
        return self.body.get("model")

    @property
    def said(self):
        """The history in one form for all protocols: (system|user|assistant|call|tool, text)."""
        found = [("system", block["text"]) for block in self.body.get("system", [])]
        for item in self.body.get("messages") or self.body["input"]:
            content = [] if item.get("content") is None else item["content"]
            if isinstance(content, str):
                content = [{"type": "text", "text": content}]
            for part in [*content, *item.get("tool_calls", []), item]:
                kind = part.get("type")
                if kind in ("text", "output_text"):
                    found.append((item["role"], part["text"]))
                elif kind in ("function", "function_call", "tool_use"):
                    found.append(("call", part.get("function", part)["name"]))
                elif kind in ("tool_result", "function_call_output"):
                    found.append(("tool", part.get("content", part.get("output"))))
        return found

    @property
    def turn(self):
        """How many replies of the model the history holds. Lets a script keep no state."""
        runs = itertools.groupby(role in ("assistant", "call") for role, _ in self.said)
        return sum(own for own, _ in runs)


def by_turn(*steps):
    """A script that plays the same steps in every conversation, however many run at once."""
    return lambda request: steps[min(request.turn, len(steps) - 1)]


class ModelServer:
    def __init__(self, script, *, key=None, latency=0.0, record=True):
        scripts = script if isinstance(script, dict) else {None: script}
        self._scripts = {name: s if callable(s) else list(s) for name, s in scripts.items()}
        self.key, self.latency, self._record = key, latency, record
        self.requests = []
        self.rejected = []
        """Why requests were turned down as invalid. A good client leaves this empty."""
        self.count = self.in_flight = self.peak = 0
        self._issued = {}
        self._ids = itertools.count(1)
        self._ready = threading.Event()
        self._thread = threading.Thread(target=lambda: asyncio.run(self._serve()), daemon=True)

    def __enter__(self):
        self._thread.start()
        self._ready.wait()
        return self

    def __exit__(self, *_):
        self._loop.call_soon_threadsafe(self._stop.set)
        self._thread.join()

    async def _serve(self):
        self._loop, self._stop = asyncio.get_running_loop(), asyncio.Event()
        server = await asyncio.start_server(self._connection, "127.0.0.1", 0, backlog=4096)
        self.url = f"http://127.0.0.1:{server.sockets[0].getsockname()[1]}/v1"
        self._ready.set()
        await self._stop.wait()
        server.close()

    async def _connection(self, reader, writer):
        try:
            while await self._exchange(reader, writer):
                pass
        except (asyncio.IncompleteReadError, ConnectionError, asyncio.CancelledError):
            pass
        finally:
            writer.close()

    async def _exchange(self, reader, writer):
        first, *lines = (await reader.readuntil(b"\r\n\r\n")).decode().strip().split("\r\n")
        headers = {name.lower(): value for name, value in (line.split(": ", 1) for line in lines)}
        body = json.loads(await reader.readexactly(int(headers.get("content-length", 0))) or "{}")
        path = first.split()[1]
        self.count += 1
        self.in_flight += 1
        self.peak = max(self.peak, self.in_flight)
        try:
            protocol = _PROTOCOLS.get(path.partition("?")[0].rpartition("/")[2])
            request = Request(protocol, path, headers, body, self.in_flight)
            if self._record:
                self.requests.append(request)
            step = self._step(request)
            if step is HANG:
                await reader.read()
            if step is HANG or step is DROP:
                return False
            if isinstance(step, Reply) and (wait := self.latency + step.latency):
                await asyncio.sleep(wait)
        finally:
            self.in_flight -= 1
        response = self._response(request, Reply("cut") if step is CUT else step)
        if isinstance(step, Events) and step.pause:
            *parts, response = response.split(b"\n\n")
            for part in parts:
                await asyncio.sleep(step.pause)
                writer.write(part + b"\n\n")
        writer.write(response[: -9 if step is CUT else None])
        await writer.drain()
        return step is not CUT

    def _step(self, request):
        if request.protocol is None:
            return Status(404, "No such endpoint.")
        headers = request.headers
        key = headers.get("x-api-key") or headers.get("api-key")
        key = key or headers.get("authorization", "").removeprefix("Bearer ")
        if self.key and key != self.key:
            return Status(401, f"Incorrect API key provided: {key}.", "invalid_api_key")
        script = self._scripts.get(request.model, self._scripts.get(None))
        if script is None:
            return Status(404, f"The model {request.model} does not exist.", "model_not_found")
        try:
            CHECKS[request.protocol](request.body, self._issued)
            if script == []:
                raise Invalid("the script has run out")
        except (Invalid, KeyError) as complaint:
            self.rejected.append(repr(complaint))
            return Status(400, repr(complaint))
        step = script(request) if callable(script) else script.pop(0)
        return Reply(step) if isinstance(step, str) else step

    def _response(self, request, step):
        code, headers = 200, {}
        if isinstance(step, Status):
            code, headers = step.code, step.headers
            body = {"type": "error", "error": {"message": step.message, "code": step.error_code}}
        elif isinstance(step, Raw):
            code, body = step.code, step.body
        elif isinstance(step, Events):
            body = step
        else:
            number = next(self._ids)
            made = [(f"call_{number}_{n}", *call) for n, call in enumerate(step.calls)]
            state = f"signed-{number}" if step.reasoning else None
            self._issued |= {call[0]: state for call in made if state}
            body = _BODIES[request.protocol](step, made, state, request.body)
            body |= {"id": f"reply_{number}", "model": request.model}
            if request.protocol == "anthropic" and request.body.get("stream"):
                body = Events(anthropic_events(body))
        if isinstance(body, Events):
            headers = {"content-type": "text/event-stream; charset=utf-8"}
            body = "".join(f"event: {e['type']}\ndata: {json.dumps(e)}\n\n" for e in body.events)
            body = body.encode()
        data = body if isinstance(body, bytes) else json.dumps(body).encode()
        headers = {"content-type": "application/json", "content-length": len(data), **headers}
        head = "".join(f"{name}: {value}\r\n" for name, value in headers.items())
        return f"HTTP/1.1 {code} Status\r\n{head}\r\n".encode() + data


def _text(arguments):
    return arguments if isinstance(arguments, str) else json.dumps(arguments)


def _chat(reply, made, state, _):
    message = {"role": "assistant", "content": reply.text or None, "refusal": None}
    signed = {"extra_content": {"google": {"thought_signature": state}}} if state else {}
    if state:
        message["reasoning_content"] = reply.reasoning
    if made:
        message["tool_calls"] = [
            {"id": id, "type": "function", "function": {"name": name, "arguments": _text(given)}}
            | signed
            for id, name, given in made
        ]
    finish = "length" if reply.cut_off else "tool_calls" if made else "stop"
    read, written, cached = reply.tokens
    return {
        "object": "chat.completion",
        "created": 0,
        "choices": [{"index": 0, "message": message, "finish_reason": finish}],
        "usage": {
            "prompt_tokens": read,
            "completion_tokens": written,
            "total_tokens": read + written,
            "prompt_tokens_details": {"cached_tokens": cached},
        },
    }


def _responses(reply, made, state, asked):
    output = []
    if state:
        summary = [{"type": "summary_text", "text": reply.reasoning}]
        output.append({"type": "reasoning", "id": f"rs_{state}", "summary": summary})
        if "reasoning.encrypted_content" in asked.get("include", []):
            output[0]["encrypted_content"] = state
    if reply.text:
        content = [{"type": "output_text", "text": reply.text, "annotations": []}]
        message = {"type": "message", "id": "msg_1", "role": "assistant", "status": "completed"}
        output.append(message | {"content": content})
    output += [
        {"type": "function_call", "call_id": id, "name": name, "arguments": _text(given)}
        for id, name, given in made
    ]
    read, written, cached = reply.tokens
    return {
        "object": "response",
        "created_at": 0,
        "status": "incomplete" if reply.cut_off else "completed",
        "incomplete_details": {"reason": "max_output_tokens"} if reply.cut_off else None,
        "output": output,
        "parallel_tool_calls": True,
        "tool_choice": "auto",
        "tools": [],
        "usage": {
            "input_tokens": read,
            "output_tokens": written,
            "total_tokens": read + written,
            "input_tokens_details": {"cached_tokens": cached, "cache_write_tokens": 0},
            "output_tokens_details": {"reasoning_tokens": 0},
        },
    }


def _anthropic(reply, made, state, _):
    content = []
    if state:
        content.append({"type": "thinking", "thinking": reply.reasoning, "signature": state})
    if reply.text:
        content.append({"type": "text", "text": reply.text})
    content += [
        {"type": "tool_use", "id": id, "name": name, "input": given} for id, name, given in made
    ]
    read, written, cached = reply.tokens
    return {
        "type": "message",
        "role": "assistant",
        "content": content,
        "stop_reason": "max_tokens" if reply.cut_off else "tool_use" if made else "end_turn",
        "usage": {
            "input_tokens": read - cached,
            "output_tokens": written,
            "cache_read_input_tokens": cached,
        },
    }


def anthropic_events(message):
    """A reply of the Messages API as its stream, with every text in two parts."""
    usage = message["usage"]
    start = message | {"content": [], "stop_reason": None, "usage": usage | {"output_tokens": 1}}
    events = [{"type": "message_start", "message": start}, {"type": "ping"}]
    for index, block in enumerate(message["content"]):
        empty, deltas = dict(block), []
        for name in ("text", "thinking"):
            if text := block.get(name):
                empty[name] = ""
                deltas += [{"type": f"{name}_delta", name: part} for part in _halves(text)]
        if "signature" in block:
            empty["signature"] = ""
            deltas.append({"type": "signature_delta", "signature": block["signature"]})
        if "input" in block:
            empty["input"] = {}
            parts = _halves(_text(block["input"] or ""))
            deltas += [{"type": "input_json_delta", "partial_json": part} for part in parts]
        events.append({"type": "content_block_start", "index": index, "content_block": empty})
        events += [{"type": "content_block_delta", "index": index, "delta": d} for d in deltas]
        events.append({"type": "content_block_stop", "index": index})
    delta = {"stop_reason": message["stop_reason"], "stop_sequence": None}
    totals = {"output_tokens": usage["output_tokens"], "input_tokens": None}
    events.append({"type": "message_delta", "delta": delta, "usage": totals})
    return [*events, {"type": "message_stop"}]


def _halves(text):
    return text[: len(text) // 2], text[len(text) // 2 :]


_BODIES = {"chat": _chat, "responses": _responses, "anthropic": _anthropic}
