"""Draws a knowledge base from rules. A document's text is made from the fields that decide."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date, timedelta
from decimal import Decimal
from itertools import product
from typing import Literal, TypeAlias

from doneness.domains.kit.dice import Dice
from doneness.domains.kit.hard.rules import Notices, PolicyRules

Kind: TypeAlias = Literal["supplement", "bulletin", "scheme", "schedule", "amendment", "article"]

PUBLISHED_BY = date(2026, 10, 31)
"""Every task takes place after this day."""
_BULLETINS_PER_TOPIC = 11


@dataclass(frozen=True, slots=True)
class PolicyDocument:
    id: str
    kind: Kind
    title: str
    text: str
    topic: str = ""
    conditions: Mapping[str, str] = field(default_factory=dict)
    """By dimension, the name that a case must have."""
    figures: Mapping[str, Decimal] = field(default_factory=dict)
    """By term."""
    start: date = date.min
    end: date = date.max
    """The last day. For an amendment, the new last day of its bulletin."""
    replaces: str = ""
    """The id of the previous edition, or of the amended bulletin."""
    form: str = ""
    """Of a notice: what it shares with the same notice about other names."""


class Author:
    def __init__(self, rules: PolicyRules, dice: Dice) -> None:
        self._rules, self._dice = rules, dice
        self._ids = iter(f"KB-{n}" for n in dice.sample(range(3000, 10000), 2000))
        self.article_ids = {key: next(self._ids) for key in rules.articles}

    def documents(self) -> Iterator[PolicyDocument]:
        groups = {
            key: " ".join(f"{name}: {', '.join(all_of)}." for name, all_of in one.groups.items())
            for key, one in self._rules.dimensions.items()
        }
        for key, article in self._rules.articles.items():
            text = " ".join(article.text.format(groups=groups, **self.article_ids).split())
            yield PolicyDocument(self.article_ids[key], "article", article.title, text)
        for topic in self._rules.topics:
            yield from self._schedules(topic)
            yield from self._bulletins(topic)
            yield from self._standing_exceptions(topic, "supplement", "region", "Supplement")
            yield from self._standing_exceptions(topic, "scheme", "scheme", "Scheme terms")
        for notices in self._rules.notices.values():
            yield from self._notices(notices)

    def _notices(self, notices: Notices) -> Iterator[PolicyDocument]:
        dice = self._dice
        for name, (title, text) in product(notices.names, notices.forms.items()):
            if dice.chance(0.8):
                day, days = self._day(date(2026, 1, 1), 280), dice.between(5, 60)
                text = text.format(name=name, day=day, days=days, sum=dice.between(4, 40))
                named = title.format(name=name)
                yield PolicyDocument(next(self._ids), "article", named, text, form=title)

    def _schedules(self, key: str) -> Iterator[PolicyDocument]:
        topic = self._rules.topics[key]
        uses = next(name for name, one in self._rules.articles.items() if key in one.topics)
        for name in self._rules.dimensions[topic.per].options if topic.per else ("",):
            second = self._day(date(2026, 2, 1), 180)
            starts = self._day(date(2025, 1, 1), 150), second, self._day(second, 240, least=45)
            previous = ""
            for edition, start in enumerate(starts, 1):
                title = ", ".join(filter(None, (name, topic.title, f"edition {edition}")))
                more = f"See {self.article_ids[uses]} for how the figures are used."
                document = self._document(
                    "schedule",
                    f"Schedule: {title}",
                    key,
                    {topic.per: name} if name else {},
                    list(topic.terms),
                    start=start,
                    replaces=previous,
                    more=f"It replaces {previous} from its first day. {more}" if previous else more,
                )
                previous = document.id
                yield document

    def _bulletins(self, key: str) -> Iterator[PolicyDocument]:
        dice, topic = self._dice, self._rules.topics[key]
        dimensions = (*self._rules.narrowed_by, *topic.narrowed_by)
        # No two start on one day, so that the later one is always known.
        for offset in dice.sample(range(270), _BULLETINS_PER_TOPIC):
            start = date(2026, 1, 10) + timedelta(offset)
            end = self._day(start, 220, least=40) if dice.chance(0.85) else date.max
            named = dice.sample(dimensions, dice.pick((1, 1, 1, 2)))
            conditions = {d: dice.pick(self._rules.dimensions[d].options) for d in named}
            title = f"Bulletin: {topic.title}, from {start}"
            terms = self._some_terms(key)
            bulletin = self._document(
                "bulletin", title, key, conditions, terms, start=start, end=end
            )
            yield bulletin
            if dice.chance(0.45):
                yield self._amendment(bulletin)

    def _amendment(self, bulletin: PolicyDocument) -> PolicyDocument:
        if bulletin.end <= PUBLISHED_BY:
            change, end = "is extended", self._day(bulletin.end, 200, least=60)
        else:
            days = (PUBLISHED_BY - bulletin.start).days - 1
            change, end = "ends early", self._day(bulletin.start, min(days, 90), least=14)
        issued = min(end, bulletin.end) - timedelta(self._dice.between(2, 10))
        text = (
            f"Issued on {issued}. Bulletin {bulletin.id} {change}: its last day is now {end}. "
            "Its figures, and the cases to which it applies, stay as they were."
        )
        title = f"Amendment to {bulletin.id}"
        return PolicyDocument(
            next(self._ids), "amendment", title, text, end=end, replaces=bulletin.id
        )

    def _standing_exceptions(
        self, key: str, kind: Kind, dimension: str, heading: str
    ) -> Iterator[PolicyDocument]:
        for name in self._rules.dimensions[dimension].options:
            if self._dice.chance(0.5):
                title = f"{heading}: {name}, {self._rules.topics[key].title}"
                start, terms = self._day(date(2025, 9, 1), 300), self._some_terms(key)
                yield self._document(kind, title, key, {dimension: name}, terms, start=start)

    def _document(
        self,
        kind: Kind,
        title: str,
        key: str,
        conditions: Mapping[str, str],
        terms: Sequence[str],
        *,
        start: date,
        end: date = date.max,
        replaces: str = "",
        more: str = "",
    ) -> PolicyDocument:
        defined = self._rules.topics[key].terms
        figures = {term: self._figure(*defined[term].range) for term in terms}
        clauses = " and ".join(self._clause(*condition) for condition in conditions.items())
        sentences = (
            f"In force from {start}" + ("." if end == date.max else f" to {end}, both included."),
            f"It applies where {clauses}." if clauses else "It applies to every customer.",
            *(defined[term].says.format(figure) for term, figure in figures.items()),
            self._rules.topics[key].about,
            more,
        )
        text = " ".join(sentences).strip()
        fields = key, conditions, figures, start, end, replaces
        return PolicyDocument(next(self._ids), kind, title, text, *fields)

    def _clause(self, key: str, name: str) -> str:
        dimension = self._rules.dimensions[key]
        see = f" (see {self.article_ids[dimension.see]})" if dimension.see else ""
        return dimension.clause.format(name) + see

    def _some_terms(self, key: str) -> list[str]:
        terms = list(self._rules.topics[key].terms)
        return self._dice.sample(terms, self._dice.between(1, (len(terms) + 1) // 2))

    def _figure(self, low: Decimal, high: Decimal, step: Decimal) -> Decimal:
        return low + step * self._dice.between(0, int((high - low) / step))

    def _day(self, after: date, most: int, *, least: int = 0) -> date:
        return after + timedelta(self._dice.between(least, most))
