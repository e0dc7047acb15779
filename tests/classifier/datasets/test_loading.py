import gzip
import json
import mailbox

import pytest

from harness.samples import HAM, SPAM
from rubricator.classifier.datasets import Example, load_corpus, topic_name
from rubricator.classifier.datasets.example import groups_of
from rubricator.classifier.document import Document, Kind
from rubricator.classifier.errors import InputError

CSV = (
    'text,topics\n"Café, ""crème""\nbrûlée à côté",food\nPawn,"chess, go"\nRain,none\nWho knows,\n'
)
ROWS = [
    ('Café, "crème"\nbrûlée à côté', ("food",)),
    ("Pawn", ("chess", "go")),
    ("Rain", ()),
    ("Who knows", None),
]


def write(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return path


def rows(*sources, **options):
    return [(each.document.text, each.topics) for each in load_corpus(*sources, **options).examples]


def topics(*sources):
    return [example.topics for example in load_corpus(*sources).examples]


def separated(mark):
    return CSV.replace(", ", "\0").replace(",", mark).replace("\0", ", ")


@pytest.mark.parametrize(
    "content",
    [
        CSV,
        CSV.replace("\n", "\r\n").encode("utf-8-sig"),
        CSV.encode("cp1252"),
        separated("\t").encode("utf-16"),
        "sep=;\n" + separated(";"),
        "My examples,\n,\n" + CSV.replace("text,topics", " Body , Label,") + ",\n\n",
    ],
)
def test_csv_is_read_however_a_spreadsheet_saved_it(tmp_path, content):
    assert rows(write(tmp_path / "a.CSV", content)) == ROWS


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("text,topic\nsalt, pepper,food\n", r"a\.csv:2: more cells"),
        ('topic,text\nfood,salt\nfood,"open\nchess,pawn\n', r"a\.csv:3: unexpected end"),
        ("text,kind\nsalt,food\n", "--label-field"),
        ("text,topic,Topic\nsalt,food,home\n", "same name"),
        ("text,topic\n", "no document"),
    ],
)
def test_csv_that_could_be_misread_is_refused(tmp_path, content, cause):
    with pytest.raises(InputError, match=cause):
        load_corpus(write(tmp_path / "a.csv", content))


def test_json_lines_keep_their_good_records(tmp_path):
    records = [
        {"html": "<meta charset=koi8-r><p>шах", "kinds": ["Chess", "site:a"], "split": "Test"},
        {"text": "unlabelled", "kinds": [], "labels_by": "none"},
        {"text": 7, "kinds": []},
        {"text": "odd", "kinds": [{}]},
    ]
    lines = "\n".join(json.dumps(each, ensure_ascii=False) for each in records) + "\n{broken"
    path = write(tmp_path / "a.jsonl.gz", gzip.compress(lines.encode()))

    corpus = load_corpus(path, label_field="kinds", ignore=["site:*"])

    found = [(each.document.text, each.topics, each.split) for each in corpus.examples]
    assert found == [("шах", ("chess",), "test"), ("unlabelled", None, "")]
    assert [item.id[-1] for item in corpus.skipped] == ["3", "4", "5"]


def test_a_page_keeps_all_its_links(tmp_path):
    html = "".join(f'<a href="{number}">link</a>' for number in range(80))
    record = {"url": "http://a.example/", "html": html, "topics": ["chess"]}

    (example,) = load_corpus(write(tmp_path / "a.jsonl", json.dumps(record))).examples

    assert len(example.links) == 80


def test_folders_name_their_topics(tmp_path):
    write(tmp_path / "Food & Drink" / "deep" / "a.html", "<p>Cake")
    write(tmp_path / "Food & Drink" / "b.txt", "Tea")
    write(tmp_path / "Food & Drink" / "c.png", b"\x89PNG\0")
    write(tmp_path / "ham" / "a.eml", HAM)
    write(tmp_path / "README.txt", "My examples")
    write(tmp_path / ".git" / "HEAD", "ref")
    (tmp_path / "empty").mkdir()

    corpus = load_corpus(tmp_path)

    assert [each.topics for each in corpus.examples] == [("food-drink",), ("food-drink",), ()]
    assert corpus.examples[2].document.kind is Kind.MAIL
    assert [item.id.rpartition("/")[2] for item in corpus.skipped] == [
        "c.png",
        "README.txt",
        "empty",
    ]
    assert topics(tmp_path / "ham", f"Baking={tmp_path}/Food & Drink/deep") == [(), ("baking",)]


def test_mailboxes_name_their_topics(tmp_path):
    box = mailbox.mbox(tmp_path / "spam.mbox")
    box.add(SPAM)
    box.add(SPAM)
    box.close()
    mailbox.Maildir(tmp_path / "invoices").add(HAM)

    assert topics(tmp_path) == [("invoices",), ("spam",), ("spam",)]
    assert topics(tmp_path / "spam.mbox", tmp_path / "invoices")[1:] == [("spam",), ("invoices",)]


def test_a_whole_maildir_is_labelled_by_its_folders(tmp_path):
    box = mailbox.Maildir(tmp_path / "Maildir")
    box.add(HAM)
    for name in ("Junk", "Orders", "Sent", "Trash"):
        box.add_folder(name).add(SPAM)

    assert topics(tmp_path / "Maildir") == [(), ("spam",), ("orders",)]


@pytest.mark.parametrize(
    ("label", "name"),
    [(" Real_Estate ", "real-estate"), ("C++", "c++"), ("#C#", "c#"), ("Шахматы\r\n", "шахматы")],
)
def test_labels_become_plain_names(label, name):
    assert topic_name(label) == name


def test_a_site_shares_a_fold_unless_it_is_most_of_a_topic():
    def page(host, number, topic):
        return Example(Document(url=f"http://{host}/{number}", text=f"{host} {number}"), (topic,))

    spread = [page(f"site{number // 2}.example", number, "chess") for number in range(10)]
    single = [page("go.example", number, "go") for number in range(10)]

    groups = groups_of([*spread, *single, single[0]])

    assert (len(set(groups[:10])), len(set(groups[10:]))) == (5, 10)
