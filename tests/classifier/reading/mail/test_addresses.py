import pytest

from rubricator.classifier.reading.mail.addresses import first_mailbox, split_path


@pytest.mark.parametrize(
    ("path", "address"),
    [
        ("<kid(x)@example.org>", "kid@example.org"),
        ("<kid@(a (nested>) one)example.org>", "kid@example.org"),
        ("<@relay.example,@b.example:kid@example.org>", "kid@example.org"),
        ("<Scanner <a@example.com>>", "a@example.com"),
        ("< a@example.com >", "a@example.com"),
        ("<class: a @ example.com;>", "a@example.com"),
        ('<"A (b) <c>:"@Example.com>', '"A (b) <c>:"@Example.com'),
        ("<a@[IPv6:::1]>", "a@[IPv6:::1]"),
        (" a@example.com", "a@example.com"),
        ("Kid<kid@example.org>", "kid@example.org"),
        ("kid@example.org>", "kid@example.org"),
        ("<kid@example.org(x>", "kid@example.org"),
        ("<>", ""),
    ],
)
def test_an_envelope_path_gives_its_address_and_parameters(path, address):
    assert split_path(path + " SIZE=1") == (address, " SIZE=1")


@pytest.mark.parametrize("path", ["", "<a@b", '<"a@b>', "<a b@c>", "<a@b>c", "<<<a@b>>>"])
def test_a_malformed_path_is_refused(path):
    assert split_path(path) is None


def test_a_comment_does_not_change_a_headers_address():
    assert first_mailbox("Kid <kid(x)@example.org>") == ("Kid", "kid@example.org")
    assert first_mailbox("Sad :( <kid@example.org>") == ("Sad :(", "kid@example.org")
