"""The sender hears what the next hop said, and a 4xx whenever it said nothing."""

import pytest

from harness.mail.client import READER, SENDER, Client, send
from harness.mail.next_hop import EXTENSIONS, NextHop
from harness.mail.servers import dovecot
from harness.programs import wait_until
from harness.samples import HAM
from rubricator.plugins.mail.delivery import connection
from rubricator.plugins.mail.delivery.hops import open_next_hop
from rubricator.plugins.net.address import Address
from rubricator.plugins.settings.mail import RelayTls, SmtpOptions


@pytest.fixture(params=[EXTENSIONS, ()], ids=["pipelining", "plain"])
def any_hop(stack, request):
    return stack.enter_context(NextHop(extensions=request.param))


@pytest.mark.parametrize(
    ("sender", "name", "code", "text"),
    [
        (SENDER, "reader", 250, "2.0.0 Queued as 42"),
        (SENDER, "unknown", 550, "5.1.1 No such user\n5.1.1 Check the spelling"),
        (SENDER, "full", 452, "4.2.2 Mailbox full"),
        (SENDER, "later", 451, "4.3.0 Not now"),
        (SENDER, "never", 554, "5.6.0 Not ever"),
        (SENDER, "closing", 451, "4.3.2 Going down"),
        (SENDER, "hangup", 451, "4.4.1"),
        (SENDER, "babble", 451, "4.4.1"),
        ("banned@example.com", "reader", 553, "5.7.1 Sender banned"),
        ("login@example.com", "reader", 451, "4.3.5"),
    ],
)
def test_the_next_hops_answer_reaches_the_sender(start_smtp, any_hop, sender, name, code, text):
    with Client(start_smtp(any_hop).port) as client:
        reply = client.send(HAM, sender, [f"{name}@example.org"])
        assert (reply.code, reply.text[: len(text)]) == (code, text)
        assert len(any_hop.take()) == (code == 250)
        assert client.send(HAM).code == 250

    assert [got.recipients for got in any_hop.take()] == [[READER]]


def test_some_recipients_are_refused_and_the_rest_get_the_message(start_smtp, any_hop):
    with Client(start_smtp(any_hop).port) as client:
        replies = client.envelope(to=[READER, "unknown@example.org", "full@example.org", "b@x.org"])
        assert [reply.code for reply in [*replies, client.data(HAM)]] == [250, 550, 452, 250, 250]

    assert [got.recipients for got in any_hop.take()] == [[READER, "b@x.org"]]


def test_the_sender_is_told_to_retry_while_the_next_hop_is_down(start_smtp, caplog):
    with NextHop() as hop:
        smtp = start_smtp(hop)
        assert send(smtp.port, HAM).code == 250

    assert send(smtp.port, HAM).code == 451
    assert f"Cannot relay to {hop.address}" in caplog.text
    with hop:
        assert send(smtp.port, HAM).code == 250
    assert len(hop.take()) == 2


def test_a_next_hop_that_will_not_talk_to_us_does_not_bounce_mail(smtp, hop):
    hop.greeting = "554 5.7.1 No service for you"

    assert send(smtp.port, HAM).code == 451


def test_a_next_hop_that_stalls_holds_up_nobody_else_and_ends_in_a_451(smtp, hop, monkeypatch):
    with Client(smtp.port) as slow:
        slow.envelope(to=["stall@example.org"])
        with monkeypatch.context() as patch:
            patch.setattr(connection, "MESSAGE_SECONDS", 0.2)
            slow.write(b"DATA\r\n" + HAM + b".\r\n")
            wait_until(hop.stalled.is_set)

        assert send(smtp.port, HAM).code == 250
        assert [slow.reply().code, slow.reply().code] == [354, 451]


def test_one_connection_serves_many_senders_and_is_closed_when_idle(smtp, hop, monkeypatch):
    assert [send(smtp.port, HAM).code for _ in range(3)] == [250] * 3
    assert hop.connections == 1

    monkeypatch.setattr(connection, "IDLE_SECONDS", 0)
    send(smtp.port, HAM)
    wait_until(lambda: not hop.clients)


def test_a_connection_lost_before_the_message_is_made_again(start_smtp, any_hop):
    with Client(start_smtp(any_hop).port) as client:
        client.envelope(to=[READER, "unknown@example.org"])
        any_hop.hang_up()
        assert client.command("RCPT TO:<b@example.org>").code == 250
        any_hop.hang_up()
        assert client.data(HAM).code == 250

    assert [got.recipients for got in any_hop.take()] == [[READER, "b@example.org"]]


def test_a_recipient_refused_on_the_new_connection_is_not_dropped_in_silence(start_smtp, any_hop):
    with Client(start_smtp(any_hop).port) as client:
        client.envelope(to=[READER, "b@example.org"])
        any_hop.at_rcpt["b"] = "550 5.1.1 Gone"
        any_hop.hang_up()

        assert client.data(HAM).code == 451
    assert any_hop.take() == []


@pytest.mark.parametrize(
    ("extensions", "passed"),
    [
        (
            EXTENSIONS,
            [
                "MAIL FROM:<> BODY=8BITMIME RET=HDRS ENVID=aB+2Bc SMTPUTF8",
                'RCPT TO:<"A b"@example.org> NOTIFY=SUCCESS,FAILURE ORCPT=rfc822;A@Example.org',
            ],
        ),
        ((), ["MAIL FROM:<>", 'RCPT TO:<"A b"@example.org>']),
    ],
)
def test_the_null_sender_and_parameters_go_on_as_far_as_they_are_offered(
    start_smtp, stack, extensions, passed
):
    hop = stack.enter_context(NextHop(extensions=extensions))
    smtp = start_smtp(hop)
    with Client(smtp.port) as client:
        client.command("mail from: <> SIZE=9 AUTH=<> body=8BITMIME RET=HDRS ENVID=aB+2Bc SMTPUTF8")
        client.command(
            'RCPT TO:<"A b"@example.org> NOTIFY=SUCCESS,FAILURE ORCPT=rfc822;A@Example.org'
        )
        assert client.data(HAM).code == 250

    assert hop.take()[0].commands[-3:-1] == passed
    with Client(smtp.port) as client:
        assert ("DSN" in client.offers) == ("DSN" in extensions)


def test_a_utf8_recipient_is_relayed_or_else_refused_with_the_reason(start_smtp, any_hop):
    with Client(start_smtp(any_hop).port) as client:
        client.command(f"MAIL FROM:<{SENDER}> SMTPUTF8")
        reply = client.command("RCPT TO:<почта@пример.example>")
        client.command(f"RCPT TO:<{READER}>")
        client.data(HAM)

    [got] = any_hop.take()
    if any_hop.extensions:
        assert got.recipients == ["почта@пример.example", READER]
    else:
        assert (reply.code, reply.text[:5], got.recipients) == (553, "5.6.7", [READER])


@pytest.mark.parametrize(
    ("mode", "offered", "trusted", "code"),
    [
        (RelayTls.NONE, True, False, 250),
        (RelayTls.ENCRYPT, True, False, 250),
        (RelayTls.ENCRYPT, False, False, 451),
        (RelayTls.VERIFY, True, False, 451),
        (RelayTls.VERIFY, True, True, 250),
    ],
)
def test_tls_to_the_next_hop_is_as_strict_as_asked(
    start_smtp, stack, tls, monkeypatch, mode, offered, trusted, code
):
    if trusted:
        monkeypatch.setenv("SSL_CERT_FILE", str(tls.cert))
    hop = stack.enter_context(NextHop(extensions=["STARTTLS"], tls=tls.server if offered else None))

    assert send(start_smtp(hop, relay_tls=mode).port, HAM * 500).code == code
    assert len(hop.take()) == (code == 250)


def test_dovecot_gets_mail_over_lmtp_and_its_refusal_reaches_the_sender(start_smtp, stack):
    server = stack.enter_context(dovecot([READER, "b@example.org"]))
    smtp = start_smtp(relay=Address("127.0.0.1", server.port), relay_lmtp=True)
    with Client(smtp.port) as client:
        replies = client.envelope(to=[READER, "unknown@example.org", "b@example.org"])
        replies += [client.data(HAM + b".dot\r\n"), client.send(HAM + b".dot\r\n", "")]

    assert [reply.code for reply in replies] == [250, 550, 250, 250, 250]
    copies = sorted(server.folder.glob("mail/*/new/*"))
    assert [copy.parts[-3] for copy in copies] == ["b", "reader", "reader"]
    assert all(copy.read_text().endswith("Thanks\n.dot\n") for copy in copies)


async def test_deliver_names_those_who_did_not_get_the_message(hop, tmp_path):
    async with open_next_hop(SmtpOptions(relay=Address.parse(hop.address)), tmp_path) as next_hop:
        assert await next_hop.problem() is None
        refused = await next_hop.deliver("", ["full@example.org", READER], b"A: b\n\nno end", {})
        hop.greeting = "554 Go away"
        assert "554 Go away" in await next_hop.problem()

    assert {to: str(reply) for to, reply in refused.items()} == {
        "full@example.org": "452 4.2.2 Mailbox full"
    }
    assert hop.take()[0].raw == b"A: b\r\n\r\nno end\r\n"
