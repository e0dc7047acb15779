import pytest

from harness.samples import CASINO_TEXT, HAM, SPAM

FROM_LINE = b"From ann@example.net Tue Mar  3 09:15:00 2026\n"


@pytest.fixture
def policy(tmp_path):
    (path := tmp_path / "policy.yaml").write_text(
        "timezone: Asia/Tokyo\nrules:\n"
        "- {when: {schedule: {from: '08:00', to: '09:00'}, user: ann}, action: block}\n"
        "- {when: {sender: ann@example.net}, action: quarantine}\n"
    )
    return path


async def tried(console, **form):
    return (await console.api.post("/api/try", json=form)).json()


async def test_a_time_is_read_in_the_policys_zone(console):
    for time, action in ("2027-03-01T08:30", "block"), ("2027-03-01T08:30Z", "allow"):
        answer = await tried(console, url="example.org", user="ann", time=time)
        assert answer["verdict"]["action"] == action
    assert "`time`" in (await tried(console, url="example.org", time="noon"))["error"]


async def test_a_body_with_a_sender_is_mail(console):
    for body in CASINO_TEXT, "<p>Hello</p>", "https://example.org/offer":
        verdict = (await tried(console, content=body, sender="ann@example.net"))["verdict"]
        assert (verdict["kind"], verdict["action"]) == ("mail", "quarantine")


async def test_the_rest_of_a_mailbox_is_counted(console):
    mailbox = b"\n".join(FROM_LINE + message for message in (SPAM, HAM, HAM))

    answer = (await console.api.post("/api/try", files={"file": ("box", mailbox)})).json()

    assert (answer["judged"]["file"], answer["judged"]["more"]) == ("box", 2)
    assert "CONGRATULATIONS" in answer["verdict"]["title"]
