"""Request patterns, such as `POST /orders/{id}/cancel` and `GET /v1/charges/*`."""

import posixpath
import re
from dataclasses import dataclass
from functools import cached_property
from typing import Self
from urllib.parse import parse_qsl, unquote

METHODS = ("GET", "HEAD", "OPTIONS", "POST", "PUT", "PATCH", "DELETE")
PARAMETER = re.compile(r"\{([^{}/]+)\}")
_WILDCARDS = {"**": ".*", "*": "[^/]+"}


def segments_of(path: str) -> str:
    """The path as servers route it, so that another spelling cannot evade an operation's rules.

    An escaped slash stays escaped, since it is part of a segment.
    """
    parts = (unquote(part).replace("%", "%25").replace("/", "%2F") for part in path.split("/"))
    return posixpath.normpath("/" + "/".join(filter(None, parts)))


@dataclass(frozen=True)
class Route:
    method: str
    path: str
    query: tuple[tuple[str, str], ...] = ()
    """Parameters that a request must have, among any others."""

    @classmethod
    def parse(cls, text: str) -> Self:
        words = text.split()
        if len(words) != 2 or words[0].upper() not in (*METHODS, "*") or words[1][0] != "/":
            raise ValueError(f"write a method and a path, as in GET /orders/{{id}}, not {text!r}")
        path, _, query = words[1].partition("?")
        if re.search(r"[{}<>]|/:\w", PARAMETER.sub("x", path)) or re.search("[{}*]", query):
            raise ValueError("write a part of the path that varies as {name}, and none in a query")
        return cls(words[0].upper(), path, tuple(parse_qsl(query, keep_blank_values=True)))

    def __str__(self) -> str:
        return f"{self.method} {self.path}"

    @cached_property
    def parameters(self) -> list[str]:
        return PARAMETER.findall(self.path)

    @property
    def exactness(self) -> tuple[int, int, int]:
        """A sort key by which `/orders/search` comes before `/orders/{id}`."""
        return len(self.parameters), -len(PARAMETER.sub("", self.path)), -len(self.query)

    @cached_property
    def _pattern(self) -> re.Pattern[str]:
        parts = re.split(r"(\{[^{}/]+\}|\*\*?)", segments_of(self.path))
        return re.compile(
            "".join(
                _WILDCARDS.get(part, "([^/]+)") if number % 2 else re.escape(part)
                for number, part in enumerate(parts)
            )
        )

    def match(self, method: str, segments: str, query: str) -> dict[str, str] | None:
        """The path's parameters, or None if the request is another. See `segments_of`."""
        if self.method not in (method, "*") or not (found := self._pattern.fullmatch(segments)):
            return None
        if self.query and not set(self.query) <= set(parse_qsl(query, keep_blank_values=True)):
            return None
        return dict(zip(self.parameters, map(unquote, found.groups()), strict=True))
