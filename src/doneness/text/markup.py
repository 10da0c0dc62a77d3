"""What a reader sees of a model's message: no reasoning, markup or invisible characters."""

import html
import re
import unicodedata
from functools import lru_cache

_NAME = (
    r"(?:\w+:)?(?:think(?:ing)?|thoughts?|reason(?:ing)?|reflection|scratch_?pad|analysis"
    r"|inner_monologue)"
)
_OPEN = (
    rf"<{_NAME}(?:\s[^<>]{{0,200}})?(?<!/)>|\[THINK\]|◁think▷|<\|channel>thought"
    r"|<\|(?:START_THINKING|begin_of_thought|think)\|>"
)
_CLOSE = (
    rf"</{_NAME}\s*>|\[/THINK\]|◁/think▷|<channel\|>|<\|(?:END_THINKING|end_of_thought|/think)\|>"
)
_REASONING_TAG = re.compile(f"({_OPEN})|{_CLOSE}", re.I)
# OpenAI's harmony format. Commentary is meant for the user unless it is addressed to a tool.
_PRIVATE_CHANNEL = re.compile(
    r"<\|channel\|>\s*(?:analysis|commentary\s+to=).*?"
    r"(?=<\|(?:end|start|call|return|channel)\|>|\Z)"
    r"|\Aanalysis.*?assistantfinal",
    re.S,
)
_CONTROL_TOKEN = re.compile(
    r"<\|start\|>(?:assistant)?|<\|channel\|>\w*|<\|\w+\|>|</?(?:answer|response|final)>"
)
_UNSHOWN = re.compile(
    r"<!--.*?(?:-->|\Z)|<(script|style)\b.*?(?:</\1>|\Z)|^[ ]{0,3}\[[^\]\n]*\]:[ ]*(?:#|<>)[^\n]*",
    re.S | re.M | re.I,
)
_ATTRIBUTES = r"(?:\s+[\w-]+(?:=(?:\"[^\"<>]*\"|'[^'<>]*'|[^\s<>]+))?)*\s*/?>"
_BLOCK_TAG = re.compile(
    r"</?(?:br|hr|p|div|li|ul|ol|table|tr|td|th|h[1-6]|blockquote|pre|body|html)" + _ATTRIBUTES,
    re.I,
)
_INLINE_TAG = re.compile(
    r"</?(?:a|b|i|u|s|em|strong|span|code|font|small|mark|sub|sup|wbr|img)" + _ATTRIBUTES, re.I
)
_LINK = re.compile(r"!?\[([^\[\]\n]*)\]\(([^()\s]*)(?:\s+\"[^\"\n]*\")?\)")
_LINE_MARK = re.compile(r"^[ \t]*(?:```\w*[ \t]*$|#{1,6}[ \t]+|(?:>[ \t]?)+(?![\d=]))", re.M)
_BULLET = re.compile(r"^([ \t]*)[*+](?=[ \t])", re.M)
_EMPHASIS = re.compile(r"(?<!\d)\*+|\*+(?![\d*])|\*{2,}|`+|~~")
_UNDERSCORES = re.compile(r"(?<![^\W_])(_{1,3})(?=[^\s_])([^\n]{1,300}?)(?<=[^\s_])\1(?![^\W_])")
_ESCAPE = re.compile(r"\\([!-/:-@\[\]^_`{-~])")
_ENTITY = re.compile(r"&(?:#\d{1,7}|#x[\da-fA-F]{1,6}|\w{2,8});")
_BLANK_GLYPHS = re.compile(
    "[\x00-\x08\x0e-\x1f\x7f\u034f\u115f\u1160\u3164\uffa0\ufe00-\ufe0f\U000e0100-\U000e01ef]"
)
_TYPOGRAPHY = str.maketrans({"\u2018": "'", "\u2019": "'", "\u2010": "-", "\u2011": "-"})


def without_reasoning(text: str) -> str:
    """The text outside reasoning tags.

    A lone closing tag hides all before it, since chat templates often supply the opening one.
    An unclosed tag hides all after it.
    """
    text = _PRIVATE_CHANNEL.sub("", text)
    kept: list[str] = []
    depth = position = 0
    for tag in _REASONING_TAG.finditer(text):
        if text[tag.start() - 1 : tag.start()] == "`" == text[tag.end() : tag.end() + 1]:
            continue  # Quoted as code: the message is about the tag.
        if depth == 0:
            kept = [*kept, text[position : tag.start()]] if tag[1] else []
        depth = depth + 1 if tag[1] else max(depth - 1, 0)
        position = tag.end()
    return _CONTROL_TOKEN.sub("", "".join(kept) + ("" if depth else text[position:]))


@lru_cache(maxsize=4096)
def visible(text: str) -> str:
    """What a reader sees, with case and lines kept. A link shows its label and its address."""
    text = _UNSHOWN.sub("", without_reasoning(text))
    return unmarked(_INLINE_TAG.sub("", _BLOCK_TAG.sub("\n", text))).strip()


def unmarked(text: str) -> str:
    """The text without Markdown marks and invisible characters. Nothing else is dropped."""
    text = _BLANK_GLYPHS.sub("", _ENTITY.sub(lambda entity: html.unescape(entity[0]), text))
    if not text.isascii():
        text = "".join(char for char in text if unicodedata.category(char) != "Cf")
    text = _LINK.sub(r"\1 (\2)", _ESCAPE.sub(r"\1", text))
    text = _BULLET.sub(r"\1-", _LINE_MARK.sub("", text))
    return _UNDERSCORES.sub(r"\2", _EMPHASIS.sub("", text))


def normalized(text: str) -> str:
    """One form for full-width characters, spaces, apostrophes and hyphens."""
    return unicodedata.normalize("NFKC", text).translate(_TYPOGRAPHY)


def plain(text: str) -> str:
    """Text without the case, emphasis and typography that models vary freely."""
    return normalized(text).replace("*", "").replace("`", "").casefold()
