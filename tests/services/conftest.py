from contextlib import AsyncExitStack

import pytest

from tests.services.kit import Shop
from tests.support.postgres import postgres_url  # noqa: F401


@pytest.fixture
async def shop(tmp_path):
    async with AsyncExitStack() as stack:
        yield Shop(tmp_path, stack)
