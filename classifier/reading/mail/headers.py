"""The few header fields that reading needs, taken as leniently as mail programs take them."""

import binascii
import re
from urllib.parse import unquote_to_bytes

from rubricator.classifier.reading.charsets import decode_text
from rubricator.classifier.reading.mail.addresses import first_mailbox, masked
from rubricator.classifier.reading.mail.head import REST_OF_FIELD
from rubricator.classifier.reading.text import MAX_LINE_CHARACTERS, one_line

#: Of one field, once its white space is collapsed. Postfix cuts a field at 102,400.
MAX_FIELD_BYTES = 128_000
#: Padding signs in one part. Some programs pad every line.
MAX_BASE64_RUNS = 500_000
#: The key of a second Content-Transfer-Encoding that differs from the first.
OTHER_ENCODING = b"other encoding"

_MULTIPART = 3
_FIELD = re.compile(
    rb"\n(content-(?:type|transfer-encoding|disposition|id)|subject|from|reply-to)[ \t]*:(%b)"
    % REST_OF_FIELD,
    re.IGNORECASE,
)
_PARAMETER = re.compile(
    rb'[;\s]([\w-]+)(?:\*(\d{1,4}))?(\*?) ?= ?(?:"([^"\\]*(?:\\.[^"\\]*)*)"?|([^;]*))'
)
_ENCODED_WORD = re.compile(rb"=\?([^?\s*]*)(?:\*[^?\s]*)?\?([bBqQ])\?([^?]*)\?=")
_NOT_BASE64 = bytes(byte for byte in range(256) if not (bytes([byte]).isalnum() or byte in b"+/="))
_ENCODING = re.compile(
    rb'[ "]*(?:x-)?(base64|quoted-printable|uue)(?:ncode)?(?![\w-])', re.IGNORECASE
)
_WORD = re.compile(r"[^ ]+")


def read_fields(header: bytes) -> dict[bytes, bytes]:
    """Fields by lower-case name, unfolded. Of two with one name, the first holds."""
    fields: dict[bytes, bytes] = {}
    for name, value in _FIELD.findall(b"\n" + header):
        name = name.lower()
        value = b" ".join(value.split(None, MAX_FIELD_BYTES))[:MAX_FIELD_BYTES]
        if (first := fields.setdefault(name, value)) is value:
            continue
        # Programs differ on which of two holds, so take the one that shows more.
        if name == b"content-type":
            more, less = (value, first) if _reach(value) > _reach(first) else (first, value)
            is_rival = _reach(less) == _MULTIPART and len(more) < MAX_FIELD_BYTES
            fields[name] = b"%b; %b" % (more, less) if is_rival else more
        elif name == b"content-transfer-encoding" and first != value:
            fields[OTHER_ENCODING] = value
    return fields


def _reach(content_type: bytes) -> int:
    start = content_type[:10].lower()
    return (
        _MULTIPART if start == b"multipart/" else start.startswith(b"text/") + (b"/html" in start)
    )


def without_comments(field: bytes) -> bytes:
    if b"(" not in field:
        return field
    words = _WORD.finditer(masked(field.decode("latin-1")))
    return b" ".join([field[word.start() : word.end()] for word in words])


def read_encoding(field: bytes) -> bytes:
    """`base64`, `quoted-printable` or `uue`; empty for any that leaves the bytes as they are."""
    found = field and _ENCODING.match(without_comments(field))
    return found[1].lower() if found else b""


def read_boundaries(content_type: bytes) -> list[bytes]:
    """Each that some program would take: with or without comments, the first or a later one."""
    readings = dict.fromkeys([without_comments(content_type), content_type])
    found = [read_parameters(field).get(b"boundary", b"") for field in readings]
    found += [
        quoted or bare
        for field in readings
        for name, number, star, quoted, bare in _PARAMETER.findall(field)
        if name.lower() == b"boundary" and not (number or star)
    ]
    return list(dict.fromkeys(filter(None, (boundary.strip() for boundary in found))))


def read_parameters(field: bytes) -> dict[bytes, bytes]:
    """A field's parameters, with the continued and encoded ones of RFC 2231 put together."""
    parameters: dict[bytes, bytes] = {}
    if b"=" not in field:
        return parameters
    pieces: dict[bytes, dict[int, tuple[bytes, bytes]]] = {}
    for name, number, star, quoted, bare in _PARAMETER.findall(field):
        value = quoted.replace(b'\\"', b'"') or bare.strip()
        if number or star:
            pieces.setdefault(name.lower(), {})[int(number or 0)] = star, value
        else:
            parameters.setdefault(name.lower(), value)
    for name, numbered in pieces.items():
        parameters[name] = _joined([numbered[number] for number in sorted(numbered)])
    return parameters


def _joined(pieces: list[tuple[bytes, bytes]]) -> bytes:
    charset = b""
    star, first = pieces[0]
    if star and first.count(b"'") >= 2:
        charset, _language, first = first.split(b"'", 2)
    values = [unquote_to_bytes(v) if encoded else v for encoded, v in [(star, first), *pieces[1:]]]
    return decode_text(b"".join(values), charset).encode("utf-8", "replace")


def decode_base64(data: bytes) -> bytes:
    """Decode past stray characters, missing padding and padding in the middle."""
    runs = data.translate(None, _NOT_BASE64).split(b"=", MAX_BASE64_RUNS)
    runs[-1] = runs[-1].replace(b"=", b"")
    return b"".join(
        binascii.a2b_base64(run[: len(run) - (len(run) % 4 == 1)] + b"==") for run in runs if run
    )


def decode_words(field: bytes, charset: bytes = b"") -> str:
    """A field's text (RFC 2047). Raw bytes that are not UTF-8 are taken to be in `charset`."""
    if b"=?" not in field:
        return one_line(_raw(field, charset))
    pieces: list[tuple[bytes, bytes]] = []
    *groups, last = _ENCODED_WORD.split(field)
    for at in range(0, len(groups), 4):
        between, label, encoding, word = groups[at : at + 4]
        if between.strip() or (between and not pieces):
            pieces.append((b"", between))
        data = decode_base64(word) if encoding in b"bB" else binascii.a2b_qp(word, header=True)
        # Some programs split a character between two words.
        if pieces and pieces[-1][0] == label and not data.startswith(b"\x1b"):
            data = pieces.pop()[1] + data
        pieces.append((label, data))
    pieces.append((b"", last))
    return one_line(
        "".join(decode_text(d, label) if label else _raw(d, charset) for label, d in pieces)
    )


def _raw(data: bytes, charset: bytes) -> str:
    try:
        return data.decode() if b"\x1b" not in data else decode_text(data, b"iso-2022-jp")
    except UnicodeDecodeError:
        return decode_text(data, charset)


def read_address(field: bytes, charset: bytes = b"") -> tuple[str, str]:
    """The first mailbox's display name and address. An address in the name is not the address."""
    name, address = first_mailbox(one_line(_raw(field, charset), MAX_FIELD_BYTES))
    name = decode_words(name.encode()) if "=?" in name else name[:MAX_LINE_CHARACTERS]
    name = name.replace('\\"', '"').strip('" ')
    return name, address.lower()[:MAX_LINE_CHARACTERS]
