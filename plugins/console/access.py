"""Who may use the console: the token, the sessions signed with it, and the Host check.

A session is kept by the browser alone, so nodes that share a token file honour each other's
sessions, and a new token ends them all.
"""

import hmac
import secrets
import time
from ipaddress import ip_address
from pathlib import Path

from rubricator.classifier.errors import RubricatorError
from rubricator.plugins.files import replace_file
from rubricator.plugins.settings.web import ConsoleOptions
from rubricator.policies.normalise import host_of

TOKEN_FILE = "console-token"
#: Long enough that guessing needs no rate limit.
SHORTEST_TOKEN = 20
SESSION_SECONDS = 12 * 3600


def read_token(options: ConsoleOptions, state: Path) -> str:
    """Give the token. The one in the state folder is made at first use."""
    path = options.token_file or state / TOKEN_FILE
    if not options.token_file and not path.exists():
        replace_file(path, f"{secrets.token_urlsafe(24)}\n".encode())
    token = path.read_text("utf-8-sig", errors="replace").strip()
    if len(token) < SHORTEST_TOKEN or not (token.isascii() and token.isprintable()):
        raise RubricatorError(
            f"{path}: a token is one line of {SHORTEST_TOKEN} or more ASCII characters. "
            "Make one with: openssl rand -hex 24"
        )
    return token


class Access:
    def __init__(self, options: ConsoleOptions, state: Path) -> None:
        self._token = read_token(options, state)
        self._hosts = {"localhost", options.listen.host, *map(host_of, options.hosts)}
        # Browsers keep cookies by host, not by port, and one host may have several consoles.
        self.cookie = f"rubricator-{self._sign('cookie')[:8]}"

    def knows_host(self, header: str) -> bool:
        """Refuse a name that someone else could point at this machine (DNS rebinding)."""
        try:
            name = host_of(header)
            return not header or name in self._hosts - {""} or bool(ip_address(name))
        except ValueError:
            return False

    def is_token(self, given: str) -> bool:
        return _same(given.strip(), self._token)

    def new_session(self, browser: str = "") -> str:
        expires = int(time.time()) + SESSION_SECONDS
        session = f"{expires}.{browser or secrets.token_hex(8)}.{secrets.token_hex(4)}"
        return f"{session}.{self._sign(f'session {session}')}"

    def is_session(self, cookie: str) -> bool:
        session, _, signature = cookie.rpartition(".")
        genuine = _same(signature, self._sign(f"session {session}"))
        return genuine and int(session.partition(".")[0]) > time.time()

    def form_key(self, cookie: str) -> str:
        """What a form must carry to show that it came from one of this session's pages."""
        return self._sign(f"form {cookie}")

    def is_form_key(self, cookie: str, given: str) -> bool:
        return _same(given, self.form_key(cookie))

    def _sign(self, text: str) -> str:
        return hmac.digest(self._token.encode(), text.encode(errors="replace"), "sha256").hex()


def browser_of(cookie: str) -> str:
    """The random name that a browser's sessions share."""
    return cookie and cookie.split(".")[1]


def _same(one: str, other: str) -> bool:
    return hmac.compare_digest(one.encode(errors="replace"), other.encode())
