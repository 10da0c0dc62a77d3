"""Resolve a model's endpoint URL and credentials."""

import base64
import ipaddress
import json
import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from urllib.parse import parse_qsl, quote, unquote, urlsplit

from doneness.core.errors import InputError
from doneness.core.messages import Json
from doneness.models.settings import (
    HIDDEN,
    ModelSettings,
    is_header_text,
    public_url,
    url_problem,
    url_secrets,
)
from doneness.system import is_secret


@dataclass(frozen=True, slots=True)
class _Provider:
    path: str
    key_variable: str
    url: str | None


_OPENAI = ("OPENAI_API_KEY", "https://api.openai.com/v1")
_PROVIDERS = {
    "openai": _Provider("/chat/completions", *_OPENAI),
    "responses": _Provider("/responses", *_OPENAI),
    "azure": _Provider("/chat/completions", "AZURE_OPENAI_API_KEY", None),
    "azure-responses": _Provider("/responses", "AZURE_OPENAI_API_KEY", None),
    "anthropic": _Provider("/messages", "ANTHROPIC_API_KEY", "https://api.anthropic.com"),
}
_VENDORS = {
    "api.openai.com": "openai",
    "api.anthropic.com": "anthropic",
    "openrouter.ai": "openrouter",
    "openai.azure.com": "azure",
    "openai.azure.us": "azure",
    "cognitiveservices.azure.com": "azure",
    "services.ai.azure.com": "azure",
    "api.cognitive.microsoft.com": "azure",
}
_VENDOR_KEYS = {
    "openai": "OPENAI_API_KEY",
    "anthropic": "ANTHROPIC_API_KEY",
    "openrouter": "OPENROUTER_API_KEY",
    "azure": "AZURE_OPENAI_API_KEY",
}
_KEY_HEADERS = frozenset({"authorization", "x-api-key", "api-key"})
_SHORTEST_SECRET = 6
_ACCOUNT_HEADERS = {"OPENAI_ORG_ID": "openai-organization", "OPENAI_PROJECT_ID": "openai-project"}
_ANTHROPIC_VERSION = "2026-10-21"
_ANTHROPIC_VERSION_WITH_SAMPLING = "2023-06-01"
"""Later versions refuse `temperature`, `top_p` and `top_k` for every model."""


@dataclass(frozen=True, slots=True)
class Address:
    url: str
    """The complete endpoint. It holds no credential, so messages may show it."""
    responses_url: str
    """The same server's Responses API."""
    vendor: str | None
    """Who runs the host, where we know it."""
    local: bool
    key_variable: str | None
    key_hint: str
    """What to tell someone whose key was turned down."""
    query: Mapping[str, str] = field(repr=False)
    headers: Mapping[str, str] = field(repr=False)
    secrets: tuple[str, ...] = field(repr=False)
    keys: tuple[str, ...] = field(repr=False)
    """The secrets that are credentials, and that no ordinary reply could hold by chance."""

    def scrub(self, text: str) -> str:
        """Redact secrets, since servers quote keys in errors and errors are stored."""
        for secret in self.secrets:
            text = text.replace(secret, HIDDEN)
        return text

    def scrub_reply(self, value: Json) -> Json:
        """Redact keys in a JSON value from the server, and leave all else as it is."""
        if not self.keys:
            return value
        text = scrubbed = json.dumps(value)
        for key in self.keys:
            scrubbed = scrubbed.replace(json.dumps(key)[1:-1], HIDDEN)
        return value if scrubbed == text else json.loads(scrubbed)


def address_of(settings: ModelSettings) -> Address:
    provider = _PROVIDERS[settings.provider]
    base = settings.given_url() or provider.url
    if base is None:
        raise InputError(f"no address: set {settings.url_variable} or --base-url", settings.model)
    parts = urlsplit(base)
    host = parts.hostname or ""
    vendor = next((v for domain, v in _VENDORS.items() if f".{host}".endswith(f".{domain}")), None)

    headers = {name.lower(): value.strip() for name, value in settings.headers.items()}
    if parts.username:
        login = f"{unquote(parts.username)}:{unquote(parts.password or '')}"
        headers.setdefault("authorization", f"Basic {base64.b64encode(login.encode()).decode()}")
    has_own_key = bool(_KEY_HEADERS & headers.keys())

    variable = settings.api_key_env
    if not (variable or has_own_key or settings.api_key):
        variable = _key_variable(settings, host, vendor)
    key = (settings.api_key or os.environ.get(variable or "", "")).strip()
    if not key and variable and (vendor or settings.api_key_env):
        # A key typed where the name of its variable belongs must not be echoed.
        shown = variable if variable.isupper() else "the variable that api_key_env names"
        raise InputError(f"no API key: set {shown}", settings.model)
    if not is_header_text(key):
        raise InputError("the API key holds a line break or a non-ASCII character", settings.model)
    if key:
        headers = _key_header(settings, vendor, key) | headers
    headers = _sdk_headers(settings, vendor) | headers

    query = dict(parse_qsl(parts.query))
    root = public_url(base)
    azure = settings.on_azure or (vendor == "azure" and settings.provider == "responses")
    if version := _api_version(settings, root, query):
        query.setdefault("api-version", version)
    deployment = settings.name if version else None

    ordinary = {v for name, v in (*headers.items(), *query.items()) if not is_secret(name)}
    ordinary |= {value.rpartition(" ")[2] for value in ordinary}
    secrets = {*settings.secrets(), *url_secrets(base)}
    sent = {key, *(v.rpartition(" ")[2] for name, v in headers.items() if is_secret(name))}
    return Address(
        url=_endpoint(root, provider.path, azure=azure, deployment=deployment),
        responses_url=_endpoint(
            root.removesuffix(provider.path),
            "/responses",
            azure=azure or vendor == "azure",
            deployment=deployment,
        ),
        vendor=vendor,
        local=_is_loopback(host),
        key_variable=variable,
        key_hint=_key_hint(variable, sent=bool(key) or has_own_key),
        query=query,
        headers=headers,
        secrets=_longest_first(s for s in secrets | sent if len(s) >= _SHORTEST_SECRET),
        keys=_longest_first(filter(_looks_like_a_key, (secrets - ordinary) | sent)),
    )


def variables_of(settings: ModelSettings) -> list[str]:
    """Name the environment variables that another machine needs for the same address."""
    names = [address_of(settings).key_variable, settings.url_variable, _headers_variable(settings)]
    if address_of(settings).vendor == "openai":
        names += _ACCOUNT_HEADERS
    if settings.on_azure:
        names.append("OPENAI_API_VERSION")
    return [name for name in names if name and name in os.environ]


def _key_variable(settings: ModelSettings, host: str, vendor: str | None) -> str | None:
    """A provider's key goes to its own hosts, this machine, or the host set beside that key."""
    configured = os.environ.get(settings.url_variable, "").strip()
    paired = not url_problem(configured) and urlsplit(configured).hostname == host
    if vendor and (os.environ.get(_VENDOR_KEYS[vendor]) or not paired):
        return _VENDOR_KEYS[vendor]
    return _PROVIDERS[settings.provider].key_variable if paired or _is_loopback(host) else None


def _key_header(settings: ModelSettings, vendor: str | None, key: str) -> dict[str, str]:
    if settings.provider == "anthropic":
        return {"x-api-key": key}
    if settings.on_azure or vendor == "azure":
        return {"api-key": key}
    return {"authorization": f"Bearer {key}"}


def _headers_variable(settings: ModelSettings) -> str:
    return f"{'ANTHROPIC' if settings.provider == 'anthropic' else 'OPENAI'}_CUSTOM_HEADERS"


def _sdk_headers(settings: ModelSettings, vendor: str | None) -> dict[str, str]:
    """The headers that the provider's SDK would add, apart from credentials."""
    headers = {}
    if settings.provider == "anthropic":
        samples = any(
            settings.options.get(n) is not None for n in ("temperature", "top_p", "top_k")
        )
        version = _ANTHROPIC_VERSION_WITH_SAMPLING if samples else _ANTHROPIC_VERSION
        headers["anthropic-version"] = version
    variable = _headers_variable(settings)
    lines = [(variable, line) for line in os.environ.get(variable, "").splitlines()]
    if vendor == "openai":
        lines[:0] = [
            (v, f"{name}: {os.environ.get(v, '')}") for v, name in _ACCOUNT_HEADERS.items()
        ]
    for source, line in lines:
        name, _, value = (part.strip() for part in line.partition(":"))
        if not is_header_text(name + value):
            raise InputError("a header must be one line of ASCII text", source)
        if value and name.lower() not in ("authorization", "x-api-key"):
            headers[name.lower()] = value
    return headers


def _looks_like_a_key(secret: str) -> bool:
    """Local servers are given words such as `ollama` for a key, and a reply may use the word."""
    mixed = any(map(str.isdigit, secret))
    return len(secret) >= (8 if mixed else 12) and not secret.isdigit()


def _longest_first(secrets: Iterable[str]) -> tuple[str, ...]:
    return tuple(sorted(secrets, key=len, reverse=True))


def _key_hint(variable: str | None, *, sent: bool) -> str:
    if sent:
        return f"Check the key in {variable}." if variable else "Check the configured key."
    if variable:
        return f"No key was sent: set {variable}."
    return "No key was sent to this host: name its variable with --api-key-env."


def _api_version(settings: ModelSettings, root: str, query: Mapping[str, str]) -> str | None:
    version = settings.api_version or query.get("api-version")
    if settings.on_azure and not root.endswith("/v1"):
        return version or os.environ.get("OPENAI_API_VERSION")
    return version


def _endpoint(root: str, path: str, *, azure: bool, deployment: str | None) -> str:
    """`deployment` is given for Azure's dated API, which has it in the path of Chat Completions."""
    if root.endswith(path):
        return root
    if path == "/messages":
        # One --base-url serves every role, and only Anthropic's convention leaves `/v1` out.
        return f"{root.removesuffix('/v1')}/v1{path}"
    if not azure or root.endswith("/v1"):
        return root + path
    resource, named, _ = root.partition("/deployments/")
    resource = resource.removesuffix("/openai")
    if path == "/responses":
        return f"{resource}/openai{'' if deployment else '/v1'}{path}"
    if named:
        return root + path
    middle = f"deployments/{quote(deployment, safe='')}" if deployment else "v1"
    return f"{resource}/openai/{middle}{path}"


def _is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"
