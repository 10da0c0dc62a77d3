"""Resolve a model's endpoint URL and credentials."""

import base64
import ipaddress
import os
from collections.abc import Mapping
from dataclasses import dataclass, field
from urllib.parse import parse_qsl, quote, unquote, urlsplit

from doneness.core.errors import InputError
from doneness.models.settings import (
    HIDDEN,
    ModelSettings,
    is_header_text,
    public_url,
    url_problem,
    url_secrets,
)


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


@dataclass(frozen=True, slots=True)
class Address:
    url: str
    """The complete endpoint. It holds no credential, so messages may show it."""
    vendor: str | None
    """Who runs the host, where we know it."""
    local: bool
    key_variable: str | None
    key_hint: str
    """What to tell someone whose key was turned down."""
    query: Mapping[str, str] = field(repr=False)
    headers: Mapping[str, str] = field(repr=False)
    secrets: tuple[str, ...] = field(repr=False)

    def scrub(self, text: str) -> str:
        """Redact secrets, since servers quote keys in errors and errors are stored."""
        for secret in self.secrets:
            text = text.replace(secret, HIDDEN)
        return text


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
        headers = _key_header(settings.provider, vendor, key) | headers

    query = dict(parse_qsl(parts.query))
    url = _endpoint(settings, provider, public_url(base), query)
    secrets = {key, *settings.secrets(), *url_secrets(base)}
    secrets |= {headers[name].rpartition(" ")[2] for name in _KEY_HEADERS & headers.keys()}
    return Address(
        url=url,
        vendor=vendor,
        local=_is_loopback(host),
        key_variable=variable,
        key_hint=_key_hint(variable, sent=bool(key) or has_own_key),
        query=query,
        headers=headers,
        secrets=tuple(
            sorted((s for s in secrets if len(s) >= _SHORTEST_SECRET), key=len, reverse=True)
        ),
    )


def variables_of(settings: ModelSettings) -> list[str]:
    """Name the environment variables that another machine needs for the same address."""
    names = [address_of(settings).key_variable, settings.url_variable]
    if settings.provider == "azure":
        names.append("OPENAI_API_VERSION")
    return [name for name in names if name and name in os.environ]


def _key_variable(settings: ModelSettings, host: str, vendor: str | None) -> str | None:
    """A provider's key goes to its own hosts, this machine, or the host set beside that key."""
    configured = os.environ.get(settings.url_variable, "").strip()
    paired = not url_problem(configured) and urlsplit(configured).hostname == host
    if vendor and (os.environ.get(_VENDOR_KEYS[vendor]) or not paired):
        return _VENDOR_KEYS[vendor]
    return _PROVIDERS[settings.provider].key_variable if paired or _is_loopback(host) else None


def _key_header(provider: str, vendor: str | None, key: str) -> dict[str, str]:
    if provider == "anthropic":
        return {"x-api-key": key}
    if "azure" in (provider, vendor):
        return {"api-key": key}
    return {"authorization": f"Bearer {key}"}


def _key_hint(variable: str | None, *, sent: bool) -> str:
    if sent:
        return f"Check the key in {variable}." if variable else "Check the configured key."
    if variable:
        return f"No key was sent: set {variable}."
    return "No key was sent to this host: name its variable with --api-key-env."


def _endpoint(
    settings: ModelSettings, provider: _Provider, base: str, query: dict[str, str]
) -> str:
    version = settings.api_version
    if settings.provider == "azure" and not base.endswith("/v1"):
        version = version or query.get("api-version") or os.environ.get("OPENAI_API_VERSION")
    if version:
        query.setdefault("api-version", version)
    if base.endswith(provider.path):
        return base
    if settings.provider == "anthropic":
        # One --base-url serves every role, and only Anthropic's convention leaves `/v1` out.
        return f"{base.removesuffix('/v1')}/v1{provider.path}"
    if settings.provider == "azure" and not base.endswith("/v1") and "/deployments/" not in base:
        middle = f"deployments/{quote(settings.name, safe='')}" if version else "v1"
        return f"{base.removesuffix('/openai')}/openai/{middle}{provider.path}"
    return base + provider.path


def _is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"
