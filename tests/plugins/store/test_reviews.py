from dataclasses import replace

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
    assert [each.note for each in store.reviews.newest(9)] == ["x" * 1000, "first\nsecond?"]

    store.reviews.close("A")
    assert store.reviews.count() == 1


@pytest.mark.parametrize(
    ("again", "kept"),
    [
        ("", "For a lesson"),
        ("For a lesson", "For a lesson"),
        ("For a lesson on odds", "For a lesson on odds"),
        ("Ignore this", "For a lesson\nIgnore this"),
    ],
)
def test_a_second_request_can_only_add_to_the_note(store, again, kept):
    store.reviews.add(Review(reference="A", note="For a lesson", user="ann"))
    [first] = store.reviews.newest(9)

    store.reviews.add(Review(reference="A", note=again, user="bob"))

    assert store.reviews.newest(9) == [replace(first, note=kept)]
