"""The milter wire format, version 6. Its specification is Sendmail's libmilter/mfdef.h."""

import struct
from enum import IntFlag

#: A body chunk has at most 64 kB, and Postfix's header_size_limit is 100 kB by default.
MAX_PACKET_BYTES = 1 << 21

VERSION = 6
OLDEST_VERSION = 2

# What the mail server sends.
ABORT = b"A"
BODY = b"B"
CONNECT = b"C"
MACROS = b"D"
END = b"E"
HELO = b"H"
NEW_CLIENT = b"K"
HEADER = b"L"
MAIL = b"M"
END_OF_HEADERS = b"N"
OPTIONS = b"O"
QUIT = b"Q"
RECIPIENT = b"R"
DATA = b"T"
UNKNOWN = b"U"

# What a milter sends.
CONTINUE = b"c"
DELETE_RECIPIENT = b"-"
DISCARD = b"d"
ADD_HEADER = b"h"
INSERT_HEADER = b"i"
CHANGE_HEADER = b"m"
HOLD = b"q"
REPLY = b"y"


class Permissions(IntFlag):
    ADD_HEADERS = 0x01
    DELETE_RECIPIENTS = 0x08
    CHANGE_HEADERS = 0x10
    HOLD = 0x20


#: The flags that ask the server not to send HELO, the end of the headers, unknown commands, DATA.
LEAVE_OUT = 0x02 | 0x40 | 0x100 | 0x200
#: For each command, the flag that tells the server not to wait for a reply.
NO_REPLY = {HEADER: 0x80, CONNECT: 0x1000, MAIL: 0x4000, BODY: 0x80000}

_LENGTH = struct.Struct("!I")
_OPTIONS = struct.Struct("!III")


class MilterError(Exception):
    """The peer does not speak the protocol. Hanging up leaves the message to its default action."""


def packet(code: bytes, data: bytes = b"") -> bytes:
    return _LENGTH.pack(1 + len(data)) + code + data


def header_packet(code: bytes, index: int | None, name: bytes, value: bytes) -> bytes:
    place = b"" if index is None else _LENGTH.pack(index)
    return packet(code, b"%b%b\0%b\0" % (place, name, value))


def options_packet(version: int, permissions: int, steps: int) -> bytes:
    return packet(OPTIONS, _OPTIONS.pack(version, permissions, steps))


def read_options(data: bytes) -> tuple[int, int, int]:
    if len(data) < _OPTIONS.size:
        raise MilterError("its options are cut short")
    version, permissions, steps = _OPTIONS.unpack_from(data)
    return version, permissions, steps


def split_packets(data: bytes) -> tuple[list[tuple[bytes, bytes]], bytes]:
    """The command and data of each whole packet, and the bytes left over."""
    packets, start = [], 0
    while start + 4 <= len(data):
        [length] = _LENGTH.unpack_from(data, start)
        if not 0 < length <= MAX_PACKET_BYTES:
            raise MilterError(f"it announced a packet of {length} bytes")
        end = start + 4 + length
        if end > len(data):
            break
        packets.append((data[start + 4 : start + 5], data[start + 5 : end]))
        start = end
    return packets, data[start:]


def strings(data: bytes) -> list[str]:
    return data.decode("utf-8", "replace").removesuffix("\0").split("\0")
