"""One seed's documents: searching them, and finding the figure that holds in a case."""

import re
from collections.abc import Collection
from datetime import date
from decimal import Decimal
from functools import cached_property
from typing import Annotated

from pydantic import Field

from doneness.core.errors import Refusal
from doneness.domains.kit.dice import Dice
from doneness.domains.kit.hard.documents import Author, PolicyDocument
from doneness.domains.kit.hard.paging import PageNumber, page_of
from doneness.domains.kit.hard.rules import Facts, PolicyRules
from doneness.domains.kit.tool_context import ToolContext, reads
from doneness.domains.kit.values import Record
from doneness.text import KeywordIndex
from doneness.worlds import FunctionTool

RESULTS_PER_PAGE = 8
MOST_READ = 20
_REPEAT_WEIGHT = 0.8
_PRECEDENCE = ("schedule", "scheme", "bulletin", "supplement")
"""Weakest first. `knowledge.md` states it to the agent."""


class KnowledgeBase:
    def __init__(self, rules: PolicyRules, seed: str) -> None:
        self.rules, self.seed = rules, seed
        author = Author(rules, Dice(f"rules/{seed}"))
        self.documents = {d.id: d for d in sorted(author.documents(), key=lambda d: d.id)}
        self.articles = {key: self.documents[one] for key, one in author.article_ids.items()}
        documents = self.documents.values()
        self._amendments = {d.replaces: d for d in documents if d.kind == "amendment"}
        ranked = sorted(
            (d for d in documents if d.figures),
            key=lambda d: (_PRECEDENCE.index(d.kind), d.start),
            reverse=True,
        )
        self._giving: dict[str, list[PolicyDocument]] = {}
        for document in ranked:
            for term in document.figures:
                self._giving.setdefault(term, []).append(document)

    def figure(
        self, term: str, day: date, facts: Facts, without: Collection[str] = ()
    ) -> tuple[Decimal, list[PolicyDocument]]:
        """The figure, and the documents that decide it.

        `without` names kinds of document to overlook, and `edition` for all but first editions.
        """
        deciding: list[PolicyDocument] = []
        for document in self._giving[term]:
            if (
                document.start > day
                or not document.conditions.items() <= facts.items()
                or ("edition" if document.replaces else document.kind) in without
            ):
                continue
            in_force = day <= document.end
            amendment = None if "amendment" in without else self._amendments.get(document.id)
            if amendment and (day <= amendment.end) != in_force:
                in_force = not in_force
                deciding += [document, amendment]
            if in_force:
                return document.figures[term], [*deciding, document]
        raise LookupError(f"no schedule gives {term} on {day} for {facts}")

    def search(self, query: str) -> list[PolicyDocument]:
        """Best first. Each further notice of one form counts less, lest they fill the first pages.

        Scores are rounded, so that ties fall the same way on every machine.
        """
        scores = (round(score, 6) for score in self._index.scores(_without_prefixes(query)))
        scored = [pair for pair in zip(scores, self.documents.values(), strict=True) if pair[0]]
        weights: dict[str, float] = {}
        ranked = []
        for score, document in sorted(scored, key=lambda pair: -pair[0]):
            weight = weights.get(document.form, 1)
            weights[document.form] = weight * _REPEAT_WEIGHT if document.form else 1
            ranked.append((score * weight, document))
        return [document for _, document in sorted(ranked, key=lambda pair: -pair[0])]

    @cached_property
    def _index(self) -> KeywordIndex:
        """The title counts twice."""
        documents = self.documents.values()
        return KeywordIndex(
            [_without_prefixes(f"{d.id} {d.title} {d.title} {d.text}") for d in documents]
        )

    def tools(self) -> list[FunctionTool]:
        def search_documents(
            ctx: ToolContext, query: Annotated[str, Field(max_length=500)], page: PageNumber = 1
        ) -> Record:
            """Search the knowledge base by keywords. Gives ids and titles, best match first."""
            found = [{"id": d.id, "title": d.title} for d in self.search(query)]
            return page_of(found, page, size=RESULTS_PER_PAGE)

        def read_documents(
            ctx: ToolContext, ids: Annotated[list[str], Field(min_length=1, max_length=MOST_READ)]
        ) -> list[Record]:
            """Read documents of the knowledge base in full."""
            if unknown := [one for one in ids if one not in self.documents]:
                raise Refusal(f"there is no document {unknown[0]!r}.")
            found = (self.documents[one] for one in ids)
            return [{"id": d.id, "title": d.title, "text": d.text} for d in found]

        return [reads(search_documents), reads(read_documents)]


def _without_prefixes(text: str) -> str:
    """So that a search for one id does not find every document."""
    return re.sub(r"(?i)\bKB-?(?=\d)", "", text)
