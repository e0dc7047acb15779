import pytest
from ada_url import URL
from hypothesis import given, settings
from hypothesis import strategies as st

from rubricator.classifier.features.addresses import Addresses, _decoded, locate
from rubricator.classifier.reading.links import Resolver
from rubricator.classifier.reading.urls import host_in, parse_url, unicode_host, web_link


def joined(*pieces, most=4):
    return st.lists(st.sampled_from(pieces), max_size=most).map("".join)


ODD = (*"%\\@:#?'\"^|`{\t.-_Aü", "%2e", "%6c", "..", "0x7f", "1", "xn--bcher-kva")
HOSTS = st.tuples(
    joined("", "", "www.", "a.", *ODD, most=2),
    st.just("site"),
    joined(".org", ".org", *ODD, most=2),
).map("".join)
PATHS = joined(*["/", "page"] * 8, *ODD, most=5)
URLS = st.builds("{}{}/{}".format, st.sampled_from(["http://", "https://"]), HOSTS, PATHS)
quick = settings(max_examples=500, derandomize=True, deadline=None)


@pytest.mark.parametrize(
    ("url", "host", "path"),
    [
        ("http://2130706433/", "127.0.0.1", "/"),
        ("http://0x7f.1", "127.0.0.1", "/"),
        ("http://[0::1]:81/a", "[::1]", "/a"),
        ("http://%6cisted.example/", "listed.example", "/"),
        ("HTTP:\\\\Listed.example\\a/../b", "listed.example", "/b"),
        ("http://bank.example%2f@other.example/", "other.example", "/"),
        ("bücher.example:8080/a", "xn--bcher-kva.example", "/a"),
        ("/only/a/path", "", "/only/a/path"),
        ("http://listed.example:99999/a", "listed.example", "/a"),
        ("http://listed.example/\ud800", "listed.example", "/\ud800"),
    ],
)
def test_a_url_is_read_as_a_browser_reads_it_or_else_as_written(url, host, path):
    assert (parse_url(url).host, parse_url(url).path, host_in(url)) == (host, path, host)


@quick
@given(URLS)
def test_the_shortcuts_agree_with_ada(url):
    if URL.can_parse(url):
        ours, theirs = parse_url(url), URL(url)
        assert (ours.origin, ours.path) == (theirs.origin, theirs.pathname)
        assert ours.query.removeprefix("?") == theirs.search.removeprefix("?")
        assert host_in(url) == theirs.hostname


@quick
@given(st.one_of(URLS, PATHS, HOSTS.map("//{}".format)))
def test_a_link_leads_where_ada_says(link):
    page = "https://home.example/a/b"
    if link.partition("#")[0] and (target := web_link(link, page)):
        assert parse_url(Resolver(page).resolve(link)) == parse_url(target)


@quick
@given(URLS)
def test_the_compiled_path_sees_the_parsers_host_and_page(url):
    text = Addresses.of([url]).text
    start, stop, path = locate(text, 0, len(text))

    host = unicode_host(parse_url(url).host.lower()).removesuffix(".").removeprefix("www.")
    page = _decoded(url).encode("latin-1")[
        len(b"http://") + len(unicode_host(host_in(url)).encode()) :
    ]
    assert bytes(text[start:stop]).decode() == host.lower()
    assert bytes(text[path:]).partition(b"#")[0] == page
