"""Finds the credentials in HTTP traffic and in a function's arguments, and hides them."""

import base64
import contextlib
import copy
import hashlib
import re
from collections.abc import Collection, Iterable, Mapping
from functools import lru_cache
from typing import Self
from urllib.parse import quote, quote_plus, unquote

from doneness.core.messages import Json
from doneness.system.redaction import HIDDEN

# Narrower than `is_secret`: hiding `author` or `issue_key` would change what rules and checks see.
_CREDENTIAL = re.compile(
    r"(token|password|passwd|passphrase|passcode|secret|credentials?|authorization|cookie"
    r"|(api|access|secret|private|auth|session|subscription|app|user)_?key"
    r"|(^|_)(pwd|pw|jwt|otp|auth|csrf|xsrf|cvc|cvv|bearer)|^pass|client_assertion|code_verifier)"
    r"(_?(confirm|confirmation|repeat|\d))?$"
)
_CURSOR = re.compile(r"(page|next|continuation|pagination|sync|idempotency)_?token$")
_SESSION = re.compile(r"sess(ion)?(_?id)?$|(^|_)sid$")
_SHORTEST = 8
_IN_URLS = frozenset({"sig", "signature", "x_amz_signature"})
_KEY = re.compile(r"[\w-]{12,}")
"""What an API key in the parameter `key` looks like, unlike the name of a file or a record."""
_JWT = re.compile(r"eyJ[\w-]{8,}\.eyJ[\w-]+\.[\w-]*")
_OPAQUE = re.compile(r"[\w.%+/=:|~-]{20,}")
_READABLE = re.compile(r"^/|://|[@ ]")
"""A cookie that holds a path, an address or words is data, which calls and records repeat."""
_IN_TEXT = (
    re.compile(r"<(?:\w+:)?(?P<name>[\w-]{1,40})(?: [^<>]{0,200})?>(?P<value>[^<]+)<"),
    re.compile(r"""name=["'](?P<name>[^"']{1,40})["'][^<>]{0,200}?(?:value|content)=["']"""
               r"""(?P<value>[^"']+)"""),
    re.compile(r"""["'](?P<name>[\w-]{1,40})["']: ?["'](?P<value>[^"']+)"""),
)  # fmt: skip
_IN_QUERY = re.compile(r"(?:^|[?&;#])(?P<name>[\w-]{1,40})=(?P<value>[^\s&#\"'<>]+)")
_IN_GRAPHQL = re.compile(r'[({,]\s*(?P<name>\w{1,40}):\s*"(?P<value>[^"]+)')


@lru_cache(maxsize=4096)
def _snake_case(name: str) -> str:
    return "_".join(re.findall(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+", name)).lower()


@lru_cache(maxsize=4096)
def _suggests_credential(name: str) -> bool:
    return bool(_CREDENTIAL.search(name)) and not _CURSOR.search(name)


class Credentials:
    """One attempt's. A credential is known by its field's name, and from then on by its value."""

    def __init__(self, secret: Collection[str] = (), public: Collection[str] = ()) -> None:
        """`secret` and `public` are field names that override the usual ones."""
        self._secret, self._public = set(map(_snake_case, secret)), set(map(_snake_case, public))
        self.values: dict[str, None] = {}
        """In the order in which they were first seen."""
        self.settings: set[str] = set()
        """The values of the applications' variables, however short."""
        self._constant: Collection[str] | None = None

    def with_digests(self) -> Self:
        """A view that follows `***` with a short digest, so that unlike values stay unlike.

        Those that are known by now come from settings, differ between machines, and get none.
        """
        view = copy.copy(self)
        view._constant = {*self.values, *self.settings}
        return view

    def mask(self, value: Json) -> str:
        if self._constant is None or (isinstance(value, str) and value in self._constant):
            return HIDDEN
        if isinstance(value, str) and value.startswith(HIDDEN):
            return value
        return HIDDEN + hashlib.sha256(ascii(value).encode()).hexdigest()[:5]

    def is_named(self, name: str, value: Json = "", *, in_url: bool = False) -> bool:
        name = _snake_case(name)
        if name in self._public or value is None or isinstance(value, bool):
            return False
        if name in self._secret or _suggests_credential(name) or (in_url and name in _IN_URLS):
            return True
        if in_url and name == "key":
            return bool(_KEY.fullmatch(value if isinstance(value, str) else ""))
        # A short `session_id` is more likely a record's than a login's.
        return isinstance(value, str) and len(value) >= 16 and bool(_SESSION.search(name))

    def learn(self, value: Json) -> None:
        """Hide this value wherever it appears, unless it could as well be a word or a number."""
        if not isinstance(value, str):
            return
        is_plain = value.isalpha() or value.isdigit()
        if len(value) >= (12 if is_plain else _SHORTEST) and value not in self.values:
            spellings = (value, unquote(value), quote(value, safe=""), quote_plus(value))
            self.values |= dict.fromkeys(text for text in spellings if len(text) >= _SHORTEST)

    def learn_headers(self, headers: Iterable[tuple[str, str]]) -> None:
        for name, value in headers:
            if name.lower() in ("cookie", "set-cookie"):
                for cookie in value.split(";")[: None if name.lower() == "cookie" else 1]:
                    key, _, content = (part.strip(' "') for part in cookie.partition("="))
                    is_opaque = _OPAQUE.fullmatch(content) and not _READABLE.search(
                        unquote(content)
                    )
                    if is_opaque or self.is_named(key, content):
                        self.learn(content)
            elif self.is_named(name, value):
                scheme, _, content = value.rpartition(" ")
                self.learn(content)
                if scheme.lower() == "basic":
                    with contextlib.suppress(ValueError):
                        user, _, password = base64.b64decode(content).decode().partition(":")
                        self.learn(password or user)

    def hide(self, value: Json) -> Json:
        """A copy with `***` for each credential."""
        return self._by_value(self._by_name(value))

    def hide_in_arguments(self, arguments: Json) -> Json:
        """As `hide`, but a public field keeps its value, since a rule may compare it."""
        return self._by_value(self._by_name(arguments), self._public)

    def hide_known(self, text: str) -> str:
        if len(text) >= _SHORTEST and (found := [v for v in self.values if v in text]):
            for value in sorted(found, key=len, reverse=True):
                text = text.replace(value, self.mask(value))
        return text

    def hide_in_markup(self, text: str) -> str:
        """Also those that are named in HTML, XML or a log."""
        for pattern in _IN_TEXT:
            text = pattern.sub(self._in_match, text)
        return str(self.hide(text))

    def _in_match(self, match: re.Match[str]) -> str:
        if not self.is_named(match["name"], match["value"], in_url=match.re is _IN_QUERY):
            return match[0]
        self.learn(match["value"])
        start, end = (place - match.start() for place in match.span("value"))
        return match[0][:start] + self.mask(match["value"]) + match[0][end:]

    def _by_name(self, value: Json, name: str = "") -> Json:
        if name and self.is_named(name, value):
            for item in value if isinstance(value, list) else [value]:
                self.learn(item)
                self._by_name(item)  # For what it learns from the fields inside.
            return self.mask(value)
        if isinstance(value, str):
            return self._in_string(value)
        if isinstance(value, list):
            return [self._by_name(item) for item in value]
        if isinstance(value, Mapping):
            return {key: self._by_name(item, str(key)) for key, item in value.items()}
        return value

    def _in_string(self, text: str) -> str:
        for token in _JWT.findall(text) if "eyJ" in text else ():
            self.learn(token)
        if '"' in text:
            text = _IN_GRAPHQL.sub(self._in_match, text)
        return _IN_QUERY.sub(self._in_match, text) if "=" in text else text

    def _by_value(self, value: Json, kept: Collection[str] = ()) -> Json:
        if isinstance(value, str):
            return self.hide_known(value)
        if not self.values or value is None or isinstance(value, int):
            return value
        if isinstance(value, Mapping):
            return {
                self._by_value(key): item
                if kept and isinstance(item, str) and _snake_case(str(key)) in kept
                else self._by_value(item, kept)
                for key, item in value.items()
            }
        if isinstance(value, list):
            return [self._by_value(item, kept) for item in value]
        return value
