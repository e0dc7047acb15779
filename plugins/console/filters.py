"""Other people's text as HTML. A page calls these hundreds of times, so they are kept lean."""

import re
from html import escape

from markupsafe import Markup

from rubricator.plugins.console.readable import readable_host, readable_url
from rubricator.plugins.printable import printable

_BETWEEN_PARTS = re.compile("([/.@?&=#:])")


def isolated(text: str) -> Markup:
    """It runs in its own direction, and reorders nothing around it."""
    return Markup(f"<bdi>{escape(printable(text))}</bdi>")


def address(text: str) -> Markup:
    """A URL, host or mail address. Its parts stay in order, whichever way their letters run."""
    if not text.isascii() or "%" in text or "--" in text:
        text = readable_url(text) if "/" in text or "@" not in text else _readable_mailbox(text)
    if text.isascii():
        return Markup(escape(printable(text)))
    parts = (
        escape(printable(p)) if p.isascii() else isolated(p) for p in _BETWEEN_PARTS.split(text)
    )
    return Markup(f'<bdi dir="ltr">{"".join(parts)}</bdi>')


def _readable_mailbox(mailbox: str) -> str:
    local, at, domain = mailbox.rpartition("@")
    return local + at + readable_host(domain)
