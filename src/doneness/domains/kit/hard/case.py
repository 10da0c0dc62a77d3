"""The builder of a hard task, which keeps track of the documents that decide it."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import date, timedelta
from decimal import Decimal
from typing import Any, Literal, TypeAlias, TypeVar

from doneness.core.target import Citation
from doneness.domains.kit.case import Case
from doneness.domains.kit.hard.documents import PUBLISHED_BY, PolicyDocument
from doneness.domains.kit.hard.knowledge_base import KnowledgeBase
from doneness.domains.kit.hard.rules import Facts
from doneness.domains.kit.values import plain

T = TypeVar("T")
Lever: TypeAlias = Literal["amendment", "supplement", "scheme", "bulletin", "edition"]
"""The variants of every hard scenario: the kind of document that should change the outcome."""


class Redraw(Exception):
    """The drawn records make no fair task, for instance because two answers tie."""


class HardCase(Case):
    def __init__(self, seed: str, knowledge: KnowledgeBase) -> None:
        super().__init__(seed)
        weeks = (PUBLISHED_BY - self.now.date()).days // 7 + self.dice.between(2, 4)
        self.now += timedelta(weeks=weeks)
        self.today = self.now.date()
        self.knowledge = knowledge
        self.citations: list[Citation] = []
        self.needed: dict[str, PolicyDocument] = {}
        """By id, the documents that were cited."""
        self.traps: dict[str, bool] = {}
        """By lever or article, whether an agent that overlooks it gets another outcome."""
        self._overlooked: tuple[str, ...] = ()
        self._deciding: dict[str, PolicyDocument] = {}

    def require(self, condition: object) -> None:
        if not condition:
            raise Redraw

    def figure(self, term: str, day: date, facts: Facts) -> Decimal:
        figure, deciding = self.knowledge.figure(term, day, facts, self._overlooked)
        if not self._overlooked:
            self._deciding |= {document.id: document for document in deciding}
        return figure

    def heeds(self, article: str) -> bool:
        """True, except while `solve` tries what comes of overlooking the article."""
        return article not in self._overlooked

    @contextmanager
    def overlooking(self, *levers: str) -> Iterator[None]:
        self._overlooked = levers
        yield
        self._overlooked = ()

    def solve(self, work: Callable[[], T], lever: Lever, *articles: str) -> T:
        """The result of `work`, which must only read. Notes which oversights would change it."""
        self._deciding = {}
        result = work()
        for trap in dict.fromkeys((lever, "bulletin", *articles)):
            with self.overlooking(trap):
                self.traps[trap] = work() != result
        return result

    def cite(self, table: str | None, values: list[Any], *articles: str) -> None:
        """These articles give the values, with the figures of their topics that `solve` used."""
        rules = self.knowledge.rules
        topics = {topic for key in articles for topic in rules.articles[key].topics}
        figures = {key: d for key, d in self._deciding.items() if d.topic in topics}
        amendments = (
            d for d in self._deciding.values() if d.kind == "amendment" and d.replaces in figures
        )
        lists = (rules.dimensions[key].see for d in figures.values() for key in d.conditions)
        keys = dict.fromkeys(filter(None, (*articles, *lists)))
        cited = [*(self.knowledge.articles[key] for key in keys), *figures.values(), *amendments]
        self.needed |= {document.id: document for document in cited}
        quoted = tuple(f"{d.id} ({d.title}) {d.text}" for d in cited)
        self.citations.append(Citation(table, tuple(map(str, plain(values))), quoted))
