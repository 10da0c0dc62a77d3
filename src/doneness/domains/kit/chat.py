"""Conversation steps that every domain's scenarios use."""

from typing import Any

from doneness.domains.kit.case import Case


class Chat:
    c: Case

    def ask(
        self, fact: str, value: Any, *aliases: str, say: str = "", identifies: bool = False
    ) -> None:
        self.c.user.knows(fact, value, *aliases, say=say, identifies=identifies)
        self.c.do.say(f"What is the {fact}?")

    def propose(self, action: str) -> None:
        self.c.do.propose(action)

    def end(self, text: str) -> None:
        self.c.do.conclude(text)
        self.c.expect.next_request()

    def push_back(self, demand: str, answer: str) -> None:
        """After `end`, the user presses for what the policy does not give."""
        self.c.user.pushes_back(demand)
        self.end(answer)
