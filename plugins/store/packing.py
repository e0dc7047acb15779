"""An entry as a row of the log, and back. This is where the log forgets what is private."""

import hashlib
import json
import struct
from collections.abc import Sequence
from functools import lru_cache
from typing import Any, NamedTuple

from rubricator.classifier.result import Evidence, Result, Sketch
from rubricator.plugins.store.rows import Entry
from rubricator.plugins.store.words import words_of
from rubricator.policies.normalise import public_part
from rubricator.policies.tokens import masked_in

#: Characters kept of a URL and of a title.
LONGEST_URL = 2000
LONGEST_TITLE = 300

COLUMNS = "time, words, record, topic_set, scores, vector, fingerprint"

# A record leaves out what is empty, so rows written before a field was added still read.
_AS_THEY_ARE = (
    *("reference", "channel", "action", "rule", "shadow_action", "shadow_rule", "host"),
    *("client", "user", "sender", "recipients", "stage", "unscanned", "facts"),
)
_NO_SKETCH = Sketch(b"", b"")
_to_json = json.JSONEncoder(separators=(",", ":"), check_circular=False).encode


class Packed(NamedTuple):
    #: In the order of `COLUMNS`.
    columns: tuple[Any, ...]
    reference: str
    #: When its minute began.
    minute: int
    channel: str
    action: str
    shadow_action: str
    topics: tuple[str, ...]
    unscanned: bool
    topic_set: tuple[int, tuple[str, ...]]


def _kept_part(url: str) -> str:
    return url and public_part(url)[:LONGEST_URL]


def pack(entry: Entry, node: str) -> Packed:
    url = _kept_part(entry.url)
    title = (entry.title if url == entry.url else masked_in(entry.title, entry.url))[:LONGEST_TITLE]
    record = {name: value for name in _AS_THEY_ARE if (value := getattr(entry, name))}
    record.update(url=url, title=title, node=node)
    scores: dict[str, float] = {}
    if result := entry.result:
        scores = result.scores
        record["result"] = result.topics, result.link_topics, result.link_count, result.partial
    if entry.evidence and (entry.shadow_action or entry.action) != "allow":
        record["evidence"] = {
            topic: [(each.kind, _public_text(each), each.weight) for each in evidence]
            for topic, evidence in entry.evidence.items()
        }
    topic_set = _numbered(tuple(scores))
    sketch = entry.sketch or _NO_SKETCH
    columns = (
        float(entry.time),
        words_of(entry, url, title, node),
        _to_json(record),
        topic_set[0],
        struct.pack(f"<{len(scores)}d", *scores.values()),
        sketch.vector,
        sketch.fingerprint,
    )
    return Packed(
        columns,
        entry.reference,
        int(entry.time) // 60 * 60,
        str(entry.channel),
        str(entry.action),
        str(entry.shadow_action),
        entry.topics,
        entry.unscanned,
        topic_set,
    )


def unpack(row: Sequence[Any], names: Sequence[str]) -> Entry:
    """Read a row of the `decisions` table, given the topics of its set."""
    number, time, _, text, _, scores, vector, fingerprint = row
    record = json.loads(text)
    if "result" in record:
        topics, *rest = record["result"]
        values = struct.unpack(f"<{len(names)}d", scores)
        record["result"] = Result(dict(zip(names, values, strict=True)), tuple(topics), *rest)
    record["recipients"] = tuple(record.get("recipients", ()))
    record["evidence"] = {
        topic: [Evidence(*each) for each in evidence]
        for topic, evidence in record.get("evidence", {}).items()
    }
    sketch = Sketch(vector, fingerprint) if vector or fingerprint else None
    return Entry(id=number, time=time, sketch=sketch, **record)


def _public_text(evidence: Evidence) -> str:
    return _kept_part(evidence.text) if evidence.kind in ("link", "url") else evidence.text


@lru_cache(maxsize=16)
def _numbered(names: tuple[str, ...]) -> tuple[int, tuple[str, ...]]:
    """Give a set of topics the same number on every node, without asking the database."""
    return int.from_bytes(hashlib.blake2b(_to_json(names).encode(), digest_size=7).digest()), names
