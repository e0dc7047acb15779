"""What becomes of a message under each verdict."""

import sqlite3
from contextlib import closing

import pytest

from harness.mail.client import READER, SENDER, Client, headers, send
from harness.mail.next_hop import NextHop
from harness.mail.serving import BLOCK, FORGED, KEEP, MARK, POLICY, PUPIL
from harness.samples import HAM, SPAM, message
from rubricator.plugins.mail.quarantine.release import release
from rubricator.plugins.state import DATABASE_FILE

LHLO = "LHLO client.example"


def test_ham_arrives_untouched_behind_our_headers(smtp, hop):
    reply = send(smtp.port, HAM)

    [got] = hop.take()
    assert (reply.code, got.sender, got.recipients) == (250, SENDER, [READER])
    assert got.raw.startswith(b"Received: from client.example ([127.0.0.1])\r\n")
    assert got.raw.endswith(b"\r\n" + HAM)
    assert headers(got.raw, "X-Rubricator-Action") == ["allow"]
    assert headers(got.raw, "X-Spam-Flag") == []


def test_spam_is_tagged_and_one_reference_is_in_reply_header_and_log(smtp, hop):
    reply = send(smtp.port, SPAM)

    [got] = hop.take()
    assert got.raw.endswith(SPAM)
    assert headers(got.raw, "X-Spam-Flag") == ["YES"]
    assert headers(got.raw, "X-Rubricator-Action") == ["tag"]
    assert "spam" in headers(got.raw, "X-Rubricator-Topics")[0]
    assert headers(got.raw, "X-Rubricator-Reference") == [reply.reference]
    smtp.store.log.flush()
    assert smtp.store.log.get(reply.reference).recipients == (READER,)


def test_blocked_mail_gets_a_550_and_the_connection_goes_on(smtp, hop):
    with Client(smtp.port) as client:
        refused, next_one = client.send(HAM, BLOCK), client.send(HAM)

    assert refused == (550, f"5.7.1 100% unwanted (reference {refused.reference})")
    assert next_one.code == 250
    assert [got.sender for got in hop.take()] == [SENDER]


def test_verdict_headers_from_outside_do_not_survive(smtp, hop):
    send(smtp.port, FORGED + HAM)

    [got] = hop.take()
    assert b"forged" not in got.raw
    assert b"x-spam-flag" not in got.raw.lower()
    assert got.raw.endswith(HAM)


def test_a_verdict_header_cannot_hide_behind_a_bare_cr(smtp, hop):
    send(smtp.port, b"X-Note: a\rX-Rubricator-Action: forged\r\n" + HAM)

    assert b"forged" not in hop.take()[0].raw


def test_mail_that_passes_twice_has_one_verdict(smtp, hop):
    send(smtp.port, SPAM)
    reply = send(smtp.port, hop.take()[0].raw)

    [got] = hop.take()
    assert headers(got.raw, "X-Rubricator-Reference") == [reply.reference]
    assert headers(got.raw, "X-Spam-Flag") == ["YES"]


@pytest.mark.parametrize("raw", [HAM, SPAM, message("Dots", ".\n..\n.a\nspace \n\n\n")])
def test_dkim_signatures_survive(smtp, hop, signer, raw):
    send(smtp.port, signer.sign(raw))

    assert signer.verify(hop.take()[0].raw)


def test_a_subject_tag_is_added_at_the_price_of_dkim(smtp, hop, signer):
    send(smtp.port, signer.sign(message("=?utf-8?b?0J/RgNC40LLQtdGC?=", "Text\n")), MARK)

    [got] = hop.take()
    assert headers(got.raw, "Subject") == ["[Prüfen] Привет"]
    assert not signer.verify(got.raw)


def test_a_rule_in_shadow_mode_is_logged_and_does_nothing(smtp, hop):
    reply = send(smtp.port, HAM, "trial@example.com")

    assert headers(hop.take()[0].raw, "X-Rubricator-Action") == ["allow"]
    smtp.store.log.flush()
    assert smtp.store.log.get(reply.reference).shadow_action == "block"


@pytest.mark.parametrize("sender", [SENDER, BLOCK, KEEP, MARK])
def test_a_policy_in_shadow_mode_leaves_mail_and_another_filters_flag_alone(
    start_smtp, hop, sender
):
    smtp = start_smtp(hop, POLICY + "shadow: true\n")
    raw = b"X-Spam-Flag: maybe\r\n" + SPAM

    assert send(smtp.port, raw, sender, [READER, PUPIL]).code == 250
    [got] = hop.take()
    assert got.recipients == [READER, PUPIL]
    assert got.raw.endswith(raw)
    assert headers(got.raw, "X-Spam-Flag") == ["maybe"]
    assert headers(got.raw, "X-Rubricator-Action") == ["allow"]


@pytest.mark.parametrize(("server", "action"), [("mx.example.org", "allow"), ("x.test", "tag")])
def test_only_a_trusted_servers_authentication_results_count(smtp, hop, server, action):
    results = f"Authentication-Results: {server}; spf=pass smtp.mailfrom=example.com\r\n"

    send(smtp.port, results.encode() + SPAM, "bank@example.com")

    assert headers(hop.take()[0].raw, "X-Rubricator-Action") == [action]


def test_a_parameter_that_ends_in_a_star_does_not_hide_the_body(smtp, hop):
    send(smtp.port, SPAM.replace(b"charset=utf-8", b"charset*"))

    assert b"\r\nX-Spam-Flag: YES\r\n" in hop.take()[0].raw


def test_mail_that_cannot_be_classified_goes_on_marked_as_unscanned(smtp, hop, monkeypatch):
    monkeypatch.setattr(type(smtp.judge.model), "classify", lambda *_: 1 / 0)

    assert send(smtp.port, HAM).code == 250
    assert headers(hop.take()[0].raw, "X-Rubricator-Scan") == ["unscanned"]


@pytest.mark.parametrize("step", ["audience", "mail_each"])
def test_a_fault_of_ours_is_a_451_that_tells_nothing(smtp, hop, monkeypatch, step):
    with Client(smtp.port) as client:
        with monkeypatch.context() as patch:
            patch.setattr(smtp.judge, step, lambda *_: {}["secret"])
            failed = client.send(HAM)
        retried = client.send(HAM)

    assert (failed.code, retried.code) == (451, 250)
    assert "secret" not in failed.text
    assert len(hop.take()) == 1


def test_quarantined_mail_is_kept_before_the_250_and_released_as_it_came(smtp, hop):
    with Client(smtp.port) as client:
        client.command(f"MAIL FROM:<{KEEP}> BODY=8BITMIME")
        client.command(f"RCPT TO:<{READER}> NOTIFY=NEVER")
        reply = client.data(HAM)

    assert (reply.code, hop.take()) == (250, [])
    assert smtp.store.quarantine.get(reply.reference).subject == headers(HAM, "Subject")[0]
    release(smtp.store, reply.reference, None, again=False)
    [got] = hop.take()
    assert got.raw.endswith(HAM)
    assert got.commands[-3:-1] == [
        f"MAIL FROM:<{KEEP}> BODY=8BITMIME",
        f"RCPT TO:<{READER}> NOTIFY=NEVER",
    ]


def test_a_quarantine_that_cannot_be_written_is_a_451(start_smtp, hop, tmp_path):
    smtp = start_smtp(hop)
    assert send(smtp.port, HAM, KEEP).code == 250
    with closing(sqlite3.connect(tmp_path / "state" / DATABASE_FILE)) as database:
        database.execute("DROP TABLE messages")

    assert send(smtp.port, HAM, KEEP).code == 451
    assert send(smtp.port, HAM).code == 250
    assert smtp.store.quarantine.count() == 1


def test_after_the_queue_blocked_mail_is_quarantined_and_not_bounced(start_smtp, hop):
    smtp = start_smtp(hop, after_queue=True)

    reply = send(smtp.port, HAM, BLOCK)

    assert (reply.code, hop.take()) == (250, [])
    assert smtp.store.quarantine.message(reply.reference).endswith(HAM)


def test_a_recipient_under_another_policy_is_put_off_and_gets_its_own_outcome(smtp, hop):
    with Client(smtp.port) as client:
        replies = client.envelope(to=[READER, PUPIL, "other@example.org"])
        first, second = client.data(SPAM), client.send(SPAM, to=[PUPIL])

    assert [reply.code for reply in [*replies, first, second]] == [250, 452, 250, 250, 550]
    assert [got.recipients for got in hop.take()] == [[READER, "other@example.org"]]


def test_a_refused_recipient_does_not_set_the_policy_for_the_rest(smtp):
    with Client(smtp.port) as client:
        replies = client.envelope(to=["unknown@example.org", PUPIL])

    assert [reply.code for reply in replies] == [550, 250]


def test_lmtp_answers_each_recipient_by_its_own_policy(start_smtp, hop):
    smtp = start_smtp(hop, lmtp=True)
    with Client(smtp.port, hello=LHLO) as client:
        client.envelope(to=[READER, PUPIL, "unknown@example.org", READER])
        replies = [client.data(SPAM), client.reply(), client.reply(), client.command("NOOP")]

    assert [reply.code for reply in replies] == [250, 550, 250, 250]
    assert [got.recipients for got in hop.take()] == [[READER, READER]]


def test_lmtp_answers_each_recipient_of_a_message_that_is_too_large(start_smtp, hop):
    smtp = start_smtp(hop, lmtp=True, max_size=1)
    with Client(smtp.port, hello=LHLO) as client:
        client.envelope(to=[READER, PUPIL])
        replies = [client.data(HAM * 2000), client.reply(), client.command("EHLO x")]

    assert [reply.code for reply in replies] == [552, 552, 500]


def test_lmtp_in_and_out_over_unix_sockets_passes_each_mailboxs_reply(start_smtp, stack, sockets):
    hop = stack.enter_context(NextHop(lmtp=True, path=sockets.out))
    smtp = start_smtp(hop, lmtp=True, listen=sockets.listen)
    with Client(smtp.port, hello=LHLO) as client:
        client.envelope(to=["later@example.org", READER, "never@example.org"])
        replies = [client.data(HAM), client.reply(), client.reply()]

    assert [reply.code for reply in replies] == [451, 250, 554]
    assert [got.recipients for got in hop.take()] == [[READER]]


@pytest.mark.parametrize(
    ("names", "code", "kept"),
    [
        (["a", "b"], 250, []),
        (["a", "later"], 451, []),
        (["never", "later"], 451, []),
        (["never", "never"], 554, []),
        (["a", "never"], 250, [("never@example.org",)]),
    ],
)
def test_one_smtp_reply_for_mailboxes_that_differ_loses_no_copy(
    start_smtp, stack, names, code, kept
):
    smtp = start_smtp(stack.enter_context(NextHop(lmtp=True)))

    assert send(smtp.port, HAM, to=[f"{name}@example.org" for name in names]).code == code
    assert [held.recipients for held in smtp.store.quarantine.newest(9)] == kept


def test_lmtp_refuses_only_the_copy_whose_rule_names_the_from_address(start_smtp, hop):
    users = ["ann@own.example", "bo@own.example", READER]
    with Client(start_smtp(hop, lmtp=True).port, hello=LHLO) as client:
        client.envelope(to=users)
        first = client.data(b"From: ex@example.com\r\n\r\nHello\r\n")
        codes = [reply.code for reply in (first, client.reply(), client.reply())]

    assert codes == [550, 250, 250]
    assert [each.recipients for each in hop.take()] == [users[1:]]
