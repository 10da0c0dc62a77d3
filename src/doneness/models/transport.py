"""One request through an official SDK, with any number of them in flight."""

import asyncio
import importlib
import ssl
from typing import Any

from doneness.models.address import Address
from doneness.models.failures import RequestFailure, failure_of
from doneness.models.settings import ModelSettings
from doneness.system import allow_open_files

_LANES = 8
"""Connections per SDK client. A pool scans all that it holds on every request, so one pool of a
thousand would cost more than everything else together."""
_CONNECT_SECONDS = 20.0
_OPEN_FILES = 10_240


class Transport:
    """Belongs to the event loop on which it is first used."""

    def __init__(self, settings: ModelSettings, address: Address) -> None:
        self._settings = settings
        self._address = address
        self._anthropic = settings.provider == "anthropic"
        self._sdk: Any = importlib.import_module("anthropic" if self._anthropic else "openai")
        self._http: Any = importlib.import_module("httpx2")
        # Loading the certificates is slow, so it is done once, and not at all for local HTTP.
        plain = address.local and address.url.startswith("http:")
        self._tls = (
            ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT) if plain else self._http.create_ssl_context()
        )
        self._clients: list[Any] = []
        self._free: list[Any] = []
        self._options = {"headers": self._headers(), "params": dict(address.query)}

    async def post(self, body: bytes) -> bytes:
        """The body of a successful reply, or `RequestFailure`."""
        if not self._free:
            self._grow()
        client = self._free.pop()
        try:
            # The SDKs time each read, so a reply that trickles would never time out.
            async with asyncio.timeout(self._settings.timeout):
                response = await client.post(
                    self._address.url,
                    cast_to=self._http.Response,
                    content=body,
                    options=self._options,
                )
        except TimeoutError:
            raise RequestFailure("transient", f"no reply in {self._settings.timeout:g} s") from None
        except self._sdk.APIStatusError as error:
            raise failure_of(
                error.status_code, error.response.text, error.response.headers
            ) from None
        except (self._sdk.APIError, self._http.HTTPError, OSError) as error:
            cause = error.__cause__ if isinstance(error, self._sdk.APIError) else error
            detail = f"{type(cause or error).__name__}: {cause or error}"
            refused = isinstance(cause, self._http.ConnectError | self._http.ConnectTimeout)
            raise RequestFailure("unreachable" if refused else "transient", detail) from None
        finally:
            self._free.append(client)
        content: bytes = response.content
        return content

    async def close(self) -> None:
        for client in self._clients:
            await client.close()

    def _headers(self) -> dict[str, Any]:
        """The address alone decides on credentials, whatever the SDK finds in the environment."""
        names = ["Authorization", "X-Api-Key"]
        if self._address.vendor != "openai":
            names += ["OpenAI-Organization", "OpenAI-Project"]
        given = dict(self._address.headers)
        headers = {name: given.pop(name.lower(), self._sdk.omit) for name in names}
        return headers | given

    def _grow(self) -> None:
        if len(self._clients) == _LANES:
            allow_open_files(_OPEN_FILES)
        timeout = self._http.Timeout(None, connect=_CONNECT_SECONDS)
        http_client = self._http.AsyncClient(
            verify=self._tls,
            limits=self._http.Limits(max_connections=None, keepalive_expiry=30),
            trust_env=not self._address.local,
            follow_redirects=False,  # A redirect would take the key along.
        )
        make = self._sdk.AsyncAnthropic if self._anthropic else self._sdk.AsyncOpenAI
        client = make(
            api_key="set-per-request",
            base_url=self._address.url,
            max_retries=0,
            timeout=timeout,
            http_client=http_client,
        )
        self._clients.append(client)
        self._free += [client] * _LANES
