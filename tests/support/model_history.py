"""The rules by which hosted providers turn a request down. Each check raises `Invalid`."""

import json
import re


class Invalid(Exception):
    pass


def need(condition, complaint):
    if not condition:
        raise Invalid(complaint)


def _arguments(text):
    try:
        need(isinstance(json.loads(text), dict), "arguments must be a JSON object")
    except (ValueError, TypeError):
        raise Invalid("arguments must be valid JSON text") from None


def _name(name):
    need(re.fullmatch(r"[a-zA-Z0-9_-]{1,64}", name), "a tool's name is invalid")


def _tools(body, name_of):
    need(body.get("tools") != [], "tools may not be an empty array")
    need("tools" in body or "parallel_tool_calls" not in body, "parallel_tool_calls needs tools")
    for tool in body.get("tools", []):
        _name(name_of(tool))
        schema = tool.get("input_schema") or tool.get("function", tool).get("parameters") or {}
        refused = schema.keys() & {"anyOf", "oneOf", "allOf", "enum", "not"}
        need(not refused, f"a schema may not have {refused} at the top level")


def check_chat(body, issued):
    """`issued` maps the id of each call that the server made to the state it wants back."""
    _tools(body, lambda tool: tool["function"]["name"])
    need(body["messages"], "messages may not be empty")
    waiting = set()
    for message in body["messages"]:
        role = message["role"]
        need(role in ("system", "developer", "user", "assistant", "tool"), f"unknown role {role}")
        if role == "tool":
            need(message["tool_call_id"] in waiting, "a tool message must answer a tool call")
            waiting.remove(message["tool_call_id"])
        else:
            need(not waiting, f"tool calls without a reply: {sorted(waiting)}")
        need(message.get("tool_calls") != [], "tool_calls may not be an empty array")
        need(message.get("content") is not None or message.get("tool_calls"), "content is null")
        if role == "assistant" and not message.get("tool_calls"):
            need(str(message["content"]).strip(), "an assistant message needs content or calls")
        for call in message.get("tool_calls", []):
            need(call["id"] and call["id"] not in waiting, "a tool call's id is empty or repeated")
            waiting.add(call["id"])
            _name(call["function"]["name"])
            _arguments(call["function"]["arguments"])
            if state := issued.get(call["id"]):
                signature = call.get("extra_content", {}).get("google", {}).get("thought_signature")
                need(signature == state, "a function call is missing its thought_signature")
                need(message.get("reasoning_content"), "reasoning_content must be passed back")
    need(not waiting, f"tool calls without a reply: {sorted(waiting)}")


def check_responses(body, issued):
    _tools(body, lambda tool: tool["name"])
    need("max_tokens" not in body, "unknown_parameter: max_tokens")
    items = body["input"]
    waiting, states = set(), set()
    for item, following in zip(items, [*items[1:], {"role": "user"}], strict=True):
        kind = item.get("type", "message")
        need("type" in item or item["role"] != "assistant", "cannot determine type of 'item'")
        if kind == "reasoning":
            stored = body.get("store", True)
            need(stored or item.get("encrypted_content"), "items are not persisted without store")
            need(following.get("role") != "user", "reasoning lacks its required following item")
            states.add(item.get("encrypted_content"))
        elif kind == "function_call":
            need(item["call_id"] not in waiting, "duplicate call_id")
            waiting.add(item["call_id"])
            _name(item["name"])
            _arguments(item["arguments"])
            state = issued.get(item["call_id"])
            need(not state or state in states, "function_call lacks its required reasoning item")
        elif kind == "function_call_output":
            need(item["call_id"] in waiting, "no tool call found for function call output")
            waiting.remove(item["call_id"])
        else:
            need(item.get("content") is not None, "content is null")
            need(item["content"] or item["role"] != "assistant", "an assistant message is empty")
    need(not waiting, f"no tool output found for {sorted(waiting)}")


def check_anthropic(body, issued):
    _tools(body, lambda tool: tool["name"])
    need(isinstance(body.get("max_tokens"), int), "max_tokens: field required")
    for tool in body.get("tools", []):
        need(tool["input_schema"].get("type") == "object", "input_schema.type must be object")
    turns = body["messages"]
    need(turns and turns[0]["role"] == turns[-1]["role"] == "user", "must start and end with user")
    marks = sum("cache_control" in block for block in body.get("system", []))
    waiting, seen = set(), set()
    for turn in turns:
        need(turn["role"] in ("user", "assistant"), f"unexpected role {turn['role']}")
        blocks = turn["content"]
        need(blocks, "all messages must have non-empty content")
        answers = {block.get("tool_use_id") for block in blocks[: len(waiting)]}
        need(answers == waiting, "each tool_use needs its tool_result first in the next message")
        need(blocks[-1]["type"] != "thinking", "the final block cannot be thinking")
        waiting = set()
        for block in blocks:
            marks += "cache_control" in block
            if block["type"] == "text":
                need(block["text"].strip(), "text blocks must contain non-whitespace text")
            elif block["type"] == "tool_result":
                need(block["tool_use_id"] in answers, "unexpected tool_use_id")
                need(block["content"] or not block.get("is_error"), "an error cannot be empty")
            elif block["type"] == "tool_use":
                need(re.fullmatch(r"[a-zA-Z0-9_-]+", block["id"]), "tool_use.id is invalid")
                _name(block["name"])
                need(block["id"] not in seen, "tool_use ids must be unique")
                need(isinstance(block["input"], dict), "tool_use.input must be an object")
                state = issued.get(block["id"])
                need(not state or blocks[0].get("signature") == state, "thinking must come back")
                waiting.add(block["id"])
                seen.add(block["id"])
    need(marks <= 4, "at most 4 blocks may have cache_control")


CHECKS = {"chat": check_chat, "responses": check_responses, "anthropic": check_anthropic}
