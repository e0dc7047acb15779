import pytest

from rubricator.policies.normalise import host_of, locate, plain_address, plain_host
from rubricator.policies.patterns import parse_url_pattern


@pytest.mark.parametrize(
    ("written", "host"),
    [
        ("2130706433", "127.0.0.1"),
        ("[::1]", "::1"),
        ("[::ffff:127.0.0.1]", "127.0.0.1"),
        ("%6cisted.example", "listed.example"),
        ("Bücher。example.", "xn--bcher-kva.example"),
    ],
)
def test_a_host_has_one_spelling_alone_or_in_a_url(written, host):
    assert plain_host(written) == host_of(f"http://{written}/") == host


@pytest.mark.parametrize("asked", ["kill+myself", "kill%20myself", "Kill%2Bmyself"])
@pytest.mark.parametrize("written", ["kill+myself", "kill%20myself", "kill myself"])
def test_a_space_in_a_query_matches_however_it_is_spelt(written, asked):
    pattern = parse_url_pattern(f"*/search?*q=*{written}*")

    assert pattern.matches(locate(f"https://find.example/search?q=how+to+{asked}"))
    assert not pattern.matches(locate("https://find.example/search?q=kill+weeds"))


@pytest.mark.parametrize(
    "written",
    [
        "<kid(x)@example.org>",
        "@relay.example:kid@example.org",
        "Kid <KID@Example.org.>",
        '"k\\id"@example.org',
        '<"kid@example.org">',
    ],
)
def test_an_address_has_one_spelling(written):
    assert plain_address(written) == "kid@example.org"
