from urllib.parse import urlencode

import pytest

from harness.web import filters
from rubricator.plugins.web.pages import REVIEW_PATH
from rubricator.plugins.web.reviews import MAX_REQUESTS

SITE = "http://blocked.test"


def block(front, source):
    return front.get(f"{SITE}/", source=source).headers["x-rubricator-reference"]


def ask(front, reference, source, note="", **headers):
    with front.client(source=source) as client:
        form = urlencode({"reference": reference, "note": note})
        return client.post(SITE + REVIEW_PATH, content=form, headers=headers).status_code


def test_a_request_is_stored_with_its_note_and_client(front):
    reference = block(front, "127.0.1.1")

    assert ask(front, reference, "127.0.1.1", "Für den Unterricht\0", Origin=SITE) == 200
    review = front.reviews()[reference]
    assert (review.note, review.client) == ("Für den Unterricht", "127.0.1.1")


@pytest.mark.parametrize(
    "headers",
    [{"Origin": "http://other.test"}, {"Origin": "null"}, {"Sec-Fetch-Site": "same-site"}],
)
def test_another_site_can_neither_post_nor_use_up_the_limit(embedded, headers):
    reference = block(embedded, "127.0.1.2")

    for _ in range(MAX_REQUESTS):
        assert ask(embedded, reference, "127.0.1.2", **headers) == 403
    assert reference not in embedded.reviews()
    assert ask(embedded, reference, "127.0.1.2") == 200


def test_a_reference_counts_only_from_the_client_that_was_blocked(embedded):
    reference = block(embedded, "127.0.1.3")

    assert ask(embedded, reference, "127.0.1.4") == 403
    assert ask(embedded, "0" * 16, "127.0.1.3") == 403
    assert reference not in embedded.reviews()


def test_one_client_is_limited_and_others_are_not(embedded):
    first, second = block(embedded, "127.0.1.5"), block(embedded, "127.0.1.6")

    statuses = [ask(embedded, first, "127.0.1.5") for _ in range(MAX_REQUESTS + 1)]

    assert statuses == [200] * MAX_REQUESTS + [429]
    assert ask(embedded, second, "127.0.1.6") == 200


def test_the_reserved_path_never_reaches_a_site(front, origin):
    assert front.get(origin.base + REVIEW_PATH).status_code == 405


def test_another_user_at_the_same_address_cannot_touch_a_request(web_policy, tmp_path):
    (passwords := tmp_path / "passwords").write_text("ann:a\nbob:b\n")
    with filters.proxy(tmp_path, "--policy", web_policy, "--passwords", passwords) as proxy:
        reference = proxy.get(f"{SITE}/", login="ann:a").headers["x-rubricator-reference"]
        statuses = []
        for login, note in ("bob:b", "Early"), ("ann:a", "Mine"), ("bob:b", "Late"), ("ann:a", ""):
            with proxy.client(login=login) as client:
                form = {"reference": reference, "note": note}
                statuses.append(client.post(SITE + REVIEW_PATH, data=form).status_code)

        review = proxy.reviews()[reference]
    assert (statuses, review.user, review.note) == ([403, 200, 403, 200], "ann", "Mine")
