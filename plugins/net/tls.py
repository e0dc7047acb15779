"""The certificate with which a front end serves TLS."""

import ssl
from pathlib import Path

from rubricator.classifier.errors import RubricatorError


def server_context(certificate: Path | None, key: Path | None) -> ssl.SSLContext | None:
    if not certificate:
        return None
    context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    try:
        # With an empty password, a locked key is an error and not a prompt.
        context.load_cert_chain(certificate, key, password="")
    except OSError as error:
        raise RubricatorError(
            f"cannot use {certificate} for TLS: {error.strerror}. "
            "The certificate and its key must be readable PEM files that match, with no password."
        ) from error
    return context
