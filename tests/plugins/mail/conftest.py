import base64
import datetime
import ipaddress
import ssl
import tempfile
from contextlib import ExitStack
from types import SimpleNamespace

import dkim
import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import rsa

from harness.mail.next_hop import NextHop
from harness.mail.serving import ANY_PORT, POLICY, served
from rubricator.plugins.mail.smtp import service
from rubricator.plugins.net.address import Address
from rubricator.plugins.settings.mail import SmtpOptions


@pytest.fixture
def stack():
    with ExitStack() as opened:
        yield opened


@pytest.fixture
def hop(stack):
    return stack.enter_context(NextHop())


@pytest.fixture
def start_smtp(stack, tmp_path):
    def start(hop=None, policy=POLICY, **settings):
        if hop:
            settings |= {"relay": Address.parse(hop.address), "relay_lmtp": hop.lmtp}
        options = SmtpOptions(**{"listen": ANY_PORT} | settings)
        return stack.enter_context(served(service, options, tmp_path / "state", policy))

    return start


@pytest.fixture
def smtp(start_smtp, hop):
    return start_smtp(hop)


@pytest.fixture(scope="session")
def key():
    return rsa.generate_private_key(65537, 2048)


def _pem(key):
    layout = serialization.PrivateFormat.TraditionalOpenSSL
    return key.private_bytes(serialization.Encoding.PEM, layout, serialization.NoEncryption())


@pytest.fixture(scope="session")
def tls(key, tmp_path_factory):
    """A self-signed certificate for loopback, and a context for each side."""
    name = x509.Name([x509.NameAttribute(x509.NameOID.COMMON_NAME, "localhost")])
    names = [x509.DNSName("localhost"), x509.IPAddress(ipaddress.ip_address("127.0.0.1"))]
    now, day = datetime.datetime.now(datetime.UTC), datetime.timedelta(days=1)
    builder = x509.CertificateBuilder(name, name, key.public_key(), 1, now - day, now + day)
    builder = builder.add_extension(x509.SubjectAlternativeName(names), critical=False)
    folder = tmp_path_factory.mktemp("tls")
    files = SimpleNamespace(cert=folder / "cert.pem", key=folder / "key.pem")
    certificate = builder.sign(key, hashes.SHA256())
    files.cert.write_bytes(certificate.public_bytes(serialization.Encoding.PEM))
    files.key.write_bytes(_pem(key))
    files.client = ssl.create_default_context(cafile=files.cert)
    files.server = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    files.server.load_cert_chain(files.cert, files.key)
    return files


@pytest.fixture(scope="session")
def signer(key):
    """DKIM with the `simple` canonical forms, which forgive no change at all."""
    public = key.public_key().public_bytes(
        serialization.Encoding.DER, serialization.PublicFormat.SubjectPublicKeyInfo
    )
    record = b"v=DKIM1; k=rsa; p=" + base64.b64encode(public)
    strict = (b"simple", b"simple")
    return SimpleNamespace(
        sign=lambda raw: dkim.sign(raw, b"s", b"example.com", _pem(key), canonicalize=strict) + raw,
        verify=lambda raw: dkim.verify(raw, dnsfunc=lambda *_, **__: record),
    )


@pytest.fixture
def sockets():
    """Paths short enough for Unix sockets, which pytest's own are not."""
    with tempfile.TemporaryDirectory() as folder:
        yield SimpleNamespace(listen=Address(path=f"{folder}/in"), out=f"{folder}/out")
