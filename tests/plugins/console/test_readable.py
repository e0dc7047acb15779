import pytest

from rubricator.plugins.console.readable import readable_host, readable_url
from rubricator.policies.normalise import plain_host


@pytest.mark.parametrize(
    "host",
    ["bücher.example", "пример.рф", "сахар.рф", "例えば.example", "مثال.example", "भारत.example"],
)
def test_a_host_in_one_script_is_shown_in_it(host):
    assert readable_host(plain_host(host)) == readable_host(host) == host


@pytest.mark.parametrize(
    "label",
    [
        "p\u0430ypal",  # One Cyrillic letter.
        "\u0430\u0440\u0440\u04cf\u0435",  # All Cyrillic.
        "g\u03bf\u03bfgle",
        "\u0261oogle",
        "m\u0131crosoft",
        "com\u30celogin",
        "com\u2044login",
    ],
)
def test_a_host_that_could_pass_for_another_is_shown_in_punycode(label):
    encoded = f"xn--{label.encode('punycode').decode()}.example"

    assert readable_host(encoded) == readable_host(f"{label}.example") == encoded


def test_a_paths_letters_are_decoded():
    url = "https://xn--bcher-kva.example:81/%D0%B8%D0%B3%D1%80%D1%8B/caf%c3%a9"

    assert readable_url(url) == "https://bücher.example:81/игры/café"


@pytest.mark.parametrize(
    "url",
    [
        "https://a.example/%E2%80%AEgpj.exe",
        "https://a.example/a%2Fb%0A%20%25D0",
        "https://a.example/%E2%88%95%E3%85%A4%C2%A0%E2%80%8B",
        "https://a.example/%E9t%E9",
        "https://a.example@a.example/",
        "http://[::1]:8080/",
        "http://xn--apple-.example/",
        "<>",
    ],
)
def test_what_could_deceive_stays_as_it_was_written(url):
    assert readable_url(url) == url
