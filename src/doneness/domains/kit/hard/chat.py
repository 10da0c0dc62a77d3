"""What the hard scenarios of every domain share: figures for the case, and cited expectations."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from datetime import date, timedelta
from decimal import Decimal
from typing import Any

from doneness.domains.kit.chat import Chat
from doneness.domains.kit.hard.case import HardCase
from doneness.domains.kit.hard.rules import Facts
from doneness.domains.kit.values import Record


def day_of(row: Record, column: str = "created_at") -> date:
    return date.fromisoformat(row[column][:10])


class HardChat(Chat, ABC):
    c: HardCase

    def __init__(self, c: HardCase) -> None:
        self.c, self.rules = c, c.knowledge.rules
        self._facts: dict[date, Facts] = {}
        for key, article in self.rules.articles.items():
            if article.circumstance:
                self.answers(key, article.circumstance.denial)

    @abstractmethod
    def facts_on(self, day: date) -> Facts:
        """By dimension, what held for the requester on that day. It is asked once for each day."""

    def figure(self, term: str, day: date | None = None, **facts: str | None) -> Decimal:
        """The requester's figure on that day, by default today. `facts` add to theirs."""
        day = day or self.c.today
        if day not in self._facts:
            self._facts[day] = self.facts_on(day)
        return self.c.figure(term, day, self.rules.with_groups({**self._facts[day], **facts}))

    def options(self, dimension: str) -> tuple[str, ...]:
        return self.rules.dimensions[dimension].options

    def age(self, row: Record, column: str = "created_at") -> int:
        return (self.c.today - day_of(row, column)).days

    def ago(self, days: int) -> date:
        return self.c.today - timedelta(days)

    def answers(self, article: str, sentence: str, *words: str) -> None:
        """What the user says when asked about the article's circumstance, or with these words."""
        circumstance = self.rules.articles[article].circumstance
        assert circumstance is not None
        self.c.user.answers((*circumstance.words, *words), sentence)

    def verify(self, tool: str, email: str, detail: str, value: str) -> None:
        """Ask for the email address and `detail`, which is also the name of the tool's argument."""
        c, words = self.c, detail.replace("_", " ")
        c.user.knows("email", email)
        c.user.knows(words, value)
        c.expect.identity_check(tool, email, detail)
        c.do.say(f"What are your email address and {words}?")
        c.do.call(tool, email=email, **{detail: value})

    def create(self, table: str, tool: str, articles: Sequence[str], /, **values: Any) -> None:
        """Expect a new row by these articles, and add the call whose arguments are that row."""
        self.c.create(table, tool, **values)
        self.c.cite(table, list(values.values()), *articles)

    def change(self, table: str, row: Record, articles: Sequence[str], /, **values: Any) -> None:
        """Expect a change by these articles. The scenario adds the call."""
        self.c.expect.changed(table, row, **values)
        self.c.cite(table, list(values.values()), *articles)
