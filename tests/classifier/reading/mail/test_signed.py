import subprocess

import pytest

from harness.programs import require
from rubricator.classifier.reading.mail.message import read_mail

TEXT = "Claim your casino bonus today.\n" * 300


@pytest.mark.parametrize("flags", [[], ["-stream"]], ids=["whole", "in pieces"])
def test_the_text_inside_a_signature_is_read(tmp_path, flags):
    def openssl(*words):
        command = [require("openssl"), *words]
        return subprocess.run(
            command, input=TEXT.encode(), cwd=tmp_path, capture_output=True, check=True
        ).stdout

    key = "-newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout key -out cert -subj /CN=a"
    openssl("req", "-x509", *key.split())
    raw = openssl("cms", "-sign", "-nodetach", "-text", "-signer", "cert", "-inkey", "key", *flags)

    document = read_mail(b"Subject: Offer\n" + raw)

    assert (document.title, document.text) == ("Offer", TEXT.strip())
    assert not (document.mail.encrypted or document.unreadable)
