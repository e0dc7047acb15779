"""Behind a real Postfix, before and after its queue."""

import json
from contextlib import ExitStack, contextmanager
from types import SimpleNamespace

import pytest

from harness.command import Daemon, run
from harness.mail.client import READER, Client, headers, send
from harness.mail.next_hop import NextHop
from harness.mail.servers import postfix
from harness.mail.serving import BLOCK, POLICY, PUPIL
from harness.programs import free_port, require, require_root, wait_until
from harness.samples import HAM, SPAM, message


@contextmanager
def _chain(folder, snippets, *flags):
    require("postfix")
    require_root()
    (folder / "policy.yaml").write_text(POLICY)
    back = free_port()
    flags += ("--listen", "127.0.0.1:0", "--relay", f"127.0.0.1:{back}", "--state", folder)
    with ExitStack() as stack:
        mailboxes = stack.enter_context(NextHop())
        daemon = stack.enter_context(Daemon("smtp", *flags, "--xforward-from", "127.0.0.1"))
        ports = {10025: daemon.port("smtp"), 10026: back}
        server = postfix([*snippets, "way-back.master.cf"], ports, mailboxes.port)
        port = stack.enter_context(server).port

        def delivered():
            [got] = wait_until(mailboxes.take, "a delivery")
            return got

        yield SimpleNamespace(port=port, delivered=delivered, state=folder)


@pytest.fixture(scope="module")
def before(tmp_path_factory):
    with _chain(tmp_path_factory.mktemp("before"), ["before-queue.master.cf"]) as chain:
        yield chain


@pytest.fixture(scope="module")
def after(tmp_path_factory):
    snippets = ["after-queue.main.cf", "after-queue.master.cf"]
    with _chain(tmp_path_factory.mktemp("after"), snippets, "--lmtp", "--after-queue") as chain:
        yield chain


@pytest.fixture(params=["before", "after"])
def either(request):
    return request.getfixturevalue(request.param)


@pytest.mark.parametrize(("raw", "flag"), [(HAM, []), (SPAM, ["YES"])], ids=["ham", "spam"])
def test_mail_is_filtered_once_and_keeps_its_dkim_signature(either, signer, raw, flag):
    assert send(either.port, signer.sign(raw + b".dot\r\n")).code == 250

    got = either.delivered()
    assert headers(got.raw, "X-Spam-Flag") == flag
    assert got.raw.count(b"(Rubricator)") == 1
    assert signer.verify(got.raw)


def test_a_bounce_with_utf8_and_dsn_parameters_passes(either):
    raw = message("Grüße", "Acht Bits: äöü\n")
    with Client(either.port) as client:
        client.command("MAIL FROM:<> BODY=8BITMIME SMTPUTF8 RET=HDRS ENVID=Id1")
        client.command("RCPT TO:<jörg@example.org> NOTIFY=NEVER")
        assert client.data(raw).code == 250

    got = either.delivered()
    assert (got.sender, got.recipients) == ("", ["jörg@example.org"])
    assert got.raw.endswith(raw)
    assert {"RET=HDRS", "ENVID=Id1", "NOTIFY=NEVER"} <= set(" ".join(got.commands).split())


def test_before_the_queue_the_sender_hears_our_refusals(before):
    with Client(before.port) as client:
        assert [reply.code for reply in client.envelope(BLOCK, [READER, PUPIL])] == [250, 452]
        assert client.data(HAM).text.startswith("5.7.1 100% unwanted (reference ")


def test_before_the_queue_rules_see_the_real_client(before):
    assert send(before.port, HAM, source="127.0.0.9").code == 550


def _release_the_one_held(chain):
    def held():
        return run("quarantine", "list", "--json", "--state", chain.state).stdout.splitlines()

    [line] = wait_until(held, "the quarantine")
    done = run("quarantine", "release", json.loads(line)["reference"], "--state", chain.state)
    assert done.returncode == 0, done.stderr
    return chain.delivered()


def test_after_the_queue_each_recipient_gets_its_own_outcome_and_nothing_bounces(after):
    assert send(after.port, SPAM, to=[READER, PUPIL]).code == 250

    assert after.delivered().recipients == [READER]
    got = _release_the_one_held(after)
    assert (got.recipients, headers(got.raw, "X-Spam-Flag")) == ([PUPIL], [])
    assert got.raw.count(b"(Rubricator)") == 1
    assert run("quarantine", "list", "--json", "--state", after.state).stdout == ""
    assert send(after.port, HAM).code == 250
    assert after.delivered().raw.endswith(HAM)


def test_after_the_queue_rules_see_the_real_client(after):
    assert send(after.port, HAM, source="127.0.0.9").code == 250

    assert headers(_release_the_one_held(after).raw, "X-Rubricator-Action") == ["quarantine"]


@pytest.mark.parametrize("path", ["<kid>", "<example.org!kid>", "<kid(@example.org>", "\t<kid\t>"])
def test_no_spelling_that_postfix_takes_dodges_a_rule(before, path):
    with Client(before.port) as client:
        client.command("MAIL FROM:<Scanner <a@example.com>>")
        assert client.command(f"RCPT TO:{path}").code == 250
        assert client.data(HAM).code == 550


@pytest.mark.parametrize("name", ["h" * 300, "h+" * 150], ids=["plain", "escaped"])
def test_a_long_helo_is_taken(either, name):
    with Client(either.port) as client:
        assert client.command(f"EHLO {name}").code == 250
        assert client.send(HAM).code == 250

    assert either.delivered().raw.endswith(HAM)


def test_rules_on_other_senders_part_no_recipients_and_a_from_address_loses_no_copy(either):
    users = ["ann@own.example", "bo@own.example", READER]

    assert send(either.port, HAM, to=users).code == 250
    assert sorted(either.delivered().recipients) == users

    assert send(either.port, message("Hello", "Text\n", "ex@example.com"), to=users).code == 250
    assert sorted(either.delivered().recipients) == users[1:]
    assert _release_the_one_held(either).recipients == users[:1]
