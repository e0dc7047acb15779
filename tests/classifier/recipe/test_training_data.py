import io
import json
import lzma
import tarfile

import pytest

from rubricator.classifier.document import Document, Kind, MailFacts
from rubricator.classifier.errors import InputError
from rubricator.classifier.recipe.mail_data import LabelledMessage, labelled_mail
from rubricator.classifier.recipe.page_data import LabelledPage, labelled_pages, page_labels
from rubricator.classifier.recipe.sources import OWN_DATA, training_mail, training_records
from rubricator.classifier.recipe.topics import HARMS, TOPICS, URL_TOPICS
from rubricator.classifier.recipe.url_data import merged_urls, url_labels


def urls(*rows):
    return merged_urls({"source": source, "url": url, "topics": of} for source, url, of in rows)


def test_only_train_splits_of_named_and_allowed_sources_are_trained_on(tmp_path, caplog):
    pages, mail = tmp_path / "pages", tmp_path / "mail"
    pages.mkdir()
    mail.mkdir()
    lines = "".join(json.dumps({"split": split}) + "\n" for split in ("train", "test"))
    for source in ("wcxb", "recipes", "newcomer"):
        (pages / f"{source}.jsonl.xz").write_bytes(lzma.compress(lines.encode()))
    for source in ("trec07", "phishing-pot", "nazario", "wcxb"):
        with tarfile.open(mail / f"{source}.tar.xz", "w:xz") as archive:
            for name in ("train/spam/1.eml", "test/ham/2.eml"):
                archive.addfile(tarfile.TarInfo(name), io.BytesIO())

    assert list(training_records(pages)) == [{"split": "train", "source": "wcxb"}]
    assert list(training_mail(mail)) == [("trec07", "spam", b"")]
    assert "not read: newcomer" in caplog.text
    assert "missing: adult-outlines" in caplog.text


def test_a_folder_without_data_is_named(tmp_path):
    with pytest.raises(InputError, match=str(tmp_path)):
        list(training_records(tmp_path))


def test_spellings_of_one_url_are_merged():
    [entry] = urls(
        ("a", "https://WWW.Shop.example/", ["shopping"]), ("b", "shop.example", ["pets"])
    )

    assert (entry.url, entry.topics) == ("shop.example", {"shopping", "pets"})


def test_a_casino_listed_only_under_games_is_no_example_against_gambling():
    labels = url_labels(urls(("a", "casino.example", ["games"]), ("a", "go.example", ["games"])))

    assert labels.weights[:, URL_TOPICS.index("gambling")].tolist() == [0, 1]


def test_a_missing_label_is_not_a_negative():
    weights = page_labels([LabelledPage("vk-titles", "1", "ru", (), Document(title="x"))]).weights[
        0
    ]

    assert [topic for topic, weight in zip(TOPICS, weights, strict=True) if weight] == [
        "adult",
        *HARMS,
    ]


def test_marks_of_the_source_are_taken_out_of_mail(tmp_path):
    def post(number):
        text = f"Thought {number} from John Doe\nTo leave the list, write to the list's owner"
        document = Document(Kind.MAIL, title="[SPAM] Offer", text=text, mail=MailFacts())
        return LabelledMessage("linux-lists", "spam" if number else "ham", document)

    cleaned = labelled_mail(map(post, range(30)), [], tmp_path)[1].document

    assert (cleaned.title, cleaned.text.strip()) == ("Offer", "Thought 1 from")


def test_model_written_texts_are_well_formed():
    pages = list(labelled_pages([], OWN_DATA))
    ham = LabelledMessage("inbox", "ham", Document(Kind.MAIL, mail=MailFacts()))

    assert {topic for page in pages for topic in page.topics} == set(TOPICS)
    assert {each.label for each in labelled_mail([ham], [], OWN_DATA)} == {
        "ham",
        "spam",
        "phishing",
    }
