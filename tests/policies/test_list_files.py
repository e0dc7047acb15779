import bz2
import gzip
import lzma

import pytest

from rubricator.policies.errors import PolicyError
from rubricator.policies.lint import warnings_for
from tests.policies.deciding import blocks, one_rule, web


@pytest.fixture
def listing(tmp_path):
    def make(text):
        (tmp_path / "bad").write_text(text)
        return one_rule("list: bad", "lists: {bad: bad}", tmp_path / "p.yaml")

    return make


@pytest.mark.parametrize(("suffix", "packer"), [("gz", gzip), ("bz2", bz2), ("xz", lzma)])
def test_a_category_may_be_packed_but_not_cut_short(tmp_path, suffix, packer):
    packed = packer.compress(b"one.example\r\n")
    (tmp_path / f"domains.{suffix}").write_bytes(packed)
    (tmp_path / "urls").write_text("192.0.2.0/24\n")
    policy = one_rule("list: g", "lists: {g: .}", tmp_path / "p.yaml")

    assert blocks(policy, web("http://one.example/"))
    assert blocks(policy, web("http://192.0.2.0/24"))
    assert not blocks(policy, web("http://192.0.2.9/"))
    (tmp_path / f"domains.{suffix}").write_bytes(packed[:-9])
    with pytest.raises(PolicyError, match="cannot be unpacked"):
        one_rule("list: g", "lists: {g: .}", tmp_path / "p.yaml")


@pytest.mark.parametrize(
    ("line", "inside", "outside"),
    [
        ("198.51.100.0/24 ; why", "198.51.100.255", "198.51.101.0"),
        ("198.51.100.0/24", "[::ffff:198.51.100.7]", "198.51.100.7.example"),
        ("198.51.100.7/255.255.255.0", "3325256705", "198.51.99.255"),
        ("198.51.100.3 - 198.51.100.9", "198.51.100.9", "198.51.100.10"),
        ("2001:DB8:1::/48", "[2001:db8:1:f::1]", "[2001:db8:2::1]"),
    ],
)
def test_a_network_covers_its_addresses(listing, line, inside, outside):
    policy = listing(line)

    assert blocks(policy, web(f"http://{inside}/x"))
    assert not blocks(policy, web(f"http://{outside}/x"))


@pytest.mark.parametrize(
    "line",
    [
        'shop.example##iframe[src^="https://a.example/"]',
        'a.example,shop.example#?#div:has(> a[href="/x"])',
        "shop.example#@#.ad",
        "shop.example#%#//scriptlet('x')",
        "@@||shop.example/",
        "||shop.example^$third-party",
        "||shop.example/$script,domain=a.example",
        "|https://shop.example/|",
        "||example.",
        "https://shop.example/#!abc",
        "shop.example/#abc",
        "[Adblock Plus 2.0]\n.shop.example",
    ],
)
def test_a_line_for_a_part_of_a_site_does_not_block_it(listing, line):
    policy = listing(f"{line}\n||ads.example^\n||worse.example^$all\n")

    assert not blocks(policy, web("https://shop.example/"))
    assert blocks(policy, web("https://ads.example/"))
    assert blocks(policy, web("https://worse.example/"))
    assert "skipped" in warnings_for(policy)[0].text


@pytest.mark.parametrize(
    "when",
    [
        "sender: bl.txt",
        "sender: /etc/senders.d/blocked",
        "recipient: [a@example.org, Staff.CSV]",
        "host: bl.txt",
        "url: lists/bl.txt",
        "url: 198.51.100.0/24",
        "user: pupils.lst",
    ],
)
def test_a_file_or_network_in_the_place_of_a_name_is_warned_of(when):
    assert "never matches" in warnings_for(one_rule(when))[0].text


@pytest.mark.parametrize("when", ["sender: a.zip", "url: a.example/bl.txt", 'url: "*/*.txt"'])
def test_a_name_that_only_resembles_a_file_is_not(when):
    assert warnings_for(one_rule(when)) == []
