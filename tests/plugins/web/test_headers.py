import pytest

from rubricator.classifier.result import Result
from rubricator.plugins.web.headers import verdict_fields
from rubricator.policies.verdict import Action, Basis, Verdict


@pytest.mark.parametrize(
    ("basis", "result", "expected"),
    [
        (Basis.CONTENT, Result({}, ()), None),
        (Basis.CONTENT, Result({}, (), partial=True), b"partial"),
        (Basis.ERROR, None, b"unscanned"),
    ],
)
def test_a_header_says_when_a_page_was_not_read_whole(basis, result, expected):
    fields = verdict_fields(Verdict(Action.TAG, basis=basis, result=result))

    assert dict(fields).get(b"X-Rubricator-Scan") == expected
