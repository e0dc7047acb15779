"""Where a message's header and its fields end. Policies import this, so it loads nothing heavy."""

import re

#: A field's value with its folded lines. A group repeated for each would take memory for each.
REST_OF_FIELD = rb"[^\n]*(?:\n[ \t](?s:.*?)(?![^\n]|\n[ \t]))?"

_BLANK_LINE = re.compile(rb"\n\r?\n")
_RETURN_PATH = re.compile(rb"(?:From .*\n)?Return-Path: *<(.*)>", re.IGNORECASE)
_LONGEST_START = 8192


def head_size(raw: bytes, start: int = 0) -> int:
    """Where the header that begins at `start` ends, without the empty line after it."""
    if raw.startswith((b"\n", b"\r\n"), start):
        return start
    blank = _BLANK_LINE.search(raw, start)
    return blank.start() + 1 if blank else len(raw)


def return_path(raw: bytes) -> str | None:
    """The envelope sender, if the message starts with it. Further down it is anyone's word."""
    found = _RETURN_PATH.match(raw, 0, _LONGEST_START)
    return found[1].decode(errors="replace") if found else None
