import pytest

from rubricator.classifier.model.model import Model
from rubricator.plugins.store import Store


@pytest.fixture(scope="session")
def model():
    return Model.load()


@pytest.fixture
def store(tmp_path):
    with Store.open(tmp_path / "state") as opened:
        yield opened
