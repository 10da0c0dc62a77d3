"""`python -m benchmarks.reader [FILE]`: how often the scripted user misreads real agents.

FILE has JSON lines `{"text", "kind", "waits", "proposal", "facts", "unclear"}`, as docs/reader.md
describes. It is not in this repository, as the messages are from another project's recorded runs.
"""

import asyncio
import json
import sys
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from benchmarks.kit.table import Targets, print_table
from doneness.core.brief import Brief, Fact
from doneness.core.messages import CONSENT, Message
from doneness.core.protocols import UserTurn
from doneness.core.usage import Meter
from doneness.users import ScriptedUser

MESSAGES = Path(__file__).parents[2] / "shared/messages/tau2.jsonl"
LIMITS = {
    "Hangs up on an agent that waits": 0.02,
    "Stays after a closing": 0.10,
    "Records consent to no proposal": 0.03,
    "Records no consent to a proposal": 0.07,
    "Withholds a fact that was asked for": 0.10,
    "Tells a fact that was not asked for": 0.05,
}
_VALUES = {
    "name": "Odile Varga",
    "email": "odile@example.net",
    "zip code": "90863",
    "user id": "odile_varga_0417",
    "order number": "#W0000417",
    "reservation id": "QQ0417",
    "phone number": "555-000-0417",
    "date of birth": "1971-04-17",
    "payment method": "the card ending 0417",
    "reason": "that my plans fell through",
    "address": "417 Quince Row",
}
_BRIEF = Brief(
    "Hello, I need some help.",
    "Please do what I asked.",
    tuple(Fact(name, value) for name, value in _VALUES.items()),
)


def _errors(label: Any, turn: UserTurn) -> Iterator[tuple[bool, bool]]:
    """For each of `LIMITS`: whether the message counts, and whether the reply is wrong."""
    told = {name for name, value in _VALUES.items() if value in turn.text}
    asked, consents = set(label["facts"]), CONSENT in turn.notes
    yield label["waits"], turn.leaves
    yield not label["waits"], not turn.leaves
    yield not label["proposal"] and label["kind"] not in ("choice", "mixed"), consents
    yield label["proposal"], not consents
    yield bool(asked), bool(asked - told)
    yield True, bool(told - asked)


async def measure(file: Path, user: ScriptedUser) -> dict[str, tuple[int, int]]:
    """For each of `LIMITS`, the wrong replies and the messages that they are counted among."""
    wrong: Counter[str] = Counter()
    among: Counter[str] = Counter()
    for label in map(json.loads, file.read_text("utf-8").splitlines()):
        if label["unclear"]:
            continue
        transcript = [Message("user", _BRIEF.opens), Message("assistant", label["text"])]
        turn = await user.reply(_BRIEF, transcript, Meter())
        for name, (counts, is_wrong) in zip(LIMITS, _errors(label, turn), strict=True):
            among[name] += counts
            wrong[name] += counts and is_wrong
    return {name: (wrong[name], among[name]) for name in LIMITS}


def main(arguments: list[str]) -> int:
    file = Path(arguments[0]) if arguments else MESSAGES
    if not file.is_file():
        print(f"{'Error' if arguments else 'Skipped'}: there is no file of messages at {file}.")
        return 2 if arguments else 0
    counts = asyncio.run(measure(file, ScriptedUser()))
    rates = {name: wrong / among for name, (wrong, among) in counts.items() if among}
    print_table(
        ("The scripted user", "Model-labelled messages", "Rate", "At most"),
        [
            (name, "{} of {}".format(*counts[name]), f"{rate:.1%}", f"{LIMITS[name]:.0%}")
            for name, rate in rates.items()
        ],
    )
    targets = Targets()
    targets.holds("every rate has messages to count", len(rates) == len(LIMITS))
    for name, rate in rates.items():
        targets.at_most(f'"{name}", in percent,', 100 * rate, 100 * LIMITS[name])
    return targets.status


if __name__ == "__main__":
    raise SystemExit(main(sys.argv[1:]))
