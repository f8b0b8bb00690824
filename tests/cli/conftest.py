import pytest

from tests.cli.helpers import mixed_records


@pytest.fixture(autouse=True)
def in_own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def store(shelf):
    return shelf(*mixed_records())
