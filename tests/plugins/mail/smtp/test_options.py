from ipaddress import ip_network
from pathlib import Path

import pytest

from rubricator.classifier.errors import RubricatorError
from rubricator.plugins.mail.smtp.service import prepare
from rubricator.plugins.net.address import Address
from rubricator.plugins.settings.mail import SmtpOptions

WIDE = Address("0.0.0.0", 2525)
RELAY = Address("127.0.0.1", 10026)
OURS = ("example.org",)


@pytest.mark.parametrize(
    ("settings", "cure"),
    [
        ({"listen": WIDE, "relay": RELAY}, "open relay.*--domains"),
        ({"proxy_from": (ip_network("127.0.0.1"),), "relay": RELAY}, "open relay.*--domains"),
        ({"listen": WIDE, "domains": OURS}, "--relay or --maildir"),
        ({"relay": RELAY, "maildir": Path("mail")}, "not both"),
        ({"relay": Address("localhost", 10025)}, "this daemon itself"),
        ({"listen": WIDE, "domains": OURS, "relay": Address("127.0.0.1", 2525)}, "itself"),
        ({"relay_lmtp": True}, "need --relay"),
        ({"tls_key": Path("key.pem")}, "needs --tls-cert"),
        ({"tls_cert": Path(__file__)}, "PEM files"),
        ({"max_size": 10_240_000}, "in megabytes"),
        ({"hostname": "two words"}, "one ASCII name"),
        ({"domains": ("*",)}, "is not a domain"),
    ],
)
def test_unsafe_or_senseless_settings_are_refused_with_the_cure(settings, cure, tmp_path):
    options = SmtpOptions(**settings)

    with pytest.raises(RubricatorError, match=cure):
        options.check()
        prepare(options, tmp_path)
