import pytest

from rubricator.plugins.store.errors import NotFoundError
from tests.plugins.store.rows import SKETCH, correction


def test_every_change_gives_a_new_version(store):
    versions = [store.corrections.version()]
    first, second = store.corrections.add([correction(label="a\0"), correction(present=False)])
    versions.append(store.corrections.version())
    store.corrections.remove([second])
    (third,) = store.corrections.add([correction(topic="news")])
    versions.append(store.corrections.version())

    assert len(set(versions)) == 3
    assert [(each.id, each.topic, each.sketch) for each in store.corrections.all()] == [
        (first, "spam", SKETCH),
        (third, "news", SKETCH),
    ]


def test_one_unknown_number_undoes_nothing(store):
    (number,) = store.corrections.add([correction()])

    with pytest.raises(NotFoundError, match="number 1000000000000000000000"):
        store.corrections.remove([number, 10**21])
    assert len(store.corrections.all()) == 1
