"""From the paths that a user names to examples. Folders and mailboxes name their topics."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from fnmatch import fnmatchcase
from pathlib import Path

from rubricator.classifier.datasets.example import Corpus, Example, topic_name
from rubricator.classifier.datasets.inputs import Form, Unreadable, is_maildir, read_inputs
from rubricator.classifier.datasets.tables import TOPICS, is_table, read_table
from rubricator.classifier.errors import InputError

Items = Iterator[Example | Unreadable]

#: What mail programs call the folders of a mailbox. Those with no label hold no example.
_MAIL_FOLDERS = {"junk": "spam", "inbox": "none", "sent": "", "drafts": "", "trash": ""}
_SPREADSHEETS = (".xlsx", ".xls", ".ods", ".numbers")
_TOLD_EVERY = 500


def load_corpus(
    *sources: str | Path,
    label_field: str | None = None,
    ignore: Sequence[str] = (),
    progress: Callable[[str], None] = lambda step: None,
) -> Corpus:
    """A source is a table, a folder of topic folders, one topic's folder or mbox, or TOPIC=PATH.

    Topics that match a pattern of `ignore`, such as "draft-*", are taken off the examples.
    """
    corpus = Corpus()
    for source in sources:
        progress(f"Reading {source}")
        own = Corpus()
        for count, item in enumerate(_read_source(str(source), label_field), 1):
            if isinstance(item, Unreadable):
                own.skipped.append(item)
            else:
                own.examples.append(_without(item, ignore))
            if count % _TOLD_EVERY == 0:
                progress(f"Reading {source}: {count:,} documents")
        if not own.examples:
            first = "".join(f" ({item.id}: {item.reason})" for item in own.skipped[:1])
            raise InputError(f"{source}: no document could be read{first}.")
        corpus.examples += own.examples
        corpus.skipped += own.skipped
    if all(example.topics is None for example in corpus.examples):
        raise InputError(
            f"No record has a label in a field called {label_field or TOPICS}. "
            "Name the field with --label-field."
        )
    return corpus


def _without(example: Example, patterns: Sequence[str]) -> Example:
    if not (patterns and example.topics):
        return example
    # A pattern may be written for the label or for the name that it became.
    plain = [re.sub(r"[\s:_/]+", "-", pattern.lower()) for pattern in patterns]
    kept = (name for name in example.topics if not any(fnmatchcase(name, p) for p in plain))
    return replace(example, topics=tuple(kept))


def _read_source(source: str, label_field: str | None) -> Items:
    path = Path(source)
    topic, sign, rest = source.partition("=")
    if sign and not path.exists() and (named := Path(rest).expanduser()).exists():
        return _read_topic(topic, [named])
    if not path.exists():
        raise InputError(f"{source}: no such file or folder.")
    if path.suffix.lower() in _SPREADSHEETS:
        raise InputError(f"{source}: save the sheet as CSV first.")
    if not path.is_dir():
        return _read_file(path, label_field)
    if is_maildir(path):
        return _read_maildir(path)
    entries = _entries(path)
    if any(each.is_dir() or each.suffix == ".mbox" for each in entries) or all(
        map(is_table, entries)
    ):
        return _read_collection(entries, label_field)
    return _read_topic(path.absolute().name, [path])


def _entries(folder: Path) -> list[Path]:
    """Without what file managers and archivers leave behind."""
    return sorted(each for each in folder.iterdir() if not each.name.startswith((".", "__MACOSX")))


def _read_collection(entries: list[Path], label_field: str | None) -> Items:
    for entry in entries:
        if not entry.is_dir():
            yield from _read_file(entry, label_field)
            continue
        items = list(_read_topic(entry.name, [entry]))
        yield from items or [Unreadable(str(entry), "the folder is empty")]


def _read_maildir(folder: Path) -> Items:
    """With subfolders it is a whole mailbox, whose inbox holds the mail that has no topic."""
    subfolders = sorted(filter(is_maildir, folder.iterdir()))
    if not subfolders:
        yield from _read_topic(folder.absolute().name, [folder])
        return
    yield from _read_topic("none", [folder / "cur", folder / "new"])
    for subfolder in subfolders:
        name = topic_name(subfolder.name)
        if label := _MAIL_FOLDERS.get(name, name):
            yield from _read_topic(label, [subfolder])


def _read_file(path: Path, label_field: str | None) -> Items:
    if is_table(path):
        yield from read_table(path, label_field)
        return
    first = next(read_inputs([str(path)]), None)
    if isinstance(first, Unreadable):
        yield first
    elif first and first.form is Form.MAIL and first.id != str(path):
        yield from _read_topic(path.name.partition(".")[0], [path])
    else:
        reason = "it is no .csv, .tsv, .jsonl or mbox file, and is in no folder named after a topic"
        yield Unreadable(str(path), reason)


def _read_topic(topic: str, paths: Iterable[Path]) -> Items:
    topic_name(topic)
    for path in paths:
        if path.is_file() and is_table(path):
            yield from read_table(path, topic=topic)
            continue
        for item in read_inputs([str(path)]):
            yield item if isinstance(item, Unreadable) else Example.read(item, [topic])
