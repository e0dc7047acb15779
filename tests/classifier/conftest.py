import pytest

from rubricator.classifier.model.model import Model


@pytest.fixture(scope="session")
def model():
    return Model.load()
