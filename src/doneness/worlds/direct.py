"""What a suite's sandbox offers an agent that has tools of its own."""

from collections.abc import Collection, Mapping
from contextlib import AbstractAsyncContextManager, nullcontext
from typing import TYPE_CHECKING

from doneness.core.direct import MakeCall
from doneness.core.messages import Json
from doneness.system import Credentials, Secrets
from doneness.worlds.tools import stores_among

if TYPE_CHECKING:
    from doneness.worlds.services import ServiceSession


class SuiteAccess:
    def __init__(
        self,
        services: "ServiceSession | None",
        placeholders: Mapping[str, str],
        public: Collection[str],
        *,
        is_declared: bool,
    ) -> None:
        self.services, self.is_declared = services, is_declared
        self.database, self.stores = placeholders.get("database"), stores_among(placeholders)
        self.has_services = services is not None
        self.has_background_work = services is not None and services.has_background_work
        self._credentials = services.credentials if services else Credentials(public=public)
        for password in Secrets.among(placeholders.values()).values:
            self._credentials.learn(password)

    def proxies(self, call: MakeCall, host: str) -> AbstractAsyncContextManager[Mapping[str, str]]:
        if self.services is None:
            return nullcontext({})
        from doneness.worlds.services import recording_proxies

        return recording_proxies(self.services, call, host)

    async def drain(self) -> None:
        if self.services is not None:
            await self.services.drain()

    def without_credentials(self, value: Json) -> Json:
        return self._credentials.hide(value)

    def without_known_credentials(self, text: str) -> str:
        return self._credentials.hide_known(text)
