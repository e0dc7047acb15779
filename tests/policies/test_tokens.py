import base64
import random

import pytest

from rubricator.policies.tokens import masked, masked_in


@pytest.mark.parametrize(
    ("path", "kept"),
    [
        ("/reset/MQ/c2k9xz-5f4dcc3b5aa765d61d8327deb882cf99/", "/reset/MQ/*/"),
        ("/password/reset/483920", "/password/reset/*"),
        ("/users/confirm/qhzkwplrmxbvtnsd/edit", "/users/confirm/*/edit"),
        ("/invite/aB3xK9pQ", "/invite/*"),
        ("/r/123e4567-e89b-42d3-a456-426614174000", "/r/*"),
        ("/l/eyJhbGciOiJIUzI1NiJ9.eyJzdWIiOiIxIn0.dBjftJeZ4CVP-mB92K27uhbU", "/l/*"),
        ("/x/Team-notes-5f4dcc3b5aa765d61d8327deb882cf99", "/x/Team-notes-*"),
        ("/a/Zm9v%2Bc2VjcmV0%2FdG9rZW4x%3D", "/a/*"),
    ],
)
def test_a_secret_is_masked(path, kept):
    assert masked(path) == masked(kept) == kept


@pytest.mark.parametrize(
    "path",
    [
        "/2026/01/08/how-to-reset-your-router-in-5-steps/12345678",
        "/news/articles/c4g7d9e2k1xo",
        "/content/123e4567-e89b-42d3-a456-426614174000",
        "/@ann/why-we-sleep-1a2b3c4d5e6f",
        "/ann/status/1745678901234567890",
        "/dp/B08N5WRWNW/Samsung-Galaxy-S24-Ultra-256GB",
        "/de/Geschwindigkeitsbegrenzung/Rechtsschutzversicherung.html",
        "/ru/%D0%9C%D0%BE%D1%81%D0%BA%D0%B2%D0%B0_%D0%A1%D0%B8%D1%82%D0%B8",
        "/account/password/forgotten",
        "/docs/API/XMLHttpRequestEventTarget/getElementsByTagName",
    ],
)
def test_an_ordinary_path_stays(path):
    assert masked(path) == path


@pytest.mark.parametrize("size", [16, 20, 32])
def test_random_tokens_are_masked_after_a_word_such_as_reset_and_nearly_always_without(size):
    draw = random.Random(size)
    raws = [draw.randbytes(size) for _ in range(300)]
    tokens = [raw.hex() for raw in raws]
    tokens += [base64.urlsafe_b64encode(raw).decode().rstrip("=") for raw in raws]

    assert {masked(f"/reset/{token}") for token in tokens} == {"/reset/*"}
    assert sum(token[8:] in masked(f"/x/{token}") for token in tokens) <= 6


def test_a_title_that_repeats_the_address_loses_its_secrets():
    url = "https://a.example/reset/aB3xK9pQ?key=hunter2"

    assert masked_in(f"Open {url}", url) == "Open https://a.example/reset/**"
