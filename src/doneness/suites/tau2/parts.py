"""The parts of the original's reward, and the reason that each gives for a failure."""

import json

from doneness.core.attempt import Reason
from doneness.core.messages import Json

DB = "DB"
ENV_ASSERTION = "ENV_ASSERTION"
ACTION = "ACTION"
COMMUNICATE = "COMMUNICATE"
NL_ASSERTION = "NL_ASSERTION"


def assertion_text(side: str, function: str, arguments: Json, value: bool) -> str:
    """Names an environment assertion, in an attempt's readings and in reasons."""
    return f"{side}.{function}({json.dumps(arguments, sort_keys=True)}) is {json.dumps(value)}"


def assertion_failed(text: str) -> Reason:
    return Reason("check", f"{ENV_ASSERTION}: It does not hold that {text}.", expected=text)


def action_missing(name: str, arguments: Json) -> Reason:
    call = f"{name}({json.dumps(arguments, ensure_ascii=False)})"
    return Reason("missing", f"{ACTION}: No call matches {call}.", expected=call)


def not_said(info: str) -> Reason:
    return Reason("reply", f'{COMMUNICATE}: The agent never said "{info}".', expected=info)


def judged_unmet(assertion: str, why: str) -> Reason:
    text = f"{NL_ASSERTION}: The judge found this unmet: {assertion} {why}".strip()
    return Reason("reply", text, expected=assertion)


def ended_early(ending: str) -> Reason:
    return Reason("check", f"The conversation ended with {ending}, which tau2-bench scores 0.")
