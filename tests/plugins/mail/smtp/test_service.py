"""The installed command."""

import mailbox
import shlex
import subprocess

from harness.command import Daemon, run
from harness.mail.client import Client, send, stuffed
from harness.programs import require, wait_until
from harness.samples import HAM, PHISHING, SPAM

LISTEN = ("--listen", "127.0.0.1:0")


def test_out_of_the_box_spam_lands_tagged_in_the_maildir_and_ham_untagged(tmp_path):
    require("curl")
    (tmp_path / "message.eml").write_bytes(HAM.replace(b"\r\n", b"\n"))
    with Daemon("smtp", *LISTEN, "--state", tmp_path) as daemon:
        suggestion = daemon.output.partition("Try it: ")[2].partition("\n")[0]
        subprocess.run([*shlex.split(suggestion), "--noproxy", "*"], cwd=tmp_path, check=True)
        assert [send(daemon.port("smtp"), raw).code for raw in (SPAM, PHISHING)] == [250, 250]

    assert f"Mail goes to the Maildir {tmp_path}/Maildir" in daemon.output
    flags = {
        copy["Subject"][:6]: copy["X-Spam-Flag"] for copy in mailbox.Maildir(tmp_path / "Maildir")
    }
    assert flags == {"Re: no": None, "CONGRA": "YES", "Urgent": "YES"}


def test_sigterm_finishes_the_message_in_hand_and_sends_the_idle_away(tmp_path, hop):
    with Daemon("smtp", *LISTEN, "--relay", hop.address, "--state", tmp_path) as daemon:
        with Client(daemon.port("smtp")) as idle, Client(daemon.port("smtp")) as busy:
            busy.envelope()
            busy.command("DATA")
            daemon.process.terminate()
            assert idle.reply().code == 421
            busy.write(stuffed(HAM))
            assert [busy.reply().code, busy.reply().code] == [250, 421]
        wait_until(lambda: daemon.process.poll() is not None)

    assert daemon.process.returncode == 0
    assert "Traceback" not in daemon.output
    assert hop.take()[0].raw.endswith(HAM)


def test_it_will_not_start_as_an_open_relay(tmp_path):
    done = run("smtp", "--proxy-from", "127.0.0.1", "--relay", "127.0.0.1:1", "--state", tmp_path)

    assert done.returncode != 0
    assert "open relay" in done.stderr
