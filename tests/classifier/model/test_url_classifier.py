from dataclasses import replace

import numpy as np
import pytest

from harness.samples import RECIPE_TEXT
from rubricator.classifier.document import Document, Kind
from rubricator.classifier.features.addresses import FIRST_LISTING, SHARED, SUFFIX
from rubricator.classifier.features.hosts import HostTable
from rubricator.classifier.model.model import Model

LISTED = ("plain.com", "plain.co.uk", "tenant.blogs.com", "xn--e1afmkfd.xn--p1ai", "pages.com")


@pytest.fixture(scope="module")
def listing(model):
    """The shipped model, but with a list of its own on which every host is a casino."""
    urls = model.parts.url_classifiers[0]
    bounds = np.repeat(urls.listings[:1], 2, axis=0)
    bounds[1, 0, urls.topics.index("gambling")] = 12
    codes = dict.fromkeys(LISTED, FIRST_LISTING) | {"co.uk": SUFFIX}
    codes |= {"blogs.com": SHARED, "users.pages.com": SHARED}
    own = replace(urls, hosts=HostTable.of(codes), listings=bounds)
    return Model(model.parts._replace(url_classifiers=(own,)))


def is_listed(model, url):
    return bool(model.parts.url_classifiers[0].score([url]).listings[0])


@pytest.mark.parametrize(
    "url",
    [
        "plain.com",
        "HTTPS://WWW.PLAIN.COM/",
        "https://plain.com.:8443/page",
        "https://deep.below.plain.co.uk?query",
        "https://pl%61in%2Ecom/",
        "https://school.org@plain.com/",
        "https://school.org:80%2f@plain.com/",
        "https://a@school.org@plain.com/",
        "https://plain.com\\@school.org/",
        "https://plain.com#@school.org/",
        "https://plain.com?%40school.org/",
        f"https://{'padding.' * 100}plain.com/",
        "https://tenant.blogs.com/post",
        "https://пример.рф/",
        "https://XN--E1AFMKFD.xn--p1ai/",
    ],
)
def test_listed_host_is_found_however_it_is_written(listing, url):
    assert is_listed(listing, url)
    assert listing.classify_urls([url])[0].topics[0] == "gambling"


@pytest.mark.parametrize(
    "url",
    [
        "https://explain.com/",
        "https://plain.com.school.org/",
        "https://school.org/plain.com",
        "https://school.org/?next=https://plain.com/",
        "school.org/out/https://plain.com/%20",
        "https://plain.com@school.org/",
        "https://plain.com%2f@school.org/",
        "https://school.org\\@plain.com/",
        "https://school.org/@plain.com",
        "https://other.co.uk/",
    ],
)
def test_listed_name_inside_another_sites_url_proves_nothing(listing, url):
    assert not is_listed(listing, url)


@pytest.mark.parametrize("host", ["blogs.com", "other.blogs.com", "ann.users.pages.com"])
def test_shared_host_inherits_from_no_tenant_and_no_owner(listing, host):
    assert not is_listed(listing, f"https://{host}/")


@pytest.mark.parametrize("platform", ["blogspot.com", "wordpress.com", "tumblr.com", "github.io"])
def test_tenant_of_a_real_platform_is_judged_by_its_own_name(model, platform):
    hosts = (platform, f"annas-baking.{platform}", f"best-online-casino-slots.{platform}")
    front, baking, casino = model.classify_urls([f"https://{host}/" for host in hosts])

    assert not {"adult", "gambling", "phishing"} & {*front.topics, *baking.topics}
    assert "gambling" in casino.topics


@pytest.mark.parametrize(
    ("written", "plain"),
    [
        ("HTTP://www.Chess-Club.example:8080/Openings/", "chess-club.example/openings"),
        ("chess.example/openings#top", "chess.example/openings"),
        ("https://ann:secret@chess.example/", "chess.example"),
        ("https://xn--80aodfsg.example/%D0%B8%D0%B3%D1%80%D1%8B", "казино.example/игры"),
    ],
)
def test_spelling_of_a_url_changes_no_score(model, written, plain):
    first, second = model.classify_urls([written, plain])

    assert first.scores == second.scores


def test_page_has_the_listed_topic_of_its_host_whatever_it_says(listing):
    page = Document(url="https://plain.com/", text=RECIPE_TEXT)

    assert {"gambling", "food"} <= set(listing.classify(page).topics)
    assert listing.explain(page, ["gambling"])["gambling"][0].text == "plain.com is a listed host"


def test_batch_gives_what_each_url_gives_alone(model):
    urls = ["https://casino-poker-news.example/", "", "https://www.bbc.co.uk/sport/football"]

    results = model.classify_urls(urls)
    probabilities, assigned = model.score_urls(urls)

    assert results == [model.classify(Document(Kind.URL, url)) for url in urls]
    assert [list(each.scores.values()) for each in results] == probabilities.tolist()
    for result, marks in zip(results, assigned, strict=True):
        topics = np.array(model.topics)[marks].tolist()
        assert list(result.topics) == sorted(topics, key=result.scores.get, reverse=True)
    assert model.classify_urls([]) == []
