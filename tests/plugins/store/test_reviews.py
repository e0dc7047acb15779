import pytest

from rubricator.plugins.store import reviews
from rubricator.plugins.store.errors import StoreError
from rubricator.plugins.store.rows import Review


def test_requests_are_bounded_in_number_and_length(store, monkeypatch):
    monkeypatch.setattr(reviews, "MOST_OPEN", 2)
    for reference, note in ("A", "first"), ("B", "x" * 9999), ("A", "second\0"):
        store.reviews.add(Review(reference=reference, note=note))

    with pytest.raises(StoreError, match="open already"):
        store.reviews.add(Review(reference="C"))
    assert [each.note for each in store.reviews.newest(9)] == ["second?", "x" * 1000]

    store.reviews.close("A")
    assert store.reviews.count() == 1
