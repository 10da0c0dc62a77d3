"""Scoring documents for a query by keywords, with BM25."""

import math
import re
from collections import Counter
from collections.abc import Sequence

_K1, _B = 1.2, 0.75
_ENDING = re.compile(r"(?<=\w{3})(ations?|ments?|ings?|ies|ied|ed|es|e|y|(?<!s)s)$")


def _terms(text: str) -> list[str]:
    return [_ENDING.sub("", word) for word in re.findall(r"[^\W_]+", text.lower())]


class KeywordIndex:
    def __init__(self, texts: Sequence[str]) -> None:
        self._counts = [Counter(_terms(text)) for text in texts]
        self._spread = Counter(term for counts in self._counts for term in counts)
        lengths = [counts.total() for counts in self._counts]
        usual = sum(lengths) / max(len(lengths), 1) or 1
        self._damping = [_K1 * (1 - _B + _B * length / usual) for length in lengths]

    def scores(self, query: str) -> list[float]:
        """One for each text, in their order. It is zero where no word of the query occurs."""
        rarity = {
            term: math.log(1 + (len(self._counts) - found + 0.5) / (found + 0.5))
            for term in _terms(query)
            if (found := self._spread[term])
        }
        return [
            sum(w * counts[t] * (_K1 + 1) / (counts[t] + damping) for t, w in rarity.items())
            for counts, damping in zip(self._counts, self._damping, strict=True)
        ]
