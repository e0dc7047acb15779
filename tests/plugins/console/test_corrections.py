from harness.samples import SPAM
from tests.plugins.store.rows import held
from tests.policies.deciding import mail


async def post(console, path, **parameters):
    return (await console.api.post(f"/api{path}", json=parameters)).raise_for_status().json()


async def test_a_repeated_correction_is_stored_once_with_its_scope_and_author(console):
    path = f"/log/{console.judge.mail(SPAM, mail()).reference}/correct"

    first, again = [await post(console, path, ham=True, scope="recipient") for _ in range(2)]

    assert (first["changed"], again["changed"], again["ids"]) == (True, False, first["ids"])
    listed = (await console.api.get("/api/corrections")).json()["corrections"]
    assert [(each["scope"], each["recipient"], each["author"]) for each in listed] == [
        ("message", "bo@example.org", "console")
    ] * 2


async def test_held_mail_is_corrected_without_its_row_in_the_log(console):
    console.store.quarantine.hold(held("HELD1"), SPAM)

    answer = await post(console, "/quarantine/HELD1/correct", ham=True, scope="sender")

    assert "the sender claims@example.com" in answer["done"]
    assert [row.reference for row in console.store.corrections.all()] == ["HELD1"] * 2
