"""Ranking documents for a query, by keywords (BM25) and by meaning."""

import re
from collections.abc import Iterator, Sequence

from doneness.suites.thinkingbox.embeddings import Embedder
from doneness.text import KeywordIndex

_PASSAGE_WORDS = 60
_KEYWORD_SHARE = 0.3


def _passages(text: str) -> Iterator[str]:
    """A document is longer than the model reads, so it is cut up, each piece under its title."""
    lines = [" ".join(re.sub(r"[#*`|]+|-{3,}", " ", line).split()) for line in text.splitlines()]
    title, *rest = [line for line in lines if line] or [""]
    yield title
    words = " ".join(rest).split()
    for start in range(0, len(words), _PASSAGE_WORDS * 3 // 4):
        yield f"{title[:100]}: {' '.join(words[start : start + _PASSAGE_WORDS])}"


class Index:
    def __init__(self, texts: Sequence[str], embedder: Embedder | None) -> None:
        # Some of the benchmark's documents spell their line breaks out.
        texts = [text.replace("\\n", "\n") for text in texts]
        self._keywords, self._size = KeywordIndex(texts), len(texts)
        self._embedder = embedder if texts else None
        if self._embedder:
            pieces = [(n, passage) for n, text in enumerate(texts) for passage in _passages(text)]
            self._owners = [owner for owner, _ in pieces]
            self._vectors = self._embedder.matrix([passage for _, passage in pieces])

    def rank(self, query: str) -> list[tuple[int, int, float]]:
        """The servers sort by distance alone, so the distance carries both kinds of evidence."""
        keywords = self._keywords.scores(query)
        best = max(keywords, default=0) or 1
        scores = [score / best for score in keywords]
        if self._embedder:
            pairs = zip(scores, self._similarities(query, self._embedder), strict=True)
            scores = [_KEYWORD_SHARE * word + (1 - _KEYWORD_SHARE) * sense for word, sense in pairs]
        order = sorted(range(len(scores)), key=lambda n: -scores[n])
        return [(n, round(keywords[n] * 1000), round(1 - scores[n], 6)) for n in order]

    def _similarities(self, query: str, embedder: Embedder) -> list[float]:
        """Each document counts by its nearest passage."""
        nearest = [0.0] * self._size
        cosines = (self._vectors * embedder.vector(query)).sum(axis=1).tolist()
        for owner, cosine in zip(self._owners, cosines, strict=True):
            nearest[owner] = max(nearest[owner], cosine)
        return nearest
