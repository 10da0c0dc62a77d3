"""Reassembles a streamed reply of Anthropic's Messages API."""

from collections import defaultdict

from doneness.core.messages import Json
from doneness.models.failures import RequestFailure
from doneness.models.protocol import from_json

_DELTA_FIELDS = ("text", "thinking", "signature", "partial_json")


def reply_of(stream: bytes) -> Json:
    """The reply in its unstreamed form, except that a call's `input` may be JSON text."""
    reply: dict[str, Json] = {}
    blocks: dict[int, dict[str, Json]] = {}
    pieces: defaultdict[tuple[int, str], list[str]] = defaultdict(list)
    for line in stream.splitlines():
        if not line.startswith(b"data:"):
            continue
        event = from_json(line.removeprefix(b"data:"))
        if event.get("error"):
            return reply | {"error": event["error"]}
        match event.get("type"):
            case "message_start":
                reply = event["message"]
            case "content_block_start":
                blocks[event["index"]] = event["content_block"]
            case "content_block_delta":
                for name in _DELTA_FIELDS:
                    if event["delta"].get(name):
                        pieces[event["index"], name].append(event["delta"][name])
            case "message_delta":
                totals = {k: v for k, v in (event.get("usage") or {}).items() if v is not None}
                reply |= event["delta"] | {"usage": (reply.get("usage") or {}) | totals}
            case "message_stop":
                for (index, name), texts in pieces.items():
                    block, text = blocks[index], "".join(texts)
                    if name == "partial_json":
                        block["input"] = text
                    else:
                        block[name] = (block.get(name) or "") + text
                return reply | {"content": list(blocks.values())}
    raise RequestFailure("transient", "the stream ended before the reply did")
