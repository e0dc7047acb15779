from harness.samples import HAM
from rubricator.policies.context import Channel, Context
from tests.plugins.store.rows import entry, held, write


async def found(console, path):
    answer = (await console.api.get(f"/api{path}")).raise_for_status().json()
    return [each["reference"] for each in answer.get("decisions", answer.get("messages"))]


async def test_a_field_is_a_parameter_or_a_term_of_the_search(console):
    write(console.store, entry(reference="A", user="lee"), entry(reference="B", user="sam.lee"))
    console.store.quarantine.hold(held("A", sender="lee@example.org"), HAM)
    console.store.quarantine.hold(held("B", sender="sam.lee@example.org"), HAM)

    for path in "/log?user=lee", "/log?q=user:lee", "/quarantine?sender=lee@example.org":
        assert await found(console, path) == ["A"], path


async def test_a_judged_message_is_found_by_its_from_field(console):
    raw = b"From: Grace Tan <grace@shop.example>\r\nSubject: Hello\r\n\r\nSee you."
    context = Context(Channel.MAIL, sender="bounce@example.net", recipients=("bob@example.org",))
    reference = console.judge.mail(raw, context).reference

    for typed in "grace+tan", "grace@shop.example":
        assert await found(console, f"/log?q={typed}") == [reference], typed


async def test_an_unknown_parameter_is_refused_by_name(console):
    for path in "log", "quarantine", "traffic", "reviews", "corrections":
        response = await console.api.get(f"/api/{path}?usr=lee")

        assert response.status_code == 400 and "`usr`" in response.json()["error"], path
