import gzip
import json
import lzma

import pytest

from harness.samples import HAM, RECIPE_PAGE, SPAM
from rubricator.classifier.datasets import inputs
from rubricator.classifier.datasets.inputs import Unreadable, read_inputs
from rubricator.classifier.document import Kind

SEPARATOR = b"From sender@example.com Tue Mar  3 09:15:00 2026\n"


def saved(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)
    return list(read_inputs([str(folder)]))


def names(found, folder):
    return [item.id.removeprefix(f"{folder}/") for item in found]


@pytest.mark.parametrize(
    ("name", "content", "kind", "title"),
    [
        ("a.HTML", b"Hi<title>T</title>", Kind.PAGE, "T"),
        ("page", RECIPE_PAGE, Kind.PAGE, "Apple cake recipe"),
        ("page", RECIPE_PAGE.decode().encode("utf-16"), Kind.PAGE, "Apple cake recipe"),
        ("a.html.gz", gzip.compress(RECIPE_PAGE), Kind.PAGE, "Apple cake recipe"),
        ("mail.txt", b"Subject: T\r\n\r\n<html>", Kind.MAIL, "T"),
        ("a.eml", "Subject: T\n\nHi".encode("utf-16"), Kind.MAIL, "T"),
        ("a.eml", b"\xef\xbb\xbfSubject: T\n\nHi", Kind.MAIL, "T"),
        ("a.eml", SEPARATOR + b"Subject: T\n\nHi", Kind.MAIL, "T"),
        ("notes", b"Note: not mail\n\nSubject: T", Kind.PAGE, ""),
        ("notes", b"From here on\nit: is text", Kind.PAGE, ""),
        ("empty", b"", Kind.PAGE, ""),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_files_form_is_told_by_name_or_content(tmp_path, name, content, kind, title):
    (item,) = saved(tmp_path, {name: content})

    assert (item.read().kind, item.read().title) == (kind, title)


@pytest.mark.parametrize("newline", [b"\n", b"\r\n"])
def test_an_mbox_is_split_only_at_its_separators(tmp_path, newline):
    message = SEPARATOR + b"Subject: %d\n\nHi\n\nFrom now on we meet at ten.\n\n"
    mbox = b"".join(message % number for number in range(2000)).replace(b"\n", newline)

    found = saved(tmp_path, {"Inbox": mbox})

    assert names(found, tmp_path) == [f"Inbox#{number}" for number in range(1, 2001)]
    assert [item.read().title for item in found] == list(map(str, range(2000)))
    assert found[-1].read().text.endswith("at ten.")


def test_a_maildir_gives_its_messages_and_nothing_else(tmp_path):
    files = ["cur/1:2,S", "new/2.html", "tmp/3", "dovecot.index", ".Junk/cur/4", ".Junk/new/5"]

    found = saved(tmp_path, dict.fromkeys(files, b"X-Odd: header\n\nHi"))

    assert names(found, tmp_path) == [".Junk/cur/4", ".Junk/new/5", "cur/1:2,S", "new/2.html"]
    assert {item.read().kind for item in found} == {Kind.MAIL}


def test_a_folder_is_read_in_order_without_hidden_files_or_loops(tmp_path):
    (tmp_path / "a").mkdir()
    (tmp_path / "a" / "loop").symlink_to(tmp_path)

    found = saved(tmp_path, {"b.eml": HAM, "a/c.eml": SPAM, ".git/config": b"x"})

    assert names(found, tmp_path) == ["a/c.eml", "b.eml"]


@pytest.mark.parametrize(
    "save",
    [
        str.encode,
        lambda text: text.replace("\n", "\r\n\r\n").encode("utf-8-sig"),
        lambda text: text.encode("utf-16"),
        lambda text: text.replace('"url"', '"URL"').rstrip().encode(),
    ],
)
def test_records_are_read_however_they_were_saved(tmp_path, save):
    records = [
        {"id": 7, "url": "http://example.org/", "title": None},
        {"id": "b", "url": "http://example.org/", "title": "Да", "html": "<a href=a>Hi</a>"},
        {"id": "c", "text": "One\u2028line"},
    ]
    lines = "".join(json.dumps(record, ensure_ascii=False) + "\n" for record in records)

    found = saved(tmp_path, {"a.jsonl": save(lines)})

    url, page, text = (item.read() for item in found)
    assert [item.id for item in found] == [7, "b", "c"]
    assert (url.kind, url.url) == (Kind.URL, "http://example.org/")
    assert (page.title, page.text, page.links) == ("Да", "Hi", ("http://example.org/a",))
    assert text.text == "One line"


@pytest.mark.parametrize(
    ("line", "reason"),
    [
        (b'{"text": ', "not JSON"),
        (b"[1]", "one JSON object"),
        (b'{"text": 5}', '"text" must be a string'),
        (b'{"id": [], "text": ""}', '"id" must be'),
        (b'{"words": "Hi"}', "needs one of url, title, text, html"),
        (b"[" * 100_000, "nested too deeply"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_bad_record_is_named_and_the_next_is_read(tmp_path, line, reason):
    bad, good = saved(tmp_path, {"a.jsonl": line + b'\n{"text": "Hi"}'})

    assert names([bad, good], tmp_path) == ["a.jsonl:1", "a.jsonl:2"]
    assert reason in bad.reason
    assert good.read().text == "Hi"


def test_binary_and_damaged_files_are_unreadable(tmp_path):
    files = {"a.png": b"\x89PNG\0\0", "b.eml.xz": lzma.compress(HAM)[:50], "c.gz": b"plain"}

    assert [type(item) for item in saved(tmp_path, files)] == [Unreadable] * 3


def test_a_document_over_the_limit_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(inputs, "MAX_DOCUMENT_BYTES", 100_000)
    large = HAM + b"text\n" * 50_000

    found = saved(tmp_path, {"a.eml": large, "b": SEPARATOR + large + SEPARATOR + HAM})

    assert [isinstance(item, Unreadable) for item in found] == [True, True, False]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize(
    ("name", "text"),
    [
        (
            "a.jsonl",
            '{"Subject": "One", "Body": "Café crème"}\n{"headline": "Two", "content": "b"}',
        ),
        ("-", '{"subject": "One", "body": "Café crème"}\n{"title": "Two", "message": {}}\n'),
        ("a.csv", "Subject,Body\r\nOne,Café crème\r\nTwo,b\r\n"),
        ("a.txt", 'Export of May;\n\ntitle;text\nOne;"Café crème"\n;\nTwo;b\n'),
        ("a.tsv", "title\ttext\rOne\tCafé crème\rTwo\tb\r"),
    ],
)
def test_a_table_is_many_documents_with_the_fields_that_training_reads(name, text, encoding):
    documents = [item.read() for item in inputs.read_bytes(text.encode(encoding), name)]

    assert [each.title for each in documents] == ["One", "Two"]
    assert documents[0].text == "Café crème"


@pytest.mark.parametrize("name", ["urls.txt", "urls.csv", "-"])
@pytest.mark.parametrize(
    "text",
    [
        "http://a.example/x,y\nb.example\n",
        '# Sites\r\n\r\n "http://a.example/x,y",\r\nb.example,\r\n',
        'URL\n"http://a.example/x,y"\nb.example',
    ],
)
def test_a_file_of_urls_is_many_documents(name, text):
    found = [item.bare_url for item in inputs.read_bytes(text.encode("utf-16"), name)]

    assert found == ["http://a.example/x,y", "http://b.example"]


@pytest.mark.parametrize(
    "text", ["See this:\nhttp://a.example/\n", "3.14\n", "Dear Ann, hello\nText, and more, to come"]
)
def test_prose_stays_one_document(text):
    (found,) = inputs.read_bytes(text.encode(), "a.txt")

    assert found.form is inputs.Form.TEXT


def test_a_broken_table_names_the_line_after_the_rows_before_it():
    good, bad = inputs.read_bytes(b"id,text\n7,fine\n8,one,too many\n", "a.csv")

    assert (good.id, bad.id) == ("7", "a.csv:3")
    assert "more cells than the header" in bad.reason
