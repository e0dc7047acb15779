import pytest

from harness.mail.client import headers
from rubricator.classifier.result import Result
from rubricator.plugins.mail.stamping import Stamp, without_marks
from rubricator.policies.verdict import Action, Verdict

OURS = b"X-Rubricator-Action: allow\r\nX-Rubricator-Reference: r1\r\n"


def stamped(raw, action=Action.ALLOW, **facts):
    return Stamp(Verdict(action, reference="r1", **facts)).on(raw)


@pytest.mark.parametrize(
    ("raw", "kept"),
    [
        (b"X-SPAM-FLAG: NO\r\nA: b\r\n\r\ntext\r\n", b"A: b\r\n\r\ntext\r\n"),
        (b"A: b\r\nX-Rubricator-New\t: 1\r\n\t2\r\n 3\r\n\r\n", b"A: b\r\n\r\n"),
        (b"X-Spam-Flag:NO\r\nX-Spam-Flag:\r\n\r\ntext\r\n", b"\r\ntext\r\n"),
        (b"A: b\r\nX-Spam-Flag: NO\r\n", b"A: b\r\n"),
        pytest.param(b"A: b\r\nX-Spam-Flag:\r\n NO\r\n" * 20_000, b"A: b\r\n" * 20_000, id="many"),
    ],
)
def test_verdict_headers_are_removed_however_they_are_written(raw, kept):
    assert stamped(raw) == OURS + kept


@pytest.mark.parametrize(
    "raw",
    [
        b"A: b\r\n\r\nX-Spam-Flag: YES\r\n",
        b"\r\nX-Spam-Flag: YES\r\n",
        b"A: b\r\n X-Spam-Flag: YES\r\n\r\n",
        b"X-Spam-Status: No\r\nX-Spam-Flagged: 1\r\nFrom : a@example.org\r\n\r\n",
    ],
)
def test_what_only_looks_like_a_verdict_header_is_left_alone(raw):
    assert stamped(raw) == OURS + raw


@pytest.mark.parametrize("first", [b" and forged\r\n", b"From a@example.org Tue Mar 3 2026\r\n"])
def test_a_stray_first_line_neither_joins_our_headers_nor_ends_the_rest(first):
    raw = stamped(first + b"Subject: Hello\r\n\r\n")

    assert headers(raw, "X-Rubricator-Reference") == ["r1"]
    assert headers(raw, "Subject") == ["Hello"]


def test_a_partial_reading_and_topics_in_any_script_are_named():
    raw = stamped(b"\r\n", Action.TAG, topics=("игры", "news"), result=Result({}, partial=True))

    assert raw.isascii()
    assert headers(raw, "X-Rubricator-Topics") == ["игры, news"]
    assert headers(raw, "X-Rubricator-Scan") == ["partial"]


@pytest.mark.parametrize("tag", ["[SPAM]", "[Спам]"])
@pytest.mark.parametrize(
    ("field", "subject"),
    [
        (b"Subject: Hello\r\n", "Hello"),
        (b"SUBJECT:Hello\r\n there\r\n", "Hello there"),
        (b"Subject: =?iso-8859-1?q?Gr=FC=DFe?=\r\n", "Grüße"),
        (b"Subject:\r\n =?utf-8?q?" + b"a" * 63 + b"?=\r\n =?utf-8?q?b?=\r\n", "a" * 63 + "b"),
        (b"Subject: " + b"x" * 989 + b"\r\n", "x" * 989),
        (b"Subject: \r\n", ""),
        (b"", ""),
    ],
    ids=lambda value: ascii(value[:25]),
)
def test_a_tagged_subject_is_valid_and_tagged_once(tag, field, subject):
    once = stamped(field + b"A: b\r\n\r\nSubject: text\r\n", Action.TAG, subject_tag=tag)
    twice = stamped(once, Action.TAG, subject_tag=tag)

    assert headers(once, "Subject") == headers(twice, "Subject") == [f"{tag} {subject}".strip()]
    assert once.isascii()
    assert once.endswith(b"\r\nA: b\r\n\r\nSubject: text\r\n")
    assert all(len(line) <= (76 if b"=?" in line else 998) for line in once.split(b"\r\n"))


@pytest.mark.parametrize("flag", [b"X-Spam-Flag: YES\r\n", b"x-spam-flag :\r\n Yes\r\n"])
def test_an_earlier_filters_flag_stays_and_is_not_doubled(flag):
    raw = b"X-Spam-Flag: NO\r\n" + flag + b"\r\n"

    assert stamped(raw) == OURS + flag + b"\r\n"
    assert stamped(raw, Action.TAG, topics=("spam",)).lower().count(b"x-spam-flag") == 1


@pytest.mark.parametrize("tag", ["[SPAM]", "[Спам]"])
@pytest.mark.parametrize("subject", [b"Hello [SPAM]", b"=?iso-8859-1?q?Gr=FC=DFe?="])
def test_our_marks_can_be_taken_off_again(tag, subject):
    raw = b"Subject: " + subject + b"\r\n\r\nX-Spam-Flag: YES\r\n"
    verdict = Verdict(Action.TAG, topics=("spam",), reference="r1", subject_tag=tag)

    assert without_marks(Stamp(verdict).on(raw), tag) == Stamp(verdict, held=True).on(raw)
