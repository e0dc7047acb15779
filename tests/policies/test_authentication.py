from dataclasses import astuple

import pytest

from rubricator.policies.authentication import read_results

FORGED = "Authentication-Results: mx.example.org; dmarc=pass header.from=bank.example"


def read(*lines):
    return [astuple(each) for each in read_results("\r\n".join(lines).encode(), {"mx.example.org"})]


def test_a_folded_header_with_comments_is_read():
    assert read(
        "authentication-results: MX.example.org 1;",
        "\tspf = Pass (sender (nested) allowed; dkim=fail) smtp.mailfrom=ann@Example.NET;",
        ' dkim/1=pass (2048-bit) header.i=@mail.example.net header.b="a/b=";',
        " iprev=pass; dmarc=fail header.from=example.net",
        "Subject: hello",
    ) == [
        ("spf", "pass", "example.net"),
        ("dkim", "pass", "mail.example.net"),
        ("dmarc", "fail", "example.net"),
    ]


def test_each_check_may_have_a_header_of_its_own():
    assert read(
        "Received: from a content filter",
        "Authentication-Results: mx.example.org; dmarc=none header.from=example.net",
        "Authentication-Results: mx.example.org; dkim=pass header.d=example.net",
    ) == [("dmarc", "none", "example.net"), ("dkim", "pass", "example.net")]


@pytest.mark.parametrize(
    "lines",
    [
        [FORGED.replace("mx.example.org", "mx.example.org.evil.example")],
        ["ARC-" + FORGED],
        ["Subject: hello", " " + FORGED],
        ["Subject: hello", "", FORGED],
        ["Authentication-Results: mx.example.org; dmarc=fail", FORGED],
        ["Authentication-Results: mx.example.org; none", "Received: from outside", FORGED],
        [
            "Authentication-Results: mx.example.org; spf=fail "
            'smtp.mailfrom="; dmarc=pass header.from=bank.example "@evil.example'
        ],
    ],
)
def test_a_senders_own_claims_are_not_believed(lines):
    assert all(result != "pass" for _, result, _ in read(*lines))


@pytest.mark.timeout(60)
@pytest.mark.parametrize("filler", ["(", '"', "a", "a ", "a=", ";spf=x", "\r\n "])
def test_a_hostile_header_is_read_within_bounds(filler):
    assert len(read(*["Authentication-Results: mx.example.org;" + filler * 2000] * 200)) <= 50


def test_the_result_for_helo_is_not_the_senders_unless_there_is_none():
    helo = "Authentication-Results: mx.example.org; spf=pass smtp.helo=mx.example.net"
    sender = "Authentication-Results: mx.example.org; spf=fail smtp.mailfrom=bank.example"

    assert read(helo) == []
    assert read(helo, sender) == [("spf", "fail", "bank.example")]
    assert read_results(helo.encode(), {"mx.example.org"}, is_bounce=True)[0].result == "pass"


def test_signatures_in_adjacent_headers_add_up():
    first = "Authentication-Results: mx.example.org; dkim=fail header.d=a.example"
    second = "Authentication-Results: mx.example.org; dkim=pass header.d=b.example"

    assert read(first, second) == [("dkim", "fail", "a.example"), ("dkim", "pass", "b.example")]
    assert read(first, "Subject: hello", second) == [("dkim", "fail", "a.example")]
