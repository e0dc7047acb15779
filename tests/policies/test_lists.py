import os

import pytest

from rubricator.policies import lists
from rubricator.policies.errors import PolicyError
from rubricator.policies.lint import warnings_for
from rubricator.policies.lists import ListCache, Lists
from tests.policies.deciding import blocks, decide, early, load, mail, one_rule, result, web


@pytest.fixture
def listing(tmp_path):
    def make(content, when="list: bad", more="", head=""):
        (tmp_path / "bad").write_bytes(content.encode() if isinstance(content, str) else content)
        return one_rule(when, f"lists: {{bad: {{path: bad, {more}}}}}\n{head}", tmp_path / "p.yaml")

    return make


@pytest.mark.parametrize(
    "content",
    [
        "one.example\nxn--e1afmkfd.xn--p1ai\n",
        "\ufeff# Our list\r\n\r\n  ONE.example.  # why\r\nпример.рф",
        "one.example\r\nпример.рф\r\n".encode("utf-16"),
        "127.0.0.1 localhost\n::1 localhost ip6-localhost\n0.0.0.0\tone.example пример.рф\n",
        ".one.example\n*.пример.рф\n",
        '"https://one.example/",\n||пример.рф^\n',
    ],
)
def test_a_list_in_any_common_form_covers_its_hosts_and_their_subdomains(listing, content):
    policy = listing(content)

    assert early(policy, web("https://www.one.example/x")) == "block"
    assert early(policy, web("https://xn--e1afmkfd.xn--p1ai/")) == "block"
    for other in ("someone.example", "example", "localhost", "127.0.0.1", "0.0.0.0"):
        assert not blocks(policy, web(f"http://{other}/"))
    assert warnings_for(policy) == []


def test_a_ut1_folder_lists_hosts_addresses_and_pages(tmp_path):
    folder = tmp_path / "gambling"
    folder.mkdir()
    (folder / "domains.0").write_text("one.example\n")
    (folder / "domains.1").write_text("192.0.2.1\n")
    (folder / "urls").write_text("two.example/casino/\ntwo.example/forum.php?f=60\n")
    (folder / "usage").write_text("black\n")
    policy = one_rule("list: g", "lists: {g: gambling}", tmp_path / "p.yaml")

    listed = [
        "one.example",
        "192.0.2.1/",
        "www.two.example/Casino/a?b",
        "two.example/forum.php?f=60&p=2",
    ]
    others = ["two.example/", "two.example/casinos", "two.example/forum.php?f=600", "black/"]
    assert all(blocks(policy, web(f"http://{url}")) for url in listed)
    assert not any(blocks(policy, web(f"http://{url}")) for url in others)


def test_a_list_gives_its_topic_to_pages(listing):
    policy = listing("one.example", "topics: {any: gambling, min_score: 0.99}", "topic: Gambling")
    context = web("https://one.example/")

    assert early(policy, context) == "block"
    assert decide(policy, context, result("news")).topics == ("gambling", "news")


def test_a_list_gives_its_topic_to_links(listing):
    policy = listing("one.example", "links: {any: phishing, min_count: 2}", "topic: phishing")
    links = ["https://one.example/a", "https://two.example/", "http://x.one.example/b"]
    one_guessed = result(links=["phishing", "news"])

    assert blocks(policy, mail(), policy.count_listed_links(result(), links))
    assert not blocks(policy, mail(), policy.count_listed_links(one_guessed, links[:2]))


@pytest.mark.parametrize("never", ["{lists: bad}", "{topics: finance}", "[one.example]"])
def test_a_host_stays_encrypted_by_list_topic_or_name(listing, never):
    policy = listing("one.example", more="topic: finance", head=f"never_decrypt: {never}")

    assert policy.leaves_encrypted("WWW.one.example")
    assert not policy.leaves_encrypted("two.example")


def test_banks_and_updates_stay_encrypted_until_the_hosts_are_replaced():
    assert load("default: allow").leaves_encrypted("www.paypal.com")
    assert load("never_decrypt: {topics: health}").leaves_encrypted("deb.debian.org")
    assert not load("never_decrypt: {hosts: []}").leaves_encrypted("www.paypal.com")


def test_large_overlapping_lists_hold_exactly_their_entries(tmp_path):
    steps = {"even": 2, "third": 3}
    for name, step in steps.items():
        (tmp_path / name).write_text("".join(f"h{n}.example\n" for n in range(0, 60_000, step)) * 2)

    loaded = Lists({name: [tmp_path / name] for name in steps})

    for n in range(60_000):
        assert set(loaded.holding(f"h{n}.example")) == {k for k in steps if n % steps[k] == 0}


def test_a_few_bad_lines_are_skipped_and_reported(listing):
    policy = listing("one.example\nsee our website\ntwo.example\n")

    assert blocks(policy, web("https://two.example/"))
    assert "bad:2" in warnings_for(policy)[0].text


@pytest.mark.parametrize(
    ("make", "words"),
    [
        (lambda path: None, "No such file"),
        (lambda path: path.mkdir(), "one category's folder"),
        (lambda path: path.write_text("<html>\n<h1>Not found</h1>\n"), "not hosts or URLs"),
        (lambda path: path.write_text("x" * 100_000), "endless line"),
        (lambda path: path.write_text("a.example\n" * 101), "over 100 entries"),
        (os.mkfifo, "not a plain file"),
    ],
)
def test_a_list_that_cannot_be_used_refuses_the_policy(tmp_path, monkeypatch, make, words):
    monkeypatch.setattr(lists, "MAX_ENTRIES", 100)
    make(tmp_path / "bad")

    with pytest.raises(PolicyError, match=rf"p\.yaml:3: .*{words}"):
        load("default: allow\nlists:\n  bad: bad", tmp_path / "p.yaml")


def test_lists_are_read_again_only_when_their_files_change(tmp_path):
    paths, cache = {"bad": [tmp_path / "bad"]}, ListCache()
    (tmp_path / "bad").write_text("one.example\n")
    first = cache.read(paths)

    assert cache.read(paths) is first
    (tmp_path / "bad").write_text("other.example\n")
    assert cache.read(paths).holding("other.example") == ["bad"]


def test_a_listed_site_is_not_reached_through_a_translator_or_an_archive(listing):
    policy = listing("one.example")

    assert early(policy, web("https://one-example.translate.goog/a")) == "block"
    assert early(policy, web("https://web.archive.org/web/2024/http://one.example/")) == "block"
    assert not blocks(policy, web("https://two-example.translate.goog/a"))


def test_a_list_gives_its_topic_to_a_link_that_a_gateway_rewrote(listing):
    policy = listing("one.example", "links: phishing", "topic: phishing")
    link = "https://eur01.safelinks.protection.outlook.com/?url=https%3A%2F%2Fone.example%2F"

    assert blocks(policy, mail(), policy.count_listed_links(result(), [link]))
