"""The protocol, where Postfix does not lead."""

import socket
import struct

import pytest

from harness.mail.serving import ANY_PORT, served
from rubricator.classifier.errors import RubricatorError
from rubricator.plugins.mail.milter import service, session
from rubricator.plugins.net import clients
from rubricator.plugins.net.address import Address
from rubricator.plugins.settings.mail import MilterOptions

OLD_SERVER = b"O" + struct.pack("!III", 2, 0x3F, 0x7F)
CLIENT = b"Cfar.example\x004\x30\x39192.0.2.1\0"
SENDER = b"M<a@example.com>\0SIZE=1\0"
READER, PUPIL = b"R<a@example.org>\0", b"R<a@pupils.example.org>\0"
CONTENT = [b"LSubject\0Hello\0", b"BSee you on Thursday.\r\n", b"E"]


@pytest.fixture
def milter(stack, tmp_path):
    return stack.enter_context(served(service, MilterOptions(listen=ANY_PORT), tmp_path))


def replies(milter, *commands, raw=b""):
    with socket.create_connection(("127.0.0.1", milter.port)) as server:
        server.sendall(b"".join(struct.pack("!I", len(each)) + each for each in commands) + raw)
        server.shutdown(socket.SHUT_WR)
        with server.makefile("rb") as file:
            lengths = iter(lambda: int.from_bytes(file.read(4)), 0)
            return [file.read(length) for length in lengths]


def test_a_version_2_server_gets_a_reply_to_each_step_and_no_newer_request(milter):
    options, *rest = replies(milter, OLD_SERVER, CLIENT, SENDER, READER, *CONTENT, b"Q")

    assert struct.unpack("!III", options[1:]) == (2, 0x39, 0x42)
    assert rest[:6] == [b"c"] * 5 + [b"hX-Rubricator-Action\0allow\0"]
    assert {each[:1] for each in rest[6:-1]} == {b"h"}
    assert rest[-1] == b"c"


def test_an_aborted_message_leaves_nothing_for_the_next(milter):
    first = [b"M<block@example.com>\0", PUPIL, b"A"]

    assert b"y" not in [
        each[:1] for each in replies(milter, OLD_SERVER, *first, SENDER, READER, b"E")
    ]


@pytest.mark.parametrize(("macros", "put_off"), [([], True), ([b"DM{auth_authen}\0ann\0"], False)])
def test_a_user_who_logged_in_is_not_asked_to_send_twice(milter, macros, put_off):
    last = replies(milter, OLD_SERVER, CLIENT, *macros, SENDER, READER, PUPIL)[-1]

    assert last.startswith(b"y452 ") == put_off


def test_a_fault_of_ours_is_a_tempfail(milter, monkeypatch):
    monkeypatch.setattr(milter.judge, "mail", lambda *_: 1 / 0)

    assert replies(milter, OLD_SERVER, SENDER, READER, *CONTENT)[-1].startswith(b"y451 ")


def test_a_message_over_the_limit_does_not_pass_unread(milter, monkeypatch):
    monkeypatch.setattr(session, "MAX_MESSAGE_BYTES", 100_000)
    body = [b"B" + b"x" * 60_000] * 2

    assert replies(milter, OLD_SERVER, SENDER, READER, *body, b"E")[-1].startswith(b"y552 ")


@pytest.mark.parametrize(
    ("commands", "raw"),
    [([], b"EHLO wrong.port\r\n"), ([], bytes(4)), ([b"O12"], b""), ([b"E"], b""), ([b"?"], b"")],
)
def test_a_peer_that_speaks_no_milter_is_hung_up_on(milter, caplog, commands, raw):
    assert replies(milter, *commands, raw=raw) == []
    assert "Hung up on a milter client" in caplog.text


def test_it_is_closed_to_strangers(milter, monkeypatch):
    with pytest.raises(RubricatorError, match="--allow"):
        MilterOptions(listen=Address("0.0.0.0", 10027)).check()

    monkeypatch.setattr(clients, "LOOPBACK", ())
    with socket.create_connection(("127.0.0.1", milter.port)) as stranger:
        assert stranger.recv(1) == b""
