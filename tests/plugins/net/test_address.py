import pytest

from rubricator.classifier.errors import RubricatorError
from rubricator.plugins.net.address import Address


@pytest.mark.parametrize(
    ("text", "is_loopback"),
    [
        ("127.0.0.1:25", True),
        ("[::1]:25", True),
        ("localhost:0", True),
        ("unix:/run/a:b.sock", True),
        ("0.0.0.0:25", False),
        ("[::]:25", False),
        ("localhost.example.org:25", False),
    ],
)
def test_address_prints_as_written_and_knows_its_reach(text, is_loopback):
    assert str(Address.parse(text)) == text
    assert Address.parse(text).is_loopback == is_loopback


@pytest.mark.parametrize("text", ["", "25", ":25", "a", "a:65536", "::1:25", "http://a:1", "unix:"])
def test_what_is_no_address_is_refused(text):
    with pytest.raises(RubricatorError, match="HOST:PORT"):
        Address.parse(text)
