import asyncio
import codecs

import pytest

from harness.programs import wait_until
from rubricator.policies.context import Channel, Context
from tests.plugins.store.rows import entry, write

TEXT = """\
# Agreed with the governors.
version: 1
rules:
  - name: no gambling   # since March
    when: {topics: [gambling]}
    action: block
"""


@pytest.fixture
def policy(tmp_path):
    """As a Windows editor saved it, and named through a link."""
    (real := tmp_path / "real.yaml").write_bytes(windows(TEXT))
    real.chmod(0o640)
    (link := tmp_path / "policy.yaml").symlink_to(real)
    return link


def windows(text):
    return codecs.BOM_UTF8 + text.replace("\n", "\r\n").encode()


async def save(console, text, **more):
    version = (await console.api.get("/api/policy")).json()["version"]
    return await console.api.post("/api/policy", json={"text": text, "version": version} | more)


async def test_a_save_keeps_comments_line_ends_mode_and_link_and_takes_effect(console, policy):
    edited = TEXT.replace("[gambling]", "[gambling, games]")

    assert (await save(console, edited)).status_code == 200

    assert policy.is_symlink() and policy.read_bytes() == windows(edited)
    assert policy.stat().st_mode & 0o777 == 0o640
    await asyncio.to_thread(wait_until, lambda: "games" in console.judge.policy.text)


@pytest.mark.parametrize(
    ("text", "line", "says"),
    [
        (TEXT.replace("[gambling]", "[gamblng]"), 5, "'gambling'"),
        (TEXT + "tests:\n  - {topics: [gambling], expect: allow}\n", 8, "allow"),
        (TEXT.replace("[gambling]", "[gaming]"), 5, "'games'"),
        ("", 1, ""),
    ],
)
async def test_a_bad_policy_is_not_saved_and_its_line_is_named(console, policy, text, line, says):
    response = await save(console, text)

    (problem,) = response.json()["problems"]
    assert (response.status_code, problem["line"]) == (400, line) and says in problem["problem"]
    assert policy.read_bytes() == windows(TEXT)


async def test_of_saves_that_began_from_one_version_one_wins(console, policy):
    version = (await console.api.get("/api/policy")).json()["version"]
    edits = [{"text": f"{TEXT}# edit {n}\n", "version": version} for n in range(5)]

    answers = await asyncio.gather(*(console.api.post("/api/policy", json=e) for e in edits))

    statuses = [answer.status_code for answer in answers]
    assert sorted(statuses) == [200, 409, 409, 409, 409]
    assert policy.read_bytes() == windows(edits[statuses.index(200)]["text"])
    assert (
        f"-# edit {statuses.index(200)}" in answers[statuses.index(409)].json()["conflict"]["diff"]
    )
    assert (await console.api.post("/api/policy", json={"text": TEXT})).status_code == 400


async def test_a_check_replays_the_log_and_saves_nothing(console, policy):
    write(console.store, entry(["gambling"]), entry(["news"], title="Today"), entry(["news"]))

    edited = TEXT.replace("[gambling]", "[gambling, news]")
    replay = (await console.api.post("/api/policy/check", json={"text": edited})).json()["replay"]

    assert (replay["total"], replay["changed"]) == (3, 2)
    assert replay["counts"] == [{"old": "allow", "new": "block", "count": 2}]
    assert replay["examples"][1]["decision"]["title"] == "Today"
    assert policy.read_bytes() == windows(TEXT)


async def test_always_allow_keeps_an_edit_just_made_and_writes_once(console, policy):
    page = {"url": "http://bets.example/a", "host": "bets.example", "user": "ann"}
    write(console.store, entry(["gambling"], reference="a1", action="block", **page))
    policy.write_text(TEXT + "# just added\n")

    posts = (console.api.post("/api/log/a1/allow", json={"scope": "user"}) for _ in range(3))
    said = sorted(answer.json()["done"] for answer in await asyncio.gather(*posts))

    assert said[0] == (
        "A new rule, just above “no gambling”, allows the page bets.example/a for ann."
    )
    assert all(each.startswith("Nothing was added") for each in said[1:])

    def allowed(user):
        verdict = console.judge.url(Context(Channel.WEB, page["url"], user=user))
        return verdict is not None and verdict.action == "allow"

    await asyncio.to_thread(wait_until, lambda: allowed("ann"))
    assert not allowed("bob")
    text = policy.read_text()
    assert text.count("always allow") == 1 and "# just added" in text and "# since March" in text


async def test_a_save_gives_its_warnings_and_a_repeat_is_no_conflict(console):
    dead = TEXT + "  - {when: {topics: [gambling], user: ann}, action: allow}\n"
    form = {"text": dead, "version": (await console.api.get("/api/policy")).json()["version"]}

    first, second = [(await console.api.post("/api/policy", json=form)).json() for _ in range(2)]

    assert "can never match" in first["warnings"][0]["problem"]
    assert "1 warning" in first["done"] and "already" in second["done"]


async def test_always_allow_is_never_wider_than_was_asked(console, policy):
    write(
        console.store,
        entry(reference="a1", host="bets.example"),
        entry(
            reference="b2", channel="mail", sender="*@example.net", recipients=("a@example.org",)
        ),
    )

    assert (await console.api.post("/api/log/a1/allow?scope=user")).status_code == 400
    assert (await console.api.post("/api/log/b2/allow")).status_code == 400
    assert policy.read_bytes() == windows(TEXT)


@pytest.mark.parametrize("policy", [None])
async def test_the_built_in_policy_is_saved_to_the_state_folder(console):
    opened = (await console.api.get("/api/policy")).json()
    assert not opened["saved"]

    await save(console, opened["text"] + "# ours\n")

    assert (console.store.state / "policy.yaml").read_text() == opened["text"] + "# ours\n"
    await asyncio.to_thread(wait_until, lambda: "# ours" in console.judge.policy.text)
