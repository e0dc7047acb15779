import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import pytest

from rubricator.plugins.settings.common import StoreOptions
from rubricator.plugins.store import Store, quarantine
from rubricator.plugins.store.errors import ConflictError, NotFoundError, StoreError
from rubricator.plugins.store.rows import State
from rubricator.plugins.store.traffic import DAY
from tests.plugins.store.rows import held

RAW = bytes(range(256)) * 4000


def test_a_message_and_its_envelope_are_kept_exactly(store):
    recipients = ("ёж@example.org", "odd\udcff@example.org")
    store.quarantine.hold(held("AB1", sender="", recipients=recipients, subject="a\0b"), RAW)

    kept = store.quarantine.get("ab1")

    assert (kept.sender, kept.recipients, kept.subject) == ("", recipients, "a\0b")
    assert (kept.size, kept.state) == (len(RAW), State.HELD)
    assert store.quarantine.message("AB1") == RAW


def test_a_second_message_cannot_take_the_place_of_the_first(store):
    store.quarantine.hold(held("AB1"), b"first")

    with pytest.raises(StoreError):
        store.quarantine.hold(held("AB1"), b"second")
    assert store.quarantine.message("AB1") == b"first"


def test_the_list_is_searched_and_paged(store):
    for reference, subject in ("A", "100% Ёлка"), ("B", "1000 ёлка"), ("C", "other"):
        store.quarantine.hold(held(reference, subject=subject), b"text")

    def listed(*arguments):
        return "".join(each.reference for each in store.quarantine.newest(*arguments))

    assert listed(2) + listed(2, store.quarantine.get("B").time) == "CBA"
    assert listed(9, None, "ЁЛКА bob@") == "BA"
    assert listed(9, None, "100%") == "A"


def test_of_many_claims_at_once_one_wins(store):
    store.quarantine.hold(held("AB1"), b"text")

    def claim(_):
        with suppress(ConflictError):
            return store.quarantine.claim("AB1", again=True)

    with ThreadPoolExecutor(8) as threads:
        assert sum(map(bool, threads.map(claim, range(8)))) == 1


def test_a_message_on_its_way_out_is_neither_deleted_nor_expired(store):
    store.quarantine.hold(held("AB1"), b"text")
    store.quarantine.claim("AB1")

    with pytest.raises(ConflictError, match="being released"):
        store.quarantine.delete("AB1")
    assert store.quarantine.expire_some(days=0) == 0


def test_a_message_that_went_out_cannot_be_deleted(store):
    store.quarantine.hold(held("AB1"), b"text")
    key, *_ = store.quarantine.claim("AB1")
    store.quarantine.settle("AB1", key, [])

    with pytest.raises(ConflictError, match="released already"):
        store.quarantine.delete("AB1")
    assert store.quarantine.get("AB1").state is State.RELEASED


def test_a_claim_that_was_taken_over_settles_nothing(store, monkeypatch):
    store.quarantine.hold(held("AB1"), b"text")
    with monkeypatch.context() as patch:
        patch.setattr(quarantine, "LEASE", -1)
        lapsed, *_ = store.quarantine.claim("AB1")
    store.quarantine.claim("AB1", again=True)

    store.quarantine.settle("AB1", lapsed, ["bob@example.org"], "timed out")

    assert store.quarantine.get("AB1").state is State.RELEASING


def test_deleting_leaves_no_text_in_the_file(tmp_path):
    with Store.open(tmp_path) as store:
        store.quarantine.hold(held("AB1"), b"confidential " * 5000)
        store.quarantine.delete("AB1")
        with pytest.raises(NotFoundError):
            store.quarantine.delete("AB1")

    assert all(b"confidential" not in path.read_bytes() for path in tmp_path.iterdir())


def test_a_message_is_kept_as_long_as_the_node_that_held_it_promised(store, database, monkeypatch):
    with Store.open(store.state, database, StoreOptions(quarantine_days=90)) as patient:
        patient.quarantine.hold(held("LONG"), b"text")
    store.quarantine.hold(held("USUAL"), b"text")
    later = time.time() + 31 * DAY
    monkeypatch.setattr(time, "time", lambda: later)

    store.expire()

    assert [each.reference for each in store.quarantine.newest(9)] == ["LONG"]
