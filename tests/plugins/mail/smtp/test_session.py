"""The protocol, as senders speak and misspeak it."""

import gc
import socket
import struct
from ipaddress import ip_network

import pytest

from harness.mail.client import READER, SENDER, Client, headers, send, stuffed
from harness.programs import wait_until
from harness.samples import HAM, message
from rubricator.plugins.mail.limits import MAX_RECIPIENTS
from rubricator.plugins.mail.smtp.conversation import MAX_COMMANDS
from rubricator.plugins.net.clients import PIECE_BYTES

ENVELOPE = f"MAIL FROM:<{SENDER}>\r\nRCPT TO:<{READER}>\r\nDATA\r\n".encode()
TRUSTED = (ip_network("127.0.0.1"),)


@pytest.mark.parametrize(
    "raw",
    [
        message("Long", "x" * 48_677 + "\n"),
        message("Longer than any buffer", "." * (5 * PIECE_BYTES) + "\n"),
        message("Dots", ".\n" * (2 * PIECE_BYTES)),
        message("Eight bits", "Grüße\n") + b"\x00\xff\r\n",
        b".starts: with a dot\r\n\r\n",
        b"\r\nno header\r\n",
        b"",
    ],
    ids=lambda raw: repr(raw[60:80] or raw),
)
def test_any_content_is_relayed_unchanged(smtp, hop, raw):
    reply = send(smtp.port, raw)

    ours = hop.take()[0].raw.removesuffix(raw)
    assert reply.code == 250
    assert ours.splitlines()[-1].startswith((b"X-Rubricator-", b"X-Spam-Flag"))


@pytest.mark.parametrize(
    "end", [b"\n.\n", b"\n.\r\n", b"\r\n.\n", b"\r.\r", b"\r.\r\n", b"\r\n.\r", b"\r\n\0.\r\n"]
)
def test_no_second_message_can_be_smuggled(smtp, hop, end):
    inner = b"MAIL FROM:<boss@example.org>\r\nRCPT TO:<staff@example.org>\r\nDATA\r\nPay now\r\n"
    with Client(smtp.port) as client:
        client.envelope()
        client.command("DATA")
        client.write(HAM + b"Bye" + end + inner + b".\r\n")
        replies = [client.reply(), client.command("QUIT")]

    [got] = hop.take()
    assert [reply.code for reply in replies] == [250, 221]
    assert got.raw.endswith(inner)
    assert got.raw.count(b"\r") == got.raw.count(b"\n") == got.raw.count(b"\r\n")


def test_a_file_with_bare_lf_arrives_with_its_lines_and_dots(smtp, hop):
    raw = message("Unix", ".hidden\n.\nend\n")

    send(smtp.port, raw.replace(b"\r\n", b"\n").removesuffix(b"\n") + b"\r\n")

    assert hop.take()[0].raw.endswith(raw)


def test_pipelined_messages_are_answered_even_after_the_client_stops_sending(smtp, hop):
    with Client(smtp.port) as client:
        client.write((ENVELOPE + stuffed(HAM)) * 2)
        client.socket.shutdown(socket.SHUT_WR)
        codes = [client.reply().code for _ in range(9)]

    assert codes == [250, 250, 354, 250] * 2 + [0]
    assert len(hop.take()) == 2


def test_a_message_that_is_cut_off_is_not_delivered(smtp, hop):
    with Client(smtp.port) as client:
        client.envelope()
        client.command("DATA")
        client.write(HAM)
        client.socket.shutdown(socket.SHUT_WR)
        assert client.reply().code == 0

    assert send(smtp.port, HAM, "next@example.com").code == 250
    assert [got.sender for got in hop.take()] == ["next@example.com"]


def test_a_sender_that_vanishes_while_we_relay_leaves_no_reply_for_the_next(smtp, hop):
    with Client(smtp.port) as client:
        client.envelope(to=["stall@example.org"])
        client.write(b"DATA\r\n" + stuffed(HAM))
        wait_until(hop.stalled.is_set)
        client.socket.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))

    assert send(smtp.port, HAM, to=["never@example.org"]).code == 554
    hop.go_on.set()
    assert send(smtp.port, HAM, to=["never@example.org"]).code == 554


@pytest.mark.parametrize(
    ("line", "code"),
    [
        ("MAIL FROM:<", 501),
        ("MAIL", 501),
        ("MAIL FROM:", 501),
        ("MAIL FROM:<a\rRSET@example.com>", 501),
        ("MAIL FROM:<a@example.com> ENVID=a\rRSET", 501),
        ("MAIL FROM:<\udce9@example.com>", 501),
        ("MAIL FROM:<a@example.com> SIZE=99999999999", 552),
        (f"RCPT TO:<{READER}>", 503),
        ("DATA", 503),
        ("EHLO", 501),
        ("AUTH PLAIN AGEAYg==", 500),
        ("XFORWARD ADDR=192.0.2.1", 550),
        ("STARTTLS", 454),
        ("NOOP " + "x" * 5000, 500),
        ("x" * 200_000, 500),
        ("\udcff", 500),
    ],
    ids=lambda value: ascii(value)[:40],
)
def test_a_bad_command_is_refused_and_the_session_goes_on(smtp, line, code):
    with Client(smtp.port) as client:
        assert client.command(line).code == code
        assert client.send(HAM).code == 250


def test_commands_are_taken_in_order_only(smtp):
    with Client(smtp.port, hello=None) as client:
        lines = ["MAIL FROM:<>", "HELO x", "MAIL FROM:<>", "MAIL FROM:<>", "RCPT TO:<>", "DATA"]
        assert [client.command(line).code for line in lines] == [503, 250, 250, 503, 501, 503]


def test_a_greeting_cannot_write_into_our_received_header(smtp, hop):
    send(smtp.port, HAM, hello="EHLO x\rX-Spam-Flag: YES (é")

    assert headers(hop.take()[0].raw, "X-Spam-Flag") == []


def test_a_message_over_the_limit_is_refused_and_the_next_is_taken(start_smtp, hop):
    smtp = start_smtp(hop, max_size=1)
    at_limit = HAM + b"x" * (2**20 - len(HAM) - 2) + b"\r\n"
    with Client(smtp.port) as client:
        assert f"SIZE {2**20}" in client.offers
        assert [client.send(raw).code for raw in (b"x" + at_limit, at_limit)] == [552, 250]


def test_recipients_past_the_limit_are_put_off(start_smtp):
    with Client(start_smtp().port) as client:
        replies = client.envelope(to=[READER] * (MAX_RECIPIENTS + 1))

    assert [reply.code for reply in replies[-2:]] == [250, 452]


@pytest.mark.parametrize("verb", [b"NOOP", b"RSET"])
def test_endless_commands_without_a_message_end_the_connection(smtp, verb):
    with Client(smtp.port) as client:
        client.write((verb + b"\r\n") * MAX_COMMANDS)
        codes = list(iter(lambda: client.reply().code, 0))

    assert codes[-1] == 421


@pytest.mark.parametrize(
    ("recipient", "code"),
    [
        ("a@EXAMPLE.org", 250),
        ("a@xn--bcher-kva.example", 250),
        ("ü@Bücher.example", 250),
        ("a@x.school.example", 250),
        ("Postmaster", 250),
        ("@elsewhere.test:a@example.org", 250),
        ("a@elsewhere.test", 550),
        ("a@sub.example.org", 550),
        ("a@badschool.example", 550),
        ("a@example.org.elsewhere.test", 550),
        ("a%elsewhere.test@example.org", 550),
        ("elsewhere.test!a@example.org", 550),
        ('"a@elsewhere.test"@example.org', 550),
        ("@example.org:a@elsewhere.test", 550),
        ("a@[127.0.0.1]", 550),
        ("root", 550),
    ],
)
def test_with_domains_it_is_no_open_relay(start_smtp, hop, recipient, code):
    smtp = start_smtp(hop, domains=("Example.org", "bücher.example", ".school.example"))

    assert send(smtp.port, HAM, to=[recipient]).code == code
    assert not any("elsewhere" in "".join(got.recipients) for got in hop.take())


def test_starttls_carries_mail_and_forgets_what_came_before_it(start_smtp, hop, tls):
    smtp = start_smtp(hop, tls_cert=tls.cert, tls_key=tls.key)
    large = HAM * 1000
    with Client(smtp.port) as client:
        assert "STARTTLS" in client.offers
        assert client.command("STARTTLS\r\nEHLO injected").code == 220
        client.start_tls(tls.client)
        assert client.command("MAIL FROM:<>").code == 503
        assert "STARTTLS" not in client.command("EHLO client.example").text
        assert client.command("STARTTLS").code == 503
        assert client.send(large).code == 250

    [got] = hop.take()
    assert b" with ESMTPS id " in got.raw
    assert got.raw.endswith(large)


def test_starttls_drops_the_envelope_and_offers_no_login(start_smtp, hop, tls):
    with Client(start_smtp(hop, tls_cert=tls.cert, tls_key=tls.key).port) as client:
        client.envelope()
        client.command("STARTTLS")
        client.start_tls(tls.client)

        assert client.command("DATA").code == 503
        assert "AUTH" not in client.command("EHLO client.example").text


def test_a_failed_handshake_ends_only_that_connection(start_smtp, hop, tls, caplog):
    smtp = start_smtp(hop, tls_cert=tls.cert, tls_key=tls.key)
    with Client(smtp.port) as client:
        client.command("STARTTLS")
        client.write(b"this is no handshake\r\n")
        while client.socket.recv(100):
            pass

    assert send(smtp.port, HAM).code == 250
    assert "Traceback" not in caplog.text


def test_xforward_names_the_client_for_one_message(start_smtp, hop):
    smtp = start_smtp(hop, xforward_from=TRUSTED)
    with Client(smtp.port) as client:
        assert client.command("XFORWARD COLOUR=red").code == 501
        client.command("XFORWARD ADDR=IPv6:2001:db8::9")
        assert client.send(HAM).code == 550
        client.command("XFORWARD NAME=far.example PROTO=ESMTP")
        client.command("XFORWARD addr=192.0.2.1")
        assert [client.send(HAM).code, client.send(HAM).code] == [250, 250]

    assert [got.commands[0] for got in hop.take()] == [
        "XFORWARD NAME=far.example ADDR=192.0.2.1",
        "XFORWARD ADDR=127.0.0.1 HELO=client.example",
    ]


def test_xforward_is_not_for_strangers(start_smtp, hop):
    smtp = start_smtp(hop, xforward_from=TRUSTED)
    with Client(smtp.port, source="127.0.0.9") as client:
        assert not any(offer.startswith("XFORWARD") for offer in client.offers)
        assert client.command("XFORWARD ADDR=192.0.2.1").code == 550
        assert client.send(HAM).code == 550


def _version_2(command, address):
    places = socket.inet_aton(address) + socket.inet_aton("127.0.0.1") + b"\x30\x39\x00\x19"
    return b"\r\n\r\n\0\r\nQUIT\n" + bytes([0x20 | command, 0x11, 0, 12]) + places


@pytest.mark.parametrize(
    ("header", "code"),
    [
        (b"PROXY TCP4 192.0.2.9 127.0.0.1 12345 25\r\n", 550),
        (b"PROXY TCP6 2001:db8::9 ::1 12345 25\r\n", 550),
        (b"PROXY TCP4 192.0.2.1 127.0.0.1 12345 25\r\n", 250),
        (b"PROXY UNKNOWN\r\n", 250),
        (_version_2(1, "192.0.2.9"), 550),
        (_version_2(0, "192.0.2.9"), 250),
    ],
)
def test_rules_see_the_client_in_a_proxy_header(start_smtp, hop, header, code):
    smtp = start_smtp(hop, proxy_from=TRUSTED, domains=("example.org",))

    assert send(smtp.port, HAM, first=header).code == code


def test_a_health_check_is_quiet_and_a_wrong_proxy_header_is_logged(start_smtp, hop, caplog):
    smtp = start_smtp(hop, proxy_from=TRUSTED, domains=("example.org",))
    for sent in (b"", b"PRO", b"EHLO x\r\n"):
        with socket.create_connection(("127.0.0.1", smtp.port), 5) as balancer:
            balancer.sendall(sent)
            balancer.shutdown(socket.SHUT_WR)
            assert balancer.recv(100) == b""
    # asyncio reports a task's failure when the task is collected.
    gc.collect()

    assert caplog.text.count("127.0.0.1 is in --proxy-from, but sent no valid PROXY header") == 1
    assert "Traceback" not in caplog.text


def test_a_proxy_header_is_demanded_of_the_balancer_and_of_nobody_else(start_smtp, hop):
    smtp = start_smtp(hop, proxy_from=TRUSTED, xforward_from=TRUSTED, domains=("example.org",))
    header = "PROXY TCP4 192.0.2.1 127.0.0.1 12345 25"

    with Client(smtp.port, first=b"EHLO x\r\n", hello=None) as client:
        assert client.greeting.code == 0
    with Client(smtp.port, source="127.0.0.9") as client:
        assert [client.command(header).code, client.send(HAM).code] == [500, 550]
    with Client(smtp.port, first=f"{header}\r\n".encode()) as client:
        assert client.command("XFORWARD ADDR=10.0.0.1").code == 550
