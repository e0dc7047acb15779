import pytest

from harness.postgres import Postgres
from rubricator.plugins.store import Store


@pytest.fixture(scope="session")
def postgres():
    with Postgres() as server:
        yield server


@pytest.fixture(params=["sqlite", "postgresql"])
def database(request):
    """What `--database` would be."""
    if request.param == "sqlite":
        return None
    return request.getfixturevalue("postgres").new_database()


@pytest.fixture
def store(tmp_path, database):
    with Store.open(tmp_path / "state", database) as store:
        yield store
