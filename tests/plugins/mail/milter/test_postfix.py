"""The installed milter under a real Postfix."""

import json
from contextlib import ExitStack
from types import SimpleNamespace

import pytest

from harness.command import Daemon, run
from harness.mail.client import READER, Client, headers, send
from harness.mail.next_hop import NextHop
from harness.mail.servers import postfix
from harness.mail.serving import BLOCK, FORGED, KEEP, MARK, POLICY, PUPIL, served
from harness.programs import free_port, require, require_root, wait_until
from harness.samples import HAM, SPAM, message
from rubricator.plugins.mail.milter import service
from rubricator.plugins.net.address import Address
from rubricator.plugins.settings.mail import MilterOptions
from rubricator.plugins.store.errors import UnavailableError


@pytest.fixture(scope="module")
def chain(tmp_path_factory):
    require("postfix")
    require_root()
    state = tmp_path_factory.mktemp("milter")
    (state / "policy.yaml").write_text(POLICY)
    with ExitStack() as stack:
        mailboxes = stack.enter_context(NextHop())
        daemon = stack.enter_context(Daemon("milter", "--listen", "127.0.0.1:0", "--state", state))
        ports = {10027: daemon.port("milter"), 10026: free_port()}
        snippets = ["milter.main.cf", "way-back.master.cf"]
        server = stack.enter_context(postfix(snippets, ports, mailboxes.port))

        def delivered():
            [got] = wait_until(mailboxes.take)
            return got

        def release():
            held = json.loads(run("quarantine", "list", "--json", "--state", state).stdout)
            way_back = f"127.0.0.1:{ports[10026]}"
            run("quarantine", "release", held["reference"], "--relay", way_back, "--state", state)

        yield SimpleNamespace(
            port=server.port, run=server.postfix, delivered=delivered, release=release
        )


def test_headers_are_added_and_forged_ones_removed_with_dkim_intact(chain, signer):
    with Client(chain.port) as client:
        for raw, flag in ((SPAM, ["YES"]), (HAM * 300, [])):
            assert client.send(FORGED + FORGED + signer.sign(raw)).code == 250

            got = chain.delivered()
            assert headers(got.raw, "X-Spam-Flag") == flag
            assert headers(got.raw, "X-Rubricator-Action") == ["tag" if flag else "allow"]
            assert b"forged" not in got.raw
            assert signer.verify(got.raw)


@pytest.mark.parametrize(
    ("raw", "subject"),
    [
        (message("=?utf-8?q?Gr=C3=BC?=\n =?utf-8?q?=C3=9Fe?=", "Text\n"), "[Prüfen] Grüße"),
        (b"From: a@example.com\r\n\r\nText\r\n", "[Prüfen]"),
    ],
    ids=["encoded", "missing"],
)
def test_the_subject_is_tagged(chain, raw, subject):
    send(chain.port, raw, MARK)

    assert headers(chain.delivered().raw, "Subject") == [subject]


def test_blocked_mail_is_rejected_in_the_policys_words(chain):
    reply = send(chain.port, HAM, BLOCK)

    assert reply == (550, f"5.7.1 100% unwanted (reference {reply.reference})")


def test_rules_see_the_real_client(chain):
    assert send(chain.port, HAM, source="127.0.0.9").code == 550


def test_a_recipient_under_another_policy_is_put_off(chain):
    with Client(chain.port) as client:
        assert [reply.code for reply in client.envelope(to=[PUPIL, READER])] == [250, 452]
        assert client.data(SPAM).code == 550


def test_mail_from_the_sendmail_command_is_not_put_off(chain):
    chain.run("sendmail", "-f", "me@example.org", READER, PUPIL, input=HAM.replace(b"\r", b""))

    got = chain.delivered()
    assert sorted(got.recipients) == [PUPIL, READER]
    assert headers(got.raw, "X-Rubricator-Action") == ["allow"]


def test_quarantined_mail_waits_in_the_hold_queue(chain):
    assert send(chain.port, SPAM, KEEP).code == 250

    queued = map(json.loads, chain.run("postqueue", "-j").splitlines())
    [held] = [each for each in queued if each["queue_name"] == "hold"]
    chain.run("postsuper", "-H", held["queue_id"])
    chain.run("postqueue", "-i", held["queue_id"])
    got = chain.delivered()
    assert headers(got.raw, "X-Rubricator-Action") == ["quarantine"]
    assert headers(got.raw, "X-Spam-Flag") == []


def test_an_earlier_filters_flag_stays(chain):
    send(chain.port, b"X-Spam-Flag: YES\r\nX-Spam-Flag: NO\r\n" + HAM)

    assert headers(chain.delivered().raw, "X-Spam-Flag") == ["YES"]


@pytest.mark.parametrize(
    "path", ["<kid>", "<kid%example.org>", "<kid(@example.org>", "K<kid@example.org.>"]
)
def test_no_spelling_that_postfix_takes_dodges_a_rule(chain, path):
    with Client(chain.port) as client:
        client.command("MAIL FROM:<a@example.com>")
        assert client.command(f"RCPT TO:{path}").code == 250
        assert client.data(HAM).code == 550


def test_a_copy_that_one_recipients_rule_refuses_by_its_from_address_is_held(chain):
    users = ["Ann(x)@own.example", "bo@own.example", READER]

    assert send(chain.port, message("Hello", "Text\n", "ex@example.com"), to=users).code == 250

    assert sorted(chain.delivered().recipients) == users[1:]
    chain.release()
    assert chain.delivered().recipients == ["Ann@own.example"]


def test_with_keep_mail_goes_to_our_quarantine_or_else_is_put_off(
    stack, hop, tmp_path, monkeypatch
):
    def full(*_):
        raise UnavailableError("the disk is full")

    ports = {10027: free_port(), 10026: free_port()}
    server = stack.enter_context(postfix(["milter.main.cf", "way-back.master.cf"], ports, hop.port))
    assert send(server.port, HAM).code == 451

    options = MilterOptions(listen=Address("127.0.0.1", ports[10027]), keep=True)
    milter = stack.enter_context(served(service, options, tmp_path))
    assert send(server.port, SPAM, KEEP).code == 250
    [held] = milter.store.quarantine.newest(9)
    way_back = f"127.0.0.1:{ports[10026]}"
    run("quarantine", "release", held.reference, "--relay", way_back, "--state", tmp_path)
    [got] = wait_until(hop.take)
    assert got.raw.endswith(SPAM)
    assert headers(got.raw, "X-Rubricator-Reference") == [held.reference]
    assert headers(got.raw, "X-Spam-Flag") == []
    assert milter.store.quarantine.newest(9) == []
    assert send(server.port, HAM).code == 250
    assert [each.raw.endswith(HAM) for each in wait_until(hop.take)] == [True]

    monkeypatch.setattr(milter.store.quarantine, "hold", full)
    assert send(server.port, HAM, KEEP).code == 451
