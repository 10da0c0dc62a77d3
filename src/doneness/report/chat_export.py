"""Export attempts as the conversations that fine-tuning tools read."""

import json
import re
from typing import TextIO

from doneness.core.errors import InputError
from doneness.episode import chat_messages, chat_tokens, chat_tools
from doneness.report.results import Results

_HALF_A_PAIR = re.compile("[\ud800-\udfff]")
"""Tokenisers and Arrow refuse a whole file for one lone surrogate."""


def write_chat(results: Results, out: TextIO, only: str | None = None) -> int:
    """Write the attempts with the status `only`, or all that began. Return how many."""
    if results.provenance is None:
        raise InputError("only a run holds the instructions and the tools", "--format chat")
    if restriction := results.provenance.restriction:
        raise InputError(f"these tasks are not for training. {restriction}", "--format chat")
    written = 0
    for info in results.tasks:
        if (start := results.initial_state(info.id, records=False)) is None:
            continue
        for attempt in results.attempts(info.id):
            if not attempt.transcript or only not in (None, attempt.verdict.status):
                continue
            line = {
                "messages": chat_messages(start.all_instructions, attempt.transcript),
                "tools": chat_tools(start.tools),
                "task": attempt.task,
                "attempt": attempt.index,
                "verdict": attempt.verdict.status,
            }
            if tokens := chat_tokens(attempt.transcript):
                line["tokens"] = tokens
            # JSON has no infinity, which is the log-probability of a token that was ruled out.
            finite = json.loads(json.dumps(line), parse_constant=lambda _: None)
            text = json.dumps(finite, ensure_ascii=False, separators=(",", ":"))
            out.write(_on_one_line(_HALF_A_PAIR.sub("\ufffd", text)) + "\n")
            written += 1
    return written


def _on_one_line(text: str) -> str:
    """Escape the other characters at which `str.splitlines` breaks."""
    return re.sub("[\x85\u2028\u2029]", lambda found: f"\\u{ord(found[0]):04x}", text)
