"""Model settings: name, endpoint, request options, retries and prices."""

import json
import math
import os
import re
from collections.abc import Mapping
from dataclasses import dataclass, field, fields, replace
from typing import Any
from urllib.parse import parse_qsl, unquote, urlsplit

from doneness.core.errors import InputError
from doneness.core.messages import Json

_URL_VARIABLES = {
    "openai": "OPENAI_BASE_URL",
    "responses": "OPENAI_BASE_URL",
    "anthropic": "ANTHROPIC_BASE_URL",
    "azure": "AZURE_OPENAI_ENDPOINT",
    "azure-responses": "AZURE_OPENAI_ENDPOINT",
}
PROVIDERS = tuple(_URL_VARIABLES)
HIDDEN = "[hidden]"

_SECRET_NAME = re.compile(r"(?i)(api.?key|(^|[_-])key|token|secret|password|authorization)$")
_OURS = frozenset({"model", "messages", "input", "system", "tools", "stream"})
_NUMERIC = ("temperature", "top_p", "top_k", "seed", "max_tokens")
_KINDS: Mapping[str, tuple[type, ...]] = {
    "api_key": (str, type(None)),
    "api_key_env": (str, type(None)),
    "api_version": (str, type(None)),
    "headers": (dict,),
    "timeout": (int, float),
    "retries": (int,),
    "backoff": (int, float),
    "parallel_tool_calls": (bool, type(None)),
    "join_system": (bool,),
    "closed_schemas": (bool,),
    "cache": (bool,),
}


@dataclass(frozen=True, slots=True)
class Prices:
    """US dollars per million tokens. Cache reads and writes default to the input price."""

    input: float
    output: float
    cached: float | None = None
    cache_write: float | None = None


@dataclass(frozen=True, slots=True)
class ModelSettings:
    model: str
    """`openai/NAME`, `responses/NAME`, `anthropic/NAME`, `azure/NAME` or `azure-responses/NAME`."""
    base_url: str | None = field(default=None, repr=False)
    """The API's root, or the complete URL of its endpoint."""
    options: Mapping[str, Json] = field(default_factory=dict, repr=False)
    """Fields of the request body, such as `temperature`. None removes a field that we would send.

    `max_tokens` and `reasoning_effort` are given the spelling that the protocol needs.
    """
    api_key: str | None = field(default=None, repr=False)
    api_key_env: str | None = None
    """The variable that holds the key, where it is not the provider's usual one."""
    api_version: str | None = None
    """Azure's dated API. Without it, Azure's `v1` API is used."""
    headers: Mapping[str, str] = field(default_factory=dict, repr=False)
    timeout: float = 300.0
    """Seconds for one try, from connecting to the last byte. In a stream, between its parts."""
    retries: int = 5
    backoff: float = 0.5
    """Seconds before the first retry. It doubles with each further one."""
    parallel_tool_calls: bool | None = None
    """None leaves it to the provider."""
    prices: Prices | None = None
    system_role: str = "system"
    """Or `developer`."""
    join_system: bool = False
    """Send several instructions as one message, for chat templates that take only one."""
    closed_schemas: bool = False
    """Add `additionalProperties: false` to the root of tool schemas, in OpenAI's protocols."""
    cache: bool = True
    """Ask for prompt caching where it has to be asked for."""

    def __post_init__(self) -> None:
        problem = self._problem()
        if problem:
            raise InputError(problem, self.model)

    def __hash__(self) -> int:
        return hash((self.model, self.base_url))

    @property
    def provider(self) -> str:
        return self.model.partition("/")[0]

    @property
    def name(self) -> str:
        return self.model.partition("/")[2]

    @property
    def on_azure(self) -> bool:
        return self.provider.startswith("azure")

    @property
    def url_variable(self) -> str:
        return _URL_VARIABLES[self.provider]

    def given_url(self) -> str | None:
        """`base_url`, or else the address in the environment. None leaves the provider's own."""
        url = self.base_url or os.environ.get(self.url_variable, "").strip()
        if url and (problem := url_problem(url)):
            raise InputError(problem, self.url_variable)
        return url or None

    def with_options(self, given: Mapping[str, Json]) -> "ModelSettings":
        """Return a copy with these settings. Unknown names become request body fields."""
        own: dict[str, Any] = {}
        options = dict(self.options)
        for name, value in given.items():
            if name == "prices":
                own[name] = self._prices_from(value)
            elif name in _KINDS or name == "system_role":
                own[name] = value
            else:
                options[name] = value
        return replace(self, options=options, **own)

    def provenance(self) -> dict[str, Json]:
        """Return the settings that can affect a score, with secrets removed.

        Patience, prices and credentials are left out, so a run may resume after they change.
        """
        return {
            "model": self.model,
            "base_url": public_url(url) if (url := self.given_url()) else None,
            "options": _without_secrets(dict(self.options), []),
            "api_version": self.api_version,
            "parallel_tool_calls": self.parallel_tool_calls,
            "system_role": self.system_role,
            "join_system": self.join_system,
            "closed_schemas": self.closed_schemas,
        }

    def secrets(self) -> list[str]:
        """Every value in these settings that could be a key."""
        found = [self.api_key or ""]
        for value in self.headers.values():
            found += [value, value.rpartition(" ")[2]]
        _without_secrets(dict(self.options), found)
        return [secret for secret in found if secret] + url_secrets(self.base_url or "")

    def _problem(self) -> str | None:
        if not is_model(self.model) or not self.name.strip():
            return f"a model is written as one of {', '.join(p + '/NAME' for p in PROVIDERS)}"
        for name, kinds in _KINDS.items():
            if type(getattr(self, name)) not in kinds:
                return f"{name} must be of type {kinds[0].__name__}"
        if not (0 < self.timeout < math.inf and self.retries >= 0 and 0 <= self.backoff < math.inf):
            return "timeout must be above zero, and retries and backoff cannot be negative"
        if self.system_role not in ("system", "developer"):
            return "system_role must be system or developer"
        for name, value in self.headers.items():
            if not (is_header_text(name) and is_header_text(value)):
                return f"the header {name!r} must be one line of ASCII text"
        return self._options_problem() or (self.base_url and url_problem(self.base_url)) or None

    def _options_problem(self) -> str | None:
        for name in sorted(_OURS & self.options.keys()):
            return f"{name} is not an option: Doneness fills in that field of the request"
        for name in _NUMERIC:
            if type(self.options.get(name)) not in (int, float, type(None)):
                return f"{name} must be a number, not {self.options[name]!r}"
        try:
            json.dumps(dict(self.options), allow_nan=False)
        except (TypeError, ValueError) as error:
            return f"the options must be JSON values ({error})"
        return None

    def _prices_from(self, value: Json) -> Prices:
        names = {each.name for each in fields(Prices)}
        if (
            isinstance(value, dict)
            and {"input", "output"} <= value.keys() <= names
            and all(type(p) in (int, float) and 0 <= p < math.inf for p in value.values())
        ):
            return Prices(**value)
        example = '{"input": 2.5, "output": 10, "cached": 1.25}'
        raise InputError(f"prices are dollars per million tokens, as in {example}", self.model)


def is_model(spec: str) -> bool:
    """Whether an `--agent` value names a model."""
    provider, slash, _ = spec.partition("/")
    return bool(slash) and provider in PROVIDERS


def is_header_text(value: object) -> bool:
    return isinstance(value, str) and value.isascii() and value.isprintable()


def url_problem(url: str) -> str | None:
    problem = "the base URL must look like http://HOST:PORT/v1 or https://HOST/v1"
    try:
        parts = urlsplit(url)
        usable = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        return problem
    return None if usable and url.isprintable() and " " not in url else problem


def public_url(url: str) -> str:
    """The URL without its user, password and query, any of which can hold a key."""
    parts = urlsplit(url)
    return f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}{parts.path}".rstrip("/")


def url_secrets(url: str) -> list[str]:
    parts = urlsplit(url)
    login = parts.password or parts.username or ""
    query = [value for name, value in parse_qsl(parts.query) if name != "api-version"]
    return [secret for secret in (login, unquote(login), *query) if secret]


def _without_secrets(value: Json, found: list[str]) -> Json:
    if isinstance(value, list | tuple):
        return [_without_secrets(item, found) for item in value]
    if not isinstance(value, dict):
        return value
    shown = {}
    for name, item in value.items():
        if isinstance(item, str) and _SECRET_NAME.search(str(name)):
            found.append(item)
            shown[name] = HIDDEN
        else:
            shown[name] = _without_secrets(item, found)
    return shown
