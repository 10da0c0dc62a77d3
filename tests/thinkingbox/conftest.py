import pytest

from doneness.suites import SuiteOptions, thinkingbox
from tests.thinkingbox.kit import LIBRARY


@pytest.fixture(scope="module", autouse=True)
def own_cache(tmp_path_factory):
    """The hub's cache stays where it is, so that the embedding model is fetched once."""
    constants = pytest.importorskip("huggingface_hub.constants", reason="needs the extra")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("HF_HOME", constants.HF_HOME)
        patch.setenv("XDG_CACHE_HOME", str(tmp_path_factory.getbasetemp() / "cache"))
        yield


@pytest.fixture(scope="module")
async def library():
    async with thinkingbox.load(LIBRARY, SuiteOptions(search="keywords")) as suite:
        yield suite
