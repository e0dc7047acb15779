"""Line ends and dots. Every step is a bulk operation on bytes: no Python runs for each line."""

import re

#: Bytes whose meaning depends on what follows them.
_UNFINISHED = re.compile(rb"(?:\r?\n\.?|\r)\Z")


def with_crlf(raw: bytes) -> bytes:
    """Make a CRLF of each bare CR and LF, so that no later server can read the lines otherwise."""
    if raw.replace(b"\r", b"").replace(b"\n", b"\r\n") == raw:
        return raw
    return raw.replace(b"\r\n", b"\n").replace(b"\r", b"\n").replace(b"\n", b"\r\n")


def as_message(raw: bytes) -> bytes:
    """As `with_crlf`, and the last line is ended too."""
    raw = with_crlf(raw)
    return raw if raw.endswith(b"\n") else raw + b"\r\n"


def unstuffed(wire: bytes) -> bytes:
    """What a piece of DATA stands for (RFC 5321 4.5.2), with CRLF line ends."""
    lines = with_crlf(wire)
    if lines is wire:
        return wire.replace(b"\r\n.", b"\r\n")
    # Clients that send bare LF stuff the dots after it too. Only a doubled dot is surely stuffing.
    between = [part.replace(b"\n..", b"\n.") for part in wire.split(b"\r\n.")]
    return with_crlf(b"\r\n".join(between))


def split_unfinished(wire: bytes) -> tuple[bytes, bytes]:
    """Part what `unstuffed` can take now from the tail that belongs with the next piece."""
    tail = _UNFINISHED.search(wire, max(len(wire) - 3, 0))
    return (wire[: tail.start()], tail[0]) if tail else (wire, b"")
