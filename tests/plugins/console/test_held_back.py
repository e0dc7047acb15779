import asyncio

import pytest

from harness.programs import wait_until
from tests.policies.deciding import web


@pytest.fixture
def policy(tmp_path):
    (tmp_path / "p.yaml").write_text("rules:\n- {when: {host: a.example}, action: block}\n")
    return tmp_path / "p.yaml"


def blocks(console, url):
    return console.judge.unread(web(url), log=False).blocks


async def test_a_cut_policy_is_named_and_can_be_confirmed_twice(console, policy):
    policy.write_text("rules:\n")
    (change,) = await asyncio.to_thread(wait_until, console.store.held_back.waiting)

    assert (await console.stranger.get("/healthz")).json()["reload"] == "held back"
    assert "from 1 rule" in (await console.api.get("/held-back")).text
    assert "rubricator_held_back 1" in (await console.api.get("/metrics")).text
    assert blocks(console, "http://a.example/")

    path = f"/api/held-back/{change.key}/confirm"
    assert (await console.stranger.post(path)).status_code == 401
    assert str(policy) in (await console.api.post(path)).json()["done"]
    await asyncio.to_thread(wait_until, lambda: not blocks(console, "http://a.example/"))
    assert (await console.api.post(path)).json()["changed"] is False


async def test_always_allow_opens_a_page_whose_token_the_log_left_out(console):
    url = "http://a.example/reset/5f4dcc3b5aa765d61d8327deb882cf99"
    reference = console.judge.url(web(url)).reference

    done = (await console.api.post(f"/api/log/{reference}/allow")).json()["done"]

    assert "a.example/reset/*" in done
    await asyncio.to_thread(wait_until, lambda: not blocks(console, url))
    assert blocks(console, "http://a.example/other")
