"""Proxy passwords (RFC 7617), from a file of USER:PASSWORD lines or of bcrypt hashes."""

import asyncio
import hashlib
import hmac
import logging
import re
import time
from base64 import b64decode
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import bcrypt
from w3lib.encoding import html_to_unicode

from rubricator.classifier.errors import RubricatorError
from rubricator.policies.lists import stamp

log = logging.getLogger(__name__)

_BCRYPT = re.compile(r"\$2[aby]\$(0[4-9]|[12]\d|3[01])\$[./A-Za-z0-9]{53}")
_SOME_HASH = re.compile(r"\$\w+\$|\{\w+\}")
#: bcrypt reads no more, and htpasswd drops the rest without a word.
_BCRYPT_BYTES = 72
_CHECK_SECONDS = 1.0


class Passwords:
    """A bad file is an error at the start. A bad edit is logged, and the old passwords stay."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._stamp = stamp(path)
        self._next_check = 0.0
        self._stored = _read(path)
        #: Browsers log in with every request, and bcrypt is slow by design.
        self._proven: dict[str, bytes] = {}
        # One thread of its own, so that guessing cannot starve the classifier.
        self._thread = ThreadPoolExecutor(1, thread_name_prefix="passwords")

    async def user(self, authorization: str) -> str | None:
        """Whom a Proxy-Authorization header proves the client to be."""
        scheme, _, encoded = authorization.strip().partition(" ")
        try:
            name, _, password = b64decode(encoded).partition(b":")
        except ValueError:
            return None
        user = name.decode(errors="replace")
        self._refresh()
        stored = self._stored.get(user)
        valid = scheme.lower() == "basic" and stored and await self._matches(password, stored)
        return user if valid else None

    def _refresh(self) -> None:
        if time.monotonic() < self._next_check:
            return
        self._next_check = time.monotonic() + _CHECK_SECONDS
        if (current := stamp(self._path)) != self._stamp:
            self._stamp = current
            try:
                self._stored = _read(self._path)
            except (OSError, RubricatorError) as error:
                log.error("The old passwords stay in force. %s", error)

    async def _matches(self, password: bytes, stored: str) -> bool:
        if not _BCRYPT.fullmatch(stored):
            return hmac.compare_digest(password, stored.encode())
        digest = hashlib.sha256(password).digest()
        if hmac.compare_digest(digest, self._proven.get(stored, b"")):
            return True
        valid = await asyncio.get_running_loop().run_in_executor(
            self._thread, bcrypt.checkpw, password[:_BCRYPT_BYTES], stored.encode()
        )
        if valid:
            self._proven[stored] = digest
        return valid


def _read(path: Path) -> dict[str, str]:
    passwords: dict[str, str] = {}
    _, text = html_to_unicode("text/plain", path.read_bytes())
    for number, line in enumerate(map(str.strip, text.splitlines()), 1):
        if not line or line.startswith("#"):
            continue
        place = f"{path}:{number}"
        user, _, stored = map(str.strip, line.partition(":"))
        if not (user and stored):
            raise RubricatorError(f"{place}: write USER:PASSWORD.")
        if user in passwords:
            raise RubricatorError(f"{place}: {user!r} has a password already. Remove one.")
        if _SOME_HASH.match(stored) and not _BCRYPT.fullmatch(stored):
            raise RubricatorError(f"{place}: this is not a bcrypt hash. Make one with htpasswd -B.")
        passwords[user] = stored
    return passwords
