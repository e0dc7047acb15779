import time
from dataclasses import replace

import pytest

from harness.programs import wait_until
from rubricator.classifier.result import Evidence, Result
from rubricator.plugins.settings.common import StoreOptions
from rubricator.plugins.store import Store, log
from rubricator.plugins.store.errors import NotFoundError
from rubricator.plugins.store.query import Query
from rubricator.plugins.store.traffic import ALL, DAY, HOUR
from tests.plugins.store.rows import SKETCH, entry, write


def test_an_entry_comes_back_as_it_was_written_whatever_its_text(store):
    written = entry(
        channel="mail",
        action="tag",
        rule="спам",
        title="NUL \0, half a pair \ud83d, 'quotes' and 100%s",
        sender="ann@example.net",
        recipients=("bob@example.org", "ёж@example.org"),
        result=Result({"spam": 0.9, "news": 1e-9}, ("spam",), {"phishing": 2}, 3, partial=True),
        sketch=SKETCH,
        evidence={"spam": [Evidence("word", "lottery", 1.5)]},
        facts={"authentication": [["dkim", "pass", "example.net"]]},
    )
    write(store, written, entry(result=None), entry(result=Result({"own-topic": 0.5})))

    read = store.log.get(f" {written.reference.lower()} ")

    assert read == replace(written, id=read.id, node=store.options.node_name)
    own, unread, _ = store.log.recent(10)
    assert (own.result.scores, unread.result) == ({"own-topic": 0.5}, None)


def test_the_file_holds_no_query_string_credential_or_evidence_of_what_was_allowed(tmp_path):
    link = Evidence("link", "https://ann:SECRET@example.net/win?id=SECRET", 1.0)
    with Store.open(tmp_path) as store:
        write(
            store,
            entry(url="https://ann:SECRET@SECRET@example.org/a?token=SECRET#SECRET"),
            entry(url="https://example.org/b;jsessionid=SECRET"),
            entry(
                url="https://example.org/@ann", evidence={"news": [Evidence("word", "SECRET", 1)]}
            ),
            entry(action="block", evidence={"phishing": [link]}),
        )
        blocked, *allowed = store.log.recent(10)

    assert [each.url for each in allowed] == [
        f"https://example.org/{p}" for p in ("@ann", "b", "a")
    ]
    assert blocked.evidence["phishing"][0].text == "https://example.net/win"
    assert all(b"secret" not in path.read_bytes().lower() for path in tmp_path.iterdir())


def test_searches_find_what_an_administrator_would_type(store):
    rows = {
        "casino": entry(
            ["gambling"],
            action="block",
            rule="not for pupils",
            url="https://www.lucky-casino.example/%D0%B8%D0%B3%D1%80%D1%8B",
            client="10.1.2.3",
            user="ann",
        ),
        "news": entry(
            ["news"], url="http://example.org/3", title="Straße 今日新闻", client="10.3.2.1"
        ),
        "mail": entry(
            ["spam", "news"],
            channel="mail",
            action="tag",
            sender="Ann@Example.net",
            recipients=("bob@example.org",),
        ),
        "tunnel": entry(host="bank.example", shadow_action="block", result=None, unscanned=True),
    }
    write(store, *rows.values())
    names = {each.reference: name for name, each in rows.items()}

    def found(text="", **filters):
        return [names[each.reference] for each in store.log.search(Query(text=text, **filters))]

    assert found() == ["tunnel", "mail", "news", "casino"]
    for text in "CASINO", "casi", "http://lucky-casino.example/?a=b", "ИГРЫ", "10.1.2.3", "pupils":
        assert found(text) == ["casino"], text
    assert found("strasse") == found("新闻") == ["news"]
    assert (found("lucky-casino.example"), found("lucky-casino.exam")) == (["casino"], [])
    assert found("ann") == ["mail", "casino"]
    assert found("ann@example.net") == found(topic="news", channel="mail") == ["mail"]
    assert found(rows["mail"].reference.lower(), action="block") == ["mail"]
    assert (
        found("bank.example") == found(action="shadow") == found(action="unscanned") == ["tunnel"]
    )
    for text in "ann@example.org", "casino bob", "%", "\"'\\*:&|!(", "\0", "NEAR OR", "x " * 9999:
        assert found(text) == [], text
    assert found(topic="'\"\0\ud83d") == found(node="another") == []


def test_a_title_that_quotes_a_reference_is_not_taken_for_that_decision(store):
    write(store, entry(reference="ABC123", title="real"), entry(title="reference_abc123 ABC123"))

    assert store.log.get("ABC123").title == "real"
    with pytest.raises(NotFoundError, match="ABC124"):
        store.log.get("ABC124")


def test_pages_of_results_and_the_stream_miss_and_repeat_nothing(store, monkeypatch):
    monkeypatch.setattr(log, "STEP", 100)
    start = time.time() - 2000
    write(store, *(entry(time=start + n, title=f"n{n} rest{n % 40}x") for n in range(1200)))

    first = store.log.search(Query(text="rest7x", limit=20))
    second = store.log.search(Query(text="rest7x", limit=20, before=first[-1].id))

    assert [round(each.time - start) for each in first + second] == list(range(1167, 0, -40))
    assert store.log.search(Query(until=start + 99.5))[0].title.startswith("n99 ")
    assert store.log.search(Query(until=start - 1)) == []
    assert len({each.id for each in store.log.recent(1150)}) == 1150
    assert len(list(store.log.recent(5000, since=start + 949.5))) == 250


def test_old_entries_expire_by_themselves_and_totals_stay(tmp_path, database, monkeypatch):
    monkeypatch.setattr(log, "STEP", 3)
    with Store.open(tmp_path, database, StoreOptions(log_days=2, node="a")) as store:
        write(store, *(entry(time=time.time() - 3 * DAY, title="both old") for _ in range(5)))
        write(store, entry(time=time.time() - DAY, title="both new"))

        wait_until(lambda: len(store.log.search(Query())) == 1)

        assert [each.title for each in store.log.search(Query(text="both"))] == ["both new"]
        assert store.traffic.ever("a") == [(ALL, "web", "allow", 6)]


def test_traffic_is_counted_by_time_topic_and_node(tmp_path, database):
    hour = int(time.time()) // HOUR * HOUR
    edges = hour - HOUR, hour, hour + HOUR
    for node in "a", "b":
        with Store.open(tmp_path, database, StoreOptions(node=node)) as store:
            store.log.add(entry(["gambling", "news"], action="block", time=hour - 1))
            store.log.add(entry(["news"], time=hour, unscanned=True))

    with Store.open(tmp_path, database) as store:
        assert sorted(store.traffic.by_time(edges)) == [
            (hour - HOUR, "web", "block", 2),
            (hour, "web", "allow", 2),
        ]
        assert store.traffic.by_time(edges, "gambling") == [(hour - HOUR, "web", "block", 2)]
        assert sorted(store.traffic.by_topic(hour, hour + HOUR)) == [
            (ALL, "web", "allow", 2),
            ("news", "web", "allow", 2),
        ]
        assert ("gambling", "web", "block", 1) in store.traffic.ever("b")
        assert [(each.name, each.unscanned) for each in store.traffic.nodes()] == [
            ("a", 1),
            ("b", 1),
        ]
