import asyncio
import json
import time

from harness.programs import wait_until
from harness.samples import CASINO_PAGE, CASINO_TEXT, HAM, RECIPE_TEXT, SPAM
from rubricator.plugins.store.rows import Review
from rubricator.policies.context import Channel, Context
from tests.plugins.store.rows import SKETCH, entry, held, hostile_mail, write

MAIL = Context(Channel.MAIL, sender="ann@example.net", recipients=("bob@example.org",))


async def get(console, path, **parameters):
    return (await console.api.get(f"/api{path}", params=parameters)).raise_for_status().json()


async def test_a_verdicts_reference_leads_to_its_scores_evidence_and_rule(console):
    verdict = console.judge.mail(SPAM, MAIL)

    decision = (await get(console, f"/log/{verdict.reference}"))["decision"]

    assert (decision["action"], decision["rule"]) == ("tag", verdict.rule)
    assert decision["scores"] == verdict.scores and decision["evidence"]["spam"]


async def test_this_is_wrong_changes_the_verdict_until_it_is_undone(console):
    async def becomes(action):
        await asyncio.to_thread(
            wait_until, lambda: console.judge.mail(SPAM, MAIL, log=False).action == action
        )

    reference = console.judge.mail(SPAM, MAIL).reference
    await console.api.post(f"/api/log/{reference}/correct", json={"ham": True})
    await becomes("allow")

    for each in (await get(console, "/corrections"))["corrections"]:
        await console.api.post(f"/api/corrections/{each['id']}/undo")
    await becomes("tag")


async def test_traffic_is_given_by_action_and_topic_over_time(console):
    mail = entry(["spam"], channel="mail", action="tag", time=time.time() - 3 * 86_400)
    write(console.store, mail, entry(["gambling", "news"], action="block"), entry(["news"]))

    day, week = await get(console, "/traffic"), await get(console, "/traffic", period="week")

    assert day["totals"] == {"allow": 1, "tag": 0, "quarantine": 0, "block": 1}
    assert [each["topic"] for each in week["topics"]] == ["news", "gambling", "spam"]
    (tagged,) = [step["time"] for step in week["series"] if step["actions"]["tag"]]
    assert tagged <= mail.time < tagged + 3600
    assert sum((await get(console, "/traffic", topic="gambling"))["totals"].values()) == 1
    assert (
        sum((await get(console, "/traffic", period="month", channel="mail"))["totals"].values())
        == 1
    )


async def test_lists_are_paged_to_their_end(console):
    for name in "abc":
        write(console.store, entry(reference=name))
        console.store.quarantine.hold(held(name), HAM)
        console.store.reviews.add(Review(reference=name))

    for path, key in ("/log", "decisions"), ("/quarantine", "messages"), ("/reviews", "reviews"):
        first = await get(console, path, limit=2)
        second = await get(console, path, limit=2, before=first["next"])
        assert [each["reference"] for each in first[key] + second[key]] == ["c", "b", "a"]
        assert second["next"] is None


async def test_the_page_of_a_message_that_is_gone_leads_back_to_its_list(console):
    await console.stranger.get("/login", params={"token": console.token})

    gone = await console.stranger.get("/quarantine/a1", params={"back": "/quarantine?q=ann"})

    assert gone.status_code == 404 and '<a href="/quarantine?q=ann">Go back' in gone.text


async def test_the_box_tells_each_kind_and_logs_nothing(console):
    for content, kind, action in [
        (CASINO_TEXT, "page", "block"),
        (RECIPE_TEXT, "page", "allow"),
        (CASINO_PAGE.decode(), "page", "block"),
        (SPAM.decode(), "mail", "tag"),
        ("From ann@example.net Tue Mar  3 09:15:00 2026\n" + SPAM.decode(), "mail", "tag"),
        (" www.example.org/about\n", "url", "allow"),
    ]:
        verdict = (await console.api.post("/api/try", json={"content": content})).json()["verdict"]
        assert (verdict["kind"], verdict["action"]) == (kind, action)
    uploaded = await console.api.post("/api/try", files={"file": ("a.eml", SPAM)})

    assert uploaded.json()["verdict"]["evidence"]["spam"]
    assert (await get(console, "/log"))["decisions"] == []


async def test_a_held_message_is_only_ever_text_or_a_download(console):
    console.store.quarantine.hold(held("a1"), hostile_mail())

    shown = (await get(console, "/quarantine/a1"))["preview"]
    source = await console.api.get("/quarantine/a1/source")

    assert shown["links"][0] == ["Your bank", "http://tracker.example/login"]
    assert source.content == hostile_mail()
    assert source.headers["Content-Type"] == "application/octet-stream"
    assert source.headers["Content-Disposition"].startswith("attachment")


async def test_odd_parameters_get_an_answer_or_a_reason_and_never_a_crash(console):
    write(console.store, entry(reference="1", sketch=SKETCH, host="example.org"))
    reads = {
        "/traffic": "period topic",
        "/log": "q topic node before until limit",
        "/quarantine": "q before released",
        "/reviews": "before",
        "/corrections": "before",
    }
    posts = {
        "/try": "content url client sender",
        "/policy/check": "text replay",
        "/policy": "version",
        "/log/1/correct": "topic ham",
        "/log/1/allow": "scope",
    }
    for odd in "\0", "\ud83d", "-1", "1e999", "9" * 30, "0001-01-01", "[", [], 1.5:
        for path, names in (reads | posts).items():
            for name in names.split():
                if path in reads:
                    query = {name: str(odd).encode(errors="replace").decode()}
                    response = await console.api.get(path, params=query)
                else:
                    body = json.dumps({"content": "a b", name: odd})
                    headers = {"Content-Type": "application/json"}
                    response = await console.api.post(path, content=body, headers=headers)
                assert response.status_code in (200, 303, 400), (path, name, odd)


async def test_try_reads_an_upload_as_classify_reads_the_file(console):
    for name, content, kind in [
        ("a.eml", b"\xef\xbb\xbfSubject: Hello\n\nHi", "mail"),
        ("a", "<title>Hello</title><p>Hi".encode("utf-16"), "page"),
        ("a", b"From a@b Tue Mar  3 09:15:00 2026\nSubject: Hello\n\nHi\n", "mail"),
        ("a.csv", b"Subject;Body\r\nHello;Hi\r\n", "page"),
    ]:
        answer = await console.api.post("/api/try", files={"file": (name, content)})
        verdict = answer.json()["verdict"]
        assert (verdict["kind"], verdict["title"]) == (kind, "Hello")


async def test_a_body_that_is_not_an_object_gets_a_reason(console):
    for body in "{", "[]", "[" * 100_000, b"\xff":
        headers = {"Content-Type": "application/json"}
        response = await console.api.post("/api/try", content=body, headers=headers)
        assert response.status_code == 400 and "body" in response.json()["error"]
