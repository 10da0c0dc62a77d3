from contextlib import AsyncExitStack

import pytest

from doneness.serve import Environment
from doneness.serve.server import serving
from doneness.suites import SuiteSource
from tests.serve.shop import Shop


@pytest.fixture
def shop(monkeypatch):
    """Makes `shop` the name of a suite."""
    suite, of = Shop(), SuiteSource.of
    monkeypatch.setattr(
        SuiteSource, "of", lambda spec, *rest: of(suite if spec == "shop" else spec, *rest)
    )
    return suite


@pytest.fixture
async def serve(shop):
    """`await serve()` gives an open environment and the address that it is served at."""
    async with AsyncExitStack() as stack:

        async def start(suite="shop", server=None, **settings):
            opened = await stack.enter_async_context(Environment(suite, **settings))
            return opened, await stack.enter_async_context(serving(opened, **server or {}))

        yield start
