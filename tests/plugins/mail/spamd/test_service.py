"""The protocol, where spamc does not lead."""

import socket
import zlib

import pytest

from harness.mail.serving import served
from harness.samples import HAM, SPAM
from rubricator.plugins.judge.learning import load_corrections
from rubricator.plugins.mail.spamd import request, service
from rubricator.plugins.settings.mail import SpamdOptions

CHECK = b"CHECK SPAMC/1.5\r\n"


@pytest.fixture
def spamd(stack, tmp_path, sockets):
    return stack.enter_context(served(service, SpamdOptions(listen=sockets.listen), tmp_path))


def ask(spamd, data):
    with socket.socket(socket.AF_UNIX) as client:
        client.connect(spamd.port)
        client.sendall(data)
        client.shutdown(socket.SHUT_WR)
        with client.makefile("rb") as file:
            return file.read()


@pytest.mark.parametrize(
    ("data", "start"),
    [
        (b"PING SPAMC/1.2\r\n", b"SPAMD/1.5 0 PONG\r\n"),
        (CHECK + b"New-Header: 1\r\n\r\n" + SPAM, b"SPAMD/1.1 0 EX_OK\r\nSpam: True ; "),
        (CHECK + b"Content-length: 0\r\n\r\n", b"SPAMD/1.1 0 EX_OK\r\nSpam: "),
        (b"PROCESS SPAMC/1.2\r\n\r\n" + HAM, b"SPAMD/1.1 0 EX_OK\r\nContent-length: "),
        (
            CHECK + b"Compress: zlib\r\n\r\n" + zlib.compress(SPAM),
            b"SPAMD/1.1 0 EX_OK\r\nSpam: True",
        ),
        (b"GET / HTTP/1.1\r\n\r\n", b"SPAMD/1.0 76 "),
        (b"x" * 200_000, b"SPAMD/1.0 76 "),
        (CHECK + b"A: b\r\n" * 200, b"SPAMD/1.0 76 "),
        (CHECK + b"Content-length: -1\r\n\r\n", b"SPAMD/1.0 76 "),
        (CHECK + b"Content-length: 9999\r\n\r\n" + HAM, b"SPAMD/1.0 76 "),
        (CHECK + b"Compress: zlib\r\n\r\n" + zlib.compress(HAM)[:-9], b"SPAMD/1.0 65 "),
        (CHECK + b"Compress: zlib\r\n\r\n" + zlib.compress(bytes(2_000_000)), b"SPAMD/1.0 65 "),
        (b"TELL SPAMC/1.3\r\nMessage-class: spam\r\nSet: local\r\n\r\n" + HAM, b"SPAMD/1.0 77 "),
    ],
    ids=lambda value: ascii(value[:40]),
)
def test_each_request_gets_its_status(spamd, monkeypatch, data, start):
    monkeypatch.setattr(request, "MAX_MESSAGE_BYTES", 1_000_000)

    assert ask(spamd, data).startswith(start)
    assert spamd.store.corrections.all() == []


def test_skip_gets_no_answer(spamd):
    assert ask(spamd, b"SKIP SPAMC/1.5\r\n") == b""


def test_a_sender_cannot_choose_its_recipient_with_a_header(spamd):
    raw = b"Received: by mx\nX-Envelope-To: a@pupils.example.org\n" + SPAM

    assert b"action=tag" in ask(spamd, b"REPORT SPAMC/1.5\r\n\r\nFrom a Tue\n" + raw)


def test_a_fault_of_ours_is_a_tempfail(spamd, monkeypatch):
    monkeypatch.setattr(spamd.judge, "mail", lambda *_: 1 / 0)

    assert ask(spamd, CHECK + b"\r\n" + HAM).startswith(b"SPAMD/1.0 75 ")


def test_a_users_report_holds_for_that_user_alone(stack, tmp_path, sockets):
    options = SpamdOptions(listen=sockets.listen, allow_tell=True)
    spamd = stack.enter_context(served(service, options, tmp_path))

    def tell(user, what):
        answer = ask(spamd, b"TELL SPAMC/1.5\r\nUser: %b\r\n%b: local\r\n\r\n" % (user, what) + HAM)
        spamd.judge.adopt(corrections=load_corrections(spamd.store))
        return b"Did" in answer

    def flagged():
        answers = {name: ask(spamd, CHECK + b"User: %b\r\n\r\n" % name + HAM) for name in users}
        return [name for name in users if b"Spam: True" in answers[name]]

    users, spam = [b"bob", b"carl"], b"Message-class: spam\r\nSet"
    assert tell(b"bob", spam)
    assert not tell(b"bob", spam)
    assert not tell(b"carl", b"Remove")
    assert flagged() == [b"bob"]
    assert tell(b"bob", b"Remove")
    assert flagged() == []
    assert tell(b"root", spam)
    assert flagged() == users
