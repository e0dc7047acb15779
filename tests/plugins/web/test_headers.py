import pytest

from rubricator.classifier.result import Result
from rubricator.plugins.web.headers import verdict_fields
from rubricator.policies.verdict import Action, Stage, Verdict


@pytest.mark.parametrize(
    ("stage", "result", "expected"),
    [
        (Stage.CONTENT, Result({}, ()), None),
        (Stage.CONTENT, Result({}, (), partial=True), b"partial"),
        (Stage.ERROR, None, b"unscanned"),
    ],
)
def test_a_header_says_when_a_page_was_not_read_whole(stage, result, expected):
    fields = verdict_fields(Verdict(Action.TAG, stage=stage, result=result))

    assert dict(fields).get(b"X-Rubricator-Scan") == expected
