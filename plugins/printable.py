"""Other people's text, made safe to show in a terminal or on a page."""

import re

# Control characters, which a terminal would obey; the marks that reorder text, with which
# "gpj.exe" reads as a picture; and lone surrogates, which cannot be encoded.
_UNSAFE = "\0-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff"
_IN_A_LINE = re.compile(f"[{_UNSAFE}\t\n]")
_IN_LINES = re.compile(f"[{_UNSAFE}]")


def printable(text: str, *, lines: bool = False) -> str:
    """Write what is unsafe as an escape, such as \\x1b. With `lines`, line breaks stay."""
    if lines:
        return _IN_LINES.sub(_escape, text.replace("\r\n", "\n"))
    return _IN_A_LINE.sub(_escape, text)


def _escape(found: re.Match[str]) -> str:
    return ascii(found[0])[1:-1]
