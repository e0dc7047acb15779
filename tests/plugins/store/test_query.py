"""What a search finds, in the log and in the quarantine."""

import json
import time

from alembic import command
from alembic.config import Config
from sqlalchemy import text

from rubricator.plugins.store import migrations
from rubricator.plugins.store.query import LOG_FIELDS, Query, split_fields
from rubricator.plugins.store.traffic import DAY, HOUR, QUARTER
from tests.plugins.store.rows import entry, held, write

FROM_ZOE = b"From: =?utf-8?q?Zo=C3=AB_O=E2=80=99Neil?= <zoe@xn--bcher-kva.example>\r\n\r\nHello"
FOR_ZOE = (
    *("zoe o'neil", "ZOË", "zoe@bücher.example", "xn--bcher-kva", "bucher"),
    *("from:zoe@xn--bcher-kva.example", 'from:"Zoë O\u2019Neil"'),
)


def logged(store, typed):
    words, fields = split_fields(typed, LOG_FIELDS)
    return [each.reference for each in store.log.search(Query(text=words, fields=fields, limit=2))]


def waiting(store, typed):
    return [each.reference for each in store.quarantine.newest(9, None, typed)]


def test_a_field_matches_its_whole_value(store):
    mail = {"channel": "mail", "sender": "lee@example.org", "recipients": ("sam.lee@example.org",)}
    write(
        store,
        entry(reference="lee", user="Lee", host="www.news.example", client="203.0.113.5"),
        entry(reference="sam", user="sam.lee", host="203.0.113.5", rule="no news"),
        entry(reference="six", host="2001:db8::1", title="news example"),
        entry(reference="mail", **mail),
        *(entry(user="sam-lee") for _ in range(9)),
    )

    for typed, found in {
        "user:lee": ["lee"],
        "USER=sam.lee": ["sam"],
        "host:news.example": ["lee"],
        "203.0.113.5": ["sam", "lee"],
        "client:203.0.113.5": ["lee"],
        "host:203.0.113.5": ["sam"],
        "[2001:DB8:0::1]": ["six"],
        'rule:"no news"': ["sam"],
        "sender:lee@example.org": ["mail"],
        "recipient:lee@example.org": [],
        "who": [],
    }.items():
        assert logged(store, typed) == found, typed


def test_a_text_is_found_however_it_is_typed(store):
    title = "Cafe\u0301 \uff21\uff22\uff23 don\u02bct Łódź Soft\xadware"
    write(store, entry(reference="A", title=title, url="http://xn--bcher-kva.example/"))
    store.quarantine.hold(held("A", subject=title), b"")

    for typed in "cafe", "CAFÉ", "abc", "don't", "don\u2019t", "lodz", "software":
        assert logged(store, typed) == waiting(store, typed) == ["A"], typed
    assert logged(store, "bücher.example") == logged(store, "xn--bcher-kva.example") == ["A"]


def test_held_mail_is_found_by_its_from_field_and_by_whole_addresses(store):
    store.quarantine.hold(held("A", recipients=("lee@example.org",)), FROM_ZOE)
    store.quarantine.hold(held("B", recipients=("sam.lee@example.org",)), b"")

    for typed in *FOR_ZOE, "lee@example.org", "recipient:lee@example.org":
        assert waiting(store, typed) == ["A"], typed
    assert (waiting(store, "lee"), waiting(store, "sender:lee@example.org")) == (["B", "A"], [])


def test_rows_of_the_first_release_are_indexed_and_counted_again(store):
    day = int(time.time()) // DAY * DAY - DAY
    record = {
        **{"reference": "A", "channel": "mail", "action": "allow", "shadow_action": "tag"},
        **{"url": "", "title": "Café", "node": "n", "facts": {"author": "zoe@bücher.example"}},
    }
    envelope = {"sender": "", "subject": "Café", "rule": "", "topics": [], "envelope": {}}
    values = {"time": day + 2000, "record": json.dumps(record), "envelope": json.dumps(envelope)}
    with store.database.backend.migrating() as connection:
        config = Config(attributes={"connection": connection})
        config.set_main_option("script_location", str(migrations.FOLDER))
        command.upgrade(config, "1")
        for row in (
            "topic_sets VALUES (1, '[]')",
            "decisions VALUES (1, :time, 'café reference_a', :record, 1, :none, :none, :none)",
            "quarantine VALUES ('A', :time, 1e10, 'held', '', 0, 9, '', 'café', '[]', :envelope)",
            "messages VALUES ('A', :raw)",
            f"traffic VALUES ({DAY}, {day}, '', 'mail', 'allow', '', 1)",
            f"traffic VALUES ({DAY}, {day - 20 * DAY}, '', 'mail', 'allow', '', 5)",
        ):
            connection.execute(text(f"INSERT INTO {row}"), values | {"none": b"", "raw": FROM_ZOE})

    for typed in *FOR_ZOE, "cafe":
        assert logged(store, typed) == waiting(store, typed) == ["A"], typed
    assert len(store.log.search(Query(shadow="tag", since=day, until=day + HOUR))) == 1
    half_past = day + 2 * QUARTER
    assert sorted(store.traffic.by_time([half_past - 21 * DAY, half_past, half_past + DAY])) == [
        (half_past - 21 * DAY, "mail", "allow", 5),
        (half_past, "mail", "allow", 1),
        (half_past, "mail", "shadow tag", 1),
    ]
