"""The message inside an S/MIME signature (RFC 5652 5.1), which mail programs show as any other.

The signature is not checked. cryptography has no call that gives the content.
"""

#: Elements of BER that are looked at. Programs write the content in pieces of 1 kB or more.
_MAX_ELEMENTS = 200_000
_SIGNED_DATA = bytes.fromhex("06092a864886f70d010702")
_DATA = bytes.fromhex("06092a864886f70d010701")
_OCTETS, _CONSTRUCTED, _LONG_LENGTH = 0x04, 0x20, 0x80
_OPENING_OR_CLOSING = (0xA0, _OCTETS | _CONSTRUCTED, 0x00)


def is_signed(start: bytes) -> bool:
    return _SIGNED_DATA in start[:32]


def signed_content(data: bytes) -> tuple[bytes, bool]:
    """The content, and whether it had too many pieces to be read to its end."""
    pieces: list[bytes] = []
    at = data.find(_DATA) + len(_DATA) if _DATA in data else len(data)
    for _ in range(_MAX_ELEMENTS):
        if at + 2 > len(data) or data[at] not in (_OCTETS, *_OPENING_OR_CLOSING):
            return b"".join(pieces), False
        tag, size, at = data[at], data[at + 1], at + 2
        if size & _LONG_LENGTH:
            end = at + size - _LONG_LENGTH
            size, at = int.from_bytes(data[at:end]), end
        if tag == _OCTETS:
            pieces.append(data[at : at + size])
            at += size
    return b"".join(pieces), True
