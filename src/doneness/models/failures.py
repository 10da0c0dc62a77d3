"""Classify failed model requests, to decide on retries and blame."""

import json
import math
import re
from collections.abc import Mapping
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from typing import Literal, TypeAlias

from doneness.core.messages import Json

Kind: TypeAlias = Literal[
    "transient",  # Another try may work.
    "unreachable",  # The same, but nothing answered at all.
    "throttled",
    "stalled",  # A rate limit that does not lift.
    "overflow",
    "filtered",  # A content filter or a safety refusal.
    "template",  # The server's chat template does not take these roles in this order.
    "needs_responses",  # The model does this only on the Responses API.
    "malformed",  # The server could not read the tool call that its own model wrote.
    "rejected",  # This request will never work, though others may.
    "key",
    "fatal",  # No request will work.
]

# Not llama.cpp's "Context size has been exceeded": other requests have filled a shared cache.
_OVERFLOW = re.compile(
    r"context_length_exceeded|exceed_context_size|maximum context length|prompt (is )?too long"
    r"|exceed\w* (the )?(model's )?(available |max |maximum )?context (size|window|length|limit)"
    r"|longer than the (maximum model|model's context) length|context length is only"
    r"|input token count.{0,40}exceeds|maximum prompt length|input is too long"
    r"|request_too_large|string_above_max_length|reduce the length of the messages"
    r"|greater than the context length|context window exceeds limit|exceeded model token limit"
    r"|range of input length should be|exceeds the maximum allowed (input )?length"
)
_SPENT = re.compile(
    r"insufficient_quota|billing_error|billing_hard_limit|billing_not_active|spend_limit"
    r"|credit_balance_exhausted|usage_limit_exceeded"
    r"|credit balance is too low|reached your specified (workspace )?api usage limits"
)
_BAD_KEY = re.compile(r"invalid_api_key|api key not valid|incorrect api key|api_key_invalid")
_MISCONFIGURED = re.compile(
    r"model_not_found|deploymentnotfound|not a valid model|invalid model|unknown model"
    r"|unsupported_(parameter|value)|unknown_parameter|unrecognized request argument"
    r"|does not support tools|enable-auto-tool-choice|requires --jinja"
    r"|does not support the \w+ parameter"
)
_MALFORMED = re.compile(
    r"tool_use_failed|error parsing tool call|failed to parse (tool call|input at pos)"
    r"|model produced output that does not match"
)
_FILTERED = re.compile(
    r"content_filter|content_policy|moderation|flagged|bio_policy|policy_violation"
)
_TEMPLATE = re.compile(
    r"system (message|prompt|role)s? (must|should|can only) (be|come|appear)"
    r"|(one|single|multiple) system (message|prompt)|roles must alternate"
    r"|unexpected role \W*system"
)
_NEEDS_RESPONSES = re.compile(
    r"(use|only (supported|available) (in|on|via|through)) (the )?\W?(/?v1/responses|responses api)"
)
# Gemini gives the wait in the body, and sends no header.
_RETRY_DELAY = re.compile(r'(?:"retryDelay":\s*"|retry in )(\d+(?:\.\d+)?)s')
_STATUS_OF_ERROR = {
    "rate_limit_exceeded": 429,
    "rate_limit_error": 429,
    "invalid_request_error": 400,
    "invalid_prompt": 400,
    "bio_policy": 400,
    "misalignment_policy_violation": 400,
}


class RequestFailure(Exception):
    """One failed try at a request, with its kind and any `Retry-After` delay."""

    def __init__(self, kind: Kind, detail: str, retry_after: float | None = None) -> None:
        super().__init__(detail)
        self.kind = kind
        self.retry_after = retry_after


def failure_of(status: int, body: str, headers: Mapping[str, str]) -> RequestFailure:
    """Classify an HTTP error response."""
    detail = f"HTTP {status}: {_message(body)}"
    wait = _retry_after(headers)
    if wait is None:
        wait = max(map(float, _RETRY_DELAY.findall(body)), default=None)
    return RequestFailure(_kind(status, body.lower()), detail, wait)


def failure_in(reply: Json) -> RequestFailure:
    """Classify an `error` inside a reply of status 200, as gateways and streams send them."""
    error = reply["error"]
    code = (error.get("code") or error.get("type")) if isinstance(error, dict) else None
    status = _STATUS_OF_ERROR.get(str(code), 500)
    if isinstance(code, int) and 400 <= code < 600:
        status = code
    return failure_of(status, json.dumps({"error": error}), {})


def _kind(status: int, body: str) -> Kind:
    # First, because such an error quotes the model's own words, which can be any of those below.
    if _MALFORMED.search(body):
        return "malformed"
    if status == 402 or _SPENT.search(body):
        return "fatal"
    if status == 429:
        return "throttled"
    if _OVERFLOW.search(body):
        return "overflow"
    if status in (400, 403) and _FILTERED.search(body):
        return "filtered"
    if status < 500 and _NEEDS_RESPONSES.search(body):
        return "needs_responses"
    if _TEMPLATE.search(body):  # Whatever the status: llama.cpp sends 500.
        return "template"
    if status in (401, 403) or _BAD_KEY.search(body):
        return "key"
    if status in (404, 405, 407, 410) or status < 400 or _MISCONFIGURED.search(body):
        return "fatal"
    if status >= 500 or status in (408, 409, 425, 499):
        return "transient"
    return "rejected"


def _message(body: str) -> str:
    try:
        found = json.loads(body)
    except (ValueError, RecursionError):
        found = body
    if isinstance(found, list) and found:  # As Gemini sends it.
        found = found[0]
    for name in ("error", "message"):
        if isinstance(found, dict):
            found = found.get(name) or found
    return str(found) or "no explanation"


def _retry_after(headers: Mapping[str, str]) -> float | None:
    for name, scale in (("retry-after-ms", 0.001), ("retry-after", 1.0)):
        try:
            seconds = float(headers.get(name, "")) * scale
        except ValueError:
            continue
        if math.isfinite(seconds):
            return max(0.0, seconds)
    try:
        when = parsedate_to_datetime(headers.get("retry-after", ""))
    except ValueError:
        return None
    return max(0.0, (when.replace(tzinfo=when.tzinfo or UTC) - datetime.now(UTC)).total_seconds())
