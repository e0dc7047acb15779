"""The installed spamd server under the real spamc and Exim."""

import re
import subprocess

import pytest

from harness.command import Daemon
from harness.mail.client import headers, send
from harness.mail.next_hop import NextHop
from harness.mail.servers import exim
from harness.mail.serving import BLOCK, FORGED, KEEP, POLICY, PUPIL
from harness.programs import free_port, require, wait_until
from harness.samples import HAM, RECIPE_TEXT, SPAM, message


@pytest.fixture(scope="module")
def port(tmp_path_factory):
    require("spamc")
    state = tmp_path_factory.mktemp("spamd")
    (state / "policy.yaml").write_text(POLICY)
    with Daemon("spamd", "--listen", "127.0.0.1:0", "--allow-tell", "--state", state) as daemon:
        yield daemon.port("spamd")


@pytest.fixture
def spamc(port):
    def run(raw, *flags):
        command = [require("spamc"), "-x", "-d", "127.0.0.1", "-p", str(port), *flags]
        return subprocess.run(command, input=raw, capture_output=True)

    return run


def test_ping(spamc):
    assert spamc(b"", "-K").returncode == 0


def test_check_gives_a_score_on_the_right_side_of_the_threshold(spamc):
    spam, ham = (spamc(raw, "-c") for raw in (SPAM, HAM * 300))

    assert (spam.returncode, ham.returncode) == (1, 0)
    assert re.fullmatch(rb"[5-9]\.\d/5\.0\n", spam.stdout)
    assert re.fullmatch(rb"[0-4]\.\d/5\.0\n", ham.stdout)


def test_symbols_and_reports_name_the_action_and_topics(spamc):
    assert {b"ACTION_TAG", b"TOPIC_SPAM"} <= set(spamc(SPAM, "-y").stdout.split(b","))
    assert b"action=allow" in spamc(HAM, "-R").stdout
    assert b"action=tag" in spamc(SPAM, "-r").stdout
    assert spamc(HAM, "-r").stdout == b""


@pytest.mark.parametrize("line_end", [b"\n", b"\r\n"])
@pytest.mark.parametrize("flags", [(), ("--headers",)], ids=["process", "headers"])
def test_the_message_comes_back_stamped_with_its_own_line_ends(spamc, flags, line_end):
    mbox_line = b"From claims@example.com Tue Mar  3 09:15:00 2026\r\n"
    mbox_line, forged, raw = (x.replace(b"\r\n", line_end) for x in (mbox_line, FORGED, SPAM))

    got = spamc(mbox_line + forged + raw, *flags).stdout

    assert got.startswith(mbox_line + b"X-Rubricator-Action: tag" + line_end)
    assert got.endswith(line_end + b"X-Spam-Flag: YES" + line_end + raw)
    assert b"forged" not in got


def test_the_user_and_the_return_path_stand_for_the_envelope(spamc):
    assert b"action=block" in spamc(SPAM, "-R", "-u", PUPIL).stdout
    assert b"action=block" in spamc(f"Return-Path: <{BLOCK}>\r\n".encode() + HAM, "-R").stdout


def test_tell_corrects_a_message_and_forgets_it_again(spamc):
    raw = message("Re: the cake for Thursday's meeting", RECIPE_TEXT + HAM.decode()[-400:])
    assert spamc(raw, "-c").returncode == 0

    assert b"successfully" in spamc(raw, "-L", "spam").stdout
    assert b"already" in spamc(raw, "-L", "spam").stdout
    wait_until(lambda: spamc(raw, "-c").returncode == 1)
    assert b"successfully" in spamc(raw, "-L", "forget").stdout
    wait_until(lambda: spamc(raw, "-c").returncode == 0)


@pytest.fixture(scope="module")
def under_exim(port):
    with NextHop() as mailboxes, exim({7830: port}, mailboxes.port) as server:
        yield server, mailboxes


@pytest.mark.parametrize(("raw", "action"), [(SPAM, "tag"), (HAM, "allow")], ids=["spam", "ham"])
def test_exim_stamps_mail_and_removes_forged_headers(under_exim, signer, raw, action):
    server, mailboxes = under_exim
    assert send(server.port, FORGED + signer.sign(raw)).code == 250

    [got] = wait_until(mailboxes.take)
    assert headers(got.raw, "X-Rubricator-Action") == [action]
    assert headers(got.raw, "X-Spam-Flag") == ["YES"] * (raw is SPAM)
    assert b"forged" not in got.raw
    assert b"x-spam-flag : NO" not in got.raw
    assert signer.verify(got.raw)


def test_exim_keeps_an_earlier_filters_flag(under_exim):
    server, mailboxes = under_exim
    assert send(server.port, b"X-Spam-Flag: NO\r\nX-Spam-Flag: YES\r\n" + HAM).code == 250

    assert headers(wait_until(mailboxes.take)[0].raw, "X-Spam-Flag") == ["YES"]


def test_exim_refuses_by_sender_and_by_recipient(under_exim):
    server, _ = under_exim
    replies = [send(server.port, HAM, BLOCK), send(server.port, SPAM, to=["a@example.org", PUPIL])]

    assert [(reply.code, len(reply.reference)) for reply in replies] == [(550, 16)] * 2


def test_exim_freezes_quarantined_mail(under_exim):
    server, mailboxes = under_exim

    assert send(server.port, SPAM, KEEP).code == 250
    wait_until(lambda: "frozen by ACL" in (server.folder / "spool/mainlog").read_text())
    assert mailboxes.take() == []
    [header] = (server.folder / "spool/input").glob("*-H")
    assert b"X-Spam-Flag" not in header.read_bytes()


def test_exim_defers_mail_while_we_are_down(hop):
    with exim({7830: free_port()}, hop.port) as server:
        assert send(server.port, HAM).code == 451
