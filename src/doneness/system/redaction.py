"""Keeps passwords and keys out of messages, results and fingerprints."""

import os
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from urllib.parse import quote, unquote

from doneness.system.placeholders import variables_in

HIDDEN = "***"
_SECRET_NAME = re.compile(r"key|token|secret|passw|auth|credential|cookie", re.IGNORECASE)
_PASSWORDS = (
    re.compile(r"(?P<before>://[^\s:/@]*:)(?P<secret>[^\s/]+)(?=@)"),
    re.compile(r"(?P<before>(?:password|token|secret|key)=)(?P<secret>[^\s&'\"]+)", re.IGNORECASE),
)
_SHORTEST = 4
# A password such as "postgres" is also a word, and a tool's reply must reach the agent intact.
_SHORTEST_IN_REPLY = 12


def is_secret(name: str) -> bool:
    return _SECRET_NAME.search(name) is not None


def without_passwords(text: str) -> str:
    for pattern in _PASSWORDS:
        text = pattern.sub(rf"\g<before>{HIDDEN}", text)
    return text


@dataclass(frozen=True, slots=True, repr=False)
class Secrets:
    values: tuple[str, ...] = ()

    @classmethod
    def among(cls, texts: Iterable[str], named: Mapping[str, str] | None = None) -> "Secrets":
        """Passwords in URLs, and values whose own name or whose variable's name suggests one."""
        named = dict(named or {})
        texts = [*texts, *named.values()]
        for text in texts:
            named |= {f"${name}": os.environ.get(name, "") for name in variables_in(text)}
        found: set[str] = set()
        for name, value in named.items():
            if is_secret(name):
                found |= {value, value.removeprefix("Bearer ")}
        for text in [*texts, *named.values()]:
            for pattern in _PASSWORDS:
                found |= {match["secret"] for match in pattern.finditer(text)}
        found |= {unquote(value) for value in found}
        found |= {quote(value, safe="") for value in found}
        return cls(tuple(sorted(found - {""}, key=len, reverse=True)))

    def hide(self, text: str) -> str:
        """Hide secrets in one of our own messages, where hiding too much does no harm."""
        return without_passwords(self._replace(text, _SHORTEST))

    def hide_in_reply(self, text: str) -> str:
        return self._replace(text, _SHORTEST_IN_REPLY)

    def _replace(self, text: str, shortest: int) -> str:
        for value in self.values:
            if len(value) >= shortest:
                text = text.replace(value, HIDDEN)
            text = text.replace(f":{value}@", f":{HIDDEN}@")
            text = text.replace(f"password={value}", f"password={HIDDEN}")
        return text
