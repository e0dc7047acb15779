from dataclasses import replace

import numpy as np
import pytest

from harness.samples import CASINO_TEXT, RECIPE_TEXT
from rubricator.classifier.document import Document
from rubricator.classifier.errors import InputError
from rubricator.classifier.model.model import Model
from rubricator.classifier.recipe.host_list import listed_hosts, with_listed_hosts
from rubricator.classifier.recipe.refit_urls import with_url_classifier
from rubricator.classifier.recipe.settled_hosts import Listing, settled_hosts
from rubricator.classifier.recipe.url_data import merged_urls


def topics_listed(*rows, popular=None, settled=None):
    entries = merged_urls({"source": s, "url": url, "topics": topics} for s, url, topics in rows)
    listed = listed_hosts(entries, popular or {}, settled or {})
    return {host: listing.topics for host, listing in listed.items()}


def test_only_whole_sites_are_listed_and_never_for_phishing():
    assert topics_listed(
        ("ut1", "bets.example", ["gambling"]),
        ("dmoz", "portal.example/~tenant", ["adult"]),
        ("phishing-aung", "hacked.example", ["phishing"]),
        ("ut1", "paper.example", ["adult"]),
        *(("reddit", f"paper.example/{number}", ["news"]) for number in range(3)),
    ) == {"bets.example": {"gambling"}, "paper.example": set()}


def test_popularity_alone_vouches_for_nothing_and_one_list_bars_no_known_site():
    popular = {
        "unknown.example": {},
        "shop.example": {"ut1": ["games"], "chrome-topics": ["shopping"]},
        "arcade.example": {"ut1": ["games"], "chrome-topics": ["games", "arts"]},
    }

    assert topics_listed(popular=popular) == {
        "shop.example": {"shopping"},
        "arcade.example": {"games", "arts"},
    }


def test_a_settled_host_overrules_the_lists_on_its_subdomains_too():
    rows = ("ut1", "help.example", ["gambling"]), ("ut1", "forum.help.example", ["gambling"])
    settled = {"help.example": Listing(frozenset({"health"}), settled=True)}

    assert topics_listed(*rows, settled=settled) == {"help.example": {"health"}}


def test_a_file_of_hosts_may_be_typed_loosely(tmp_path):
    (tmp_path / "own.txt").write_bytes(
        b"\xef\xbb\xbf[Health, trusted]\r\nWWW.A.example, b.example # why\r\n\r\n[]\r\nc.example"
    )

    advice = Listing(frozenset({"health"}), settled=True, trusted=True)
    tool = Listing(frozenset(), settled=True)
    assert settled_hosts(tmp_path) == {"a.example": advice, "b.example": advice, "c.example": tool}


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ("a.example", "own.txt:1: put a heading"),
        ("[gams]", "own.txt:1: no topic 'gams'"),
        ("[games]\nhttp://a.example/", "own.txt:2: http://a.example/ is not a host"),
        ("[games]\na.example\n[]\na.example", "own.txt:4: a.example is under another heading"),
    ],
)
def test_a_fault_in_a_file_of_hosts_is_named(tmp_path, text, complaint):
    (tmp_path / "own.txt").write_text(text)

    with pytest.raises(InputError, match=complaint):
        settled_hosts(tmp_path)


@pytest.fixture(scope="module")
def settled(model):
    """The shipped model, with a table of the recipe's own files alone."""
    urls = with_listed_hosts(model.parts.url_classifiers[0], [], {})
    return Model(with_url_classifier(model.parts, urls))


def test_a_shared_host_keeps_its_topic_to_itself(settled):
    urls = ["https://www.tumblr.com/", "https://bakery.tumblr.com/"]

    assert settled.parts.url_classifiers[0].score(urls).listings.astype(bool).tolist() == [1, 0]
    assert "social" in settled.classify_urls(urls)[0].topics


def test_a_suites_tenant_is_no_phishing_by_its_address(settled):
    path = "/personal/secure-login/verify/account.php?id=1"
    hosts = "secure-login-my.sharepoint.com", "secure-login-my.sharepoint.com.a1.top"

    results = settled.classify_urls([f"https://{host}{path}" for host in hosts])

    assert ["phishing" in result.topics for result in results] == [False, True]


@pytest.mark.parametrize("text", ["", "Are you over 18? Enter. Leave."])
def test_a_known_topic_survives_an_age_gate_and_an_empty_shell(settled, text):
    result = settled.classify(Document(url="https://stake.com/", text=text))

    assert "gambling" in result.topics
    assert result.scores["gambling"] > 0.99


def test_a_rubric_reads_the_same_scores_when_the_url_topics_move(model):
    old = model.parts.url_classifiers[0]
    order = np.r_[len(old.topics) - 2 : -1 : -1, len(old.topics) - 1]
    inputs = np.r_[order, order + len(order), 2 * len(order) : len(old.heads.linear)]
    heads = replace(
        old.heads,
        linear=old.heads.linear[np.ix_(inputs, order)],
        bias=old.heads.bias[order],
        hidden=old.heads.hidden[inputs],
        output=old.heads.output.take(order, axis=1),
    )
    arrays = {
        name: getattr(old, name).take(order, axis=-1)
        for name in ("grams", "scales", "listings", "cuts")
    }
    moved = replace(old, topics=tuple(old.topics[n] for n in order), heads=heads, **arrays)
    page = Document(url="https://lucky-casino-recipes.example/", text=RECIPE_TEXT[:60])

    scores = Model(with_url_classifier(model.parts, moved)).classify(page).scores

    assert scores == pytest.approx(model.classify(page).scores, abs=1e-4)


def test_words_give_a_help_line_no_barred_topic_but_still_decide_elsewhere(settled):
    advice, platform = (
        settled.classify(Document(url=f"https://{host}/page", text=CASINO_TEXT))
        for host in ("www.gamcare.org.uk", "sites.google.com")
    )

    assert "health" in advice.topics
    assert "gambling" not in advice.topics
    assert advice.scores["gambling"] < 0.001
    assert "gambling" in platform.topics
