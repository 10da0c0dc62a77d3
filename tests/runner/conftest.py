import pytest

from tests.runner.shop import processes, write_shop


@pytest.fixture
def shop(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return write_shop(tmp_path / "shop")


@pytest.fixture
def out(tmp_path):
    return tmp_path / "out"


@pytest.fixture
def scratch(tmp_path):
    yield tmp_path / "scratch"
    for process in processes(tmp_path / "scratch"):
        process.kill()
