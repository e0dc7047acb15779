"""What `classify` makes of a message's structure and envelope."""

import json

from harness.command import run
from harness.samples import HAM, message

POLICY = """\
rules:
  - {name: bounce, when: {sender: "<>"}, action: block}
  - {name: spam, when: {topics: [spam]}, action: tag}
on_error: allow
"""
ARMOUR = "-----BEGIN PGP MESSAGE-----\n\n" + "hQEMA1b2" * 8 + "\n=AbCd\n-----END PGP MESSAGE-----\n"
MESSAGES = {
    "padded.eml": b"Subject: Hello\nContent-Type: multipart/mixed; boundary=b\n\n"
    + b"--b\n\n" * 20_001,
    "plain.eml": HAM,
    "bounce.eml": b"Return-Path: <>\r\n" + HAM,
    "sealed.eml": message("The election", ARMOUR),
}


def test_padding_is_spam_no_sender_is_no_bounce_and_encrypted_mail_has_no_topic(tmp_path):
    (tmp_path / "policy.yaml").write_text(POLICY)
    for name, raw in MESSAGES.items():
        (tmp_path / name).write_bytes(raw)
    command = "classify", "--policy", tmp_path / "policy.yaml", "--state", tmp_path

    done = run(*command, "--json", *(tmp_path / name for name in MESSAGES))

    lines = [json.loads(line) for line in done.stdout.splitlines()]
    assert [line["rule"] for line in lines] == ["spam", None, "bounce", None]
    assert lines[-1]["topics"] == []
    assert "too many parts" in run(*command, "--explain", tmp_path / "padded.eml").stdout
