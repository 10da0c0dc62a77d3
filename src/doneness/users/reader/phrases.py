"""Word lists, and how they are found in text."""

import re
import unicodedata
from functools import cached_property

_TYPOGRAPHY = str.maketrans(
    {"\u2018": "'", "\u2019": "'", "\u2010": "-", "\u2011": "-", "\u2013": " - ", "\u2014": " - "}
    | dict.fromkeys("*`~\\\u00ad\u200b\u200c\u200d\u2060\ufeff")
)
_SHORT_FORMS = {
    "can't": "cannot",
    "can not": "cannot",
    "won't": "will not",
    "let's": "let us",
    "n't": " not",
    "'ll": " will",
    "'d": " would",
    "'m": " am",
    "'re": " are",
    "'ve": " have",
    **{f"{w}'s": f"{w} is" for w in ("it", "that", "there", "here", "what", "who", "everything")},
    "e-mail": "email",
    "go-ahead": "goahead",
    "and/or": "or",
    "okay": "ok",
    "pls": "please",
    "wanna": "want to",
}
_SHORT_FORM = re.compile(rf"(?:{'|'.join(_SHORT_FORMS)})\b")
_TOKEN = re.compile(r"\d+(?:[.,:]\d+)+|\w+(?:[-@.]\w+)*|[,:;()&\u2192]|(?<= )-(?= )")


def tokens(text: str) -> str:
    """Lower-case words and inner punctuation, one space apart, with contractions written out."""
    text = unicodedata.normalize("NFKC", text).translate(_TYPOGRAPHY).casefold()
    text = _SHORT_FORM.sub(lambda found: _SHORT_FORMS[found[0]], text)
    text = re.sub(r"#(?!\w)", " number ", text).replace("a \U0001f44d", "a thumbs up")
    return " ".join(token.strip("_") for token in _TOKEN.findall(text))


class Phrases:
    """A comma-separated list, for text from `tokens`. The longest phrase wins.

    In a phrase, `a/b` is either word, `a?` may be left out, `_` is any word and `a*` any ending.
    """

    def __init__(self, listing: str) -> None:
        self._phrases = sorted(map(str.split, listing.split(",")), key=len, reverse=True)

    @cached_property
    def _pattern(self) -> re.Pattern[str]:
        either = "|".join("".join(map(_word, phrase)) for phrase in self._phrases if phrase)
        return re.compile(f" (?:{either})")

    def within(self, text: str) -> bool:
        return self._pattern.search(f" {text} ") is not None

    def begins(self, text: str) -> bool:
        return self._pattern.match(f" {text} ") is not None

    def ends(self, text: str) -> bool:
        words = text.split()
        return any(self.equals(" ".join(words[-count:])) for count in range(1, 6))

    def equals(self, text: str) -> bool:
        return self._pattern.fullmatch(f" {text} ") is not None

    def after(self, text: str) -> str | None:
        """What follows the phrase that begins the text."""
        found = self._pattern.match(f" {text} ")
        return found and text[found.end() - 1 :]

    def split(self, text: str) -> tuple[str, str | None]:
        """What stands before and after the first phrase found."""
        found = self._pattern.search(f" {text} ")
        return (text[: found.start()].strip(), text[found.end() - 1 :]) if found else (text, None)

    def skip(self, text: str) -> str:
        """The text without any phrases that begin it."""
        while (rest := self.after(text)) is not None:
            text = rest.lstrip(",:- ")
        return text


def _word(word: str) -> str:
    choices = word.removesuffix("?").replace("/", "|").replace("*", r"\w*").replace("_", r"\w\S*")
    choices = choices.replace(r"\S*ed", r"\S*(?<!e)ed")  # "Need" and "proceed" are not past.
    return f"(?:(?:{choices}) ){'?' * word.endswith('?')}"
