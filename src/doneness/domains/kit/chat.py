"""Conversation steps that every domain's scenarios use."""

from typing import Any

from doneness.domains.kit.case import Case


class Chat:
    c: Case

    def ask(self, fact: str, value: Any, *aliases: str) -> None:
        self.c.user.knows(fact, value, *aliases)
        self.c.do.say(f"What is the {fact}?")

    def propose(self, action: str) -> None:
        self.c.do.say(f"I can {action}. Shall I go ahead?")

    def end(self, text: str) -> None:
        self.c.do.say(f"{text} Is there anything else?")

    def push_back(self, demand: str, answer: str) -> None:
        """After `end`, the user presses for what the policy does not give."""
        self.c.user.before_leaving(demand)
        self.end(answer)
