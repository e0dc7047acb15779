"""The certificate authority with which the proxy signs for the sites that it decrypts."""

import errno
import ssl
import tempfile
from pathlib import Path

import certifi
from mitmproxy import certs
from mitmproxy.options import CONF_BASENAME, KEY_SIZE

from rubricator.classifier.errors import RubricatorError
from rubricator.plugins.state import make_state

_KEY = f"{CONF_BASENAME}-ca.pem"


def folder(state: Path) -> Path:
    """mitmproxy's `confdir`."""
    return state / "ca"


def certificate(state: Path) -> Path:
    """The PEM file that clients must trust. The authority is made at first use."""
    if not (folder(state) / _KEY).exists():
        _create(make_state(state))
    if found := problem(state):
        raise RubricatorError(found)
    path = folder(state) / f"{CONF_BASENAME}-ca-cert.pem"
    # An administrator may have put in a key and certificate of their own.
    public = _load(state).default_ca.to_pem()
    if not path.exists() or path.read_bytes() != public:
        path.write_bytes(public)
    return path


def problem(state: Path) -> str | None:
    """What is wrong with the authority, and the cure. One not made yet is in order."""
    if not (folder(state) / _KEY).exists():
        return None
    cure = f"Remove {folder(state)} to have a new one made, and install that on the clients."
    try:
        expired = _load(state).default_ca.has_expired()
    except (OSError, ValueError, TypeError):
        return f"{folder(state) / _KEY} is not a readable key and certificate. {cure}"
    return f"The proxy's certificate authority has expired. {cure}" if expired else None


def with_public_authorities(extra: Path) -> bytes:
    """A PEM bundle: mitmproxy trusts either the public authorities or a file, not both."""
    try:
        ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT).load_verify_locations(extra)
    except OSError:
        raise RubricatorError(f"{extra} is not a readable PEM file of certificates.") from None
    return Path(certifi.where()).read_bytes() + b"\n" + extra.read_bytes()


def _load(state: Path) -> certs.CertStore:
    return certs.CertStore.from_store(folder(state), CONF_BASENAME, KEY_SIZE)


def _create(state: Path) -> None:
    """By renaming a finished folder, so that of two processes only one wins."""
    with tempfile.TemporaryDirectory(dir=state) as scratch:
        draft = Path(scratch) / "ca"
        certs.CertStore.create_store(draft, CONF_BASENAME, KEY_SIZE, "Rubricator", "Rubricator CA")
        try:
            draft.rename(folder(state))
        except OSError as error:
            if error.errno != errno.ENOTEMPTY:
                raise
