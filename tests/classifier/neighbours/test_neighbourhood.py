import pickle
import random

import pytest
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline

from rubricator.classifier.datasets import Example
from rubricator.classifier.document import Document
from rubricator.classifier.errors import InputError
from rubricator.classifier.estimators import OneVsAllSVM
from rubricator.classifier.neighbours import Neighbourhood, read_struck_out
from rubricator.classifier.training.vectorizer import DocumentVectorizer


def page(url, text, *links, topic=None):
    return Example(Document(url=url, text=text, links=links), topic and (topic,))


SITE = [
    page(
        "http://a.example/~jo/",
        "home",
        "https://WWW.a.example:443/%7Ejo/near.html#top",
        "http://a.example/other/index.html",
        "http://b.example",
        "http://gone.example/",
    ),
    page("http://a.example/~jo/near.html", "near", "http://a.example/~jo/second.html"),
    page("http://a.example/~jo/second.html", "second", "http://a.example/~jo"),
    page("http://a.example/other/", "other"),
    page("http://b.example/", "advert", "http://a.example/~jo/hidden.html"),
    page("http://a.example/~jo/hidden.html", "hidden"),
]


@pytest.mark.parametrize(
    ("scheme", "depth", "expected"),
    [
        ("base", 2, ""),
        ("same-dir", 1, "near"),
        ("same-dir", 9, "near second"),
        ("same-server", 2, "near other second"),
        ("greedy", 1, "near other advert"),
        ("greedy", 2, "near other advert second hidden"),
        ("modified", 2, "near other second"),
    ],
)
def test_each_scheme_joins_its_own_neighbours(tmp_path, scheme, depth, expected):
    (listing := tmp_path / "noise.txt").write_text("\ufeff# adverts\r\n\r\nb.example/*\r\n")
    around = Neighbourhood(SITE, scheme, depth, read_struck_out(listing))
    home, whole = SITE[0].document, Document(text=f"home {expected}", url=SITE[0].document.url)

    assert " ".join(each.text for each in around.neighbours(home)) == expected
    joined = DocumentVectorizer(neighbours=around).fit([home]).bags([home])[0]
    assert set(joined.keys) >= set(DocumentVectorizer().fit([home]).bags([whole])[0].keys)


def test_what_a_scheme_lacks_is_named():
    with pytest.raises(InputError, match="--struck-out"):
        Neighbourhood(SITE, "modified")
    with pytest.raises(InputError, match="URLs"):
        Neighbourhood([page("", "text")], "greedy")


def test_auto_learns_from_the_lists_that_a_page_is_on():
    """Half of the pages say nothing, and every page links to a misleading one."""
    chance, pages, lists = random.Random(0), [], []
    for site in range(24):
        topic = ("chess", "garden")[site % 2]
        urls = [f"http://site{site}.example/{number}" for number in range(6)]
        lists.append(page(f"http://site{site}.example/", "index", *urls))
        for number, url in enumerate(urls):
            noise = f"http://site{chance.randrange(24)}.example/1"
            text = topic if number % 2 else "welcome"
            pages.append(page(url, f"{text} {site:02}{number}", noise, topic=topic))
    documents, classes = [each.document for each in pages], [each.topics[0] for each in pages]

    def accuracy(scheme):
        vectorizer = DocumentVectorizer(neighbours=Neighbourhood(pages + lists, scheme))
        pipeline = pickle.loads(pickle.dumps(make_pipeline(vectorizer, OneVsAllSVM())))
        return cross_val_score(pipeline, documents, classes, cv=3).mean()

    assert accuracy("auto") > 0.95
    assert max(accuracy("base"), accuracy("greedy")) < 0.85
