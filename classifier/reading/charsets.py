"""Bytes to text, by w3lib: a byte order mark, the label, a <meta> tag, or else a guess."""

import re
from encodings import normalize_encoding
from encodings.aliases import aliases
from functools import lru_cache

from w3lib.encoding import (
    html_body_declared_encoding,
    html_encoding,
    read_bom,
    resolve_encoding,
    to_unicode,
)

# Browsers refuse these, or read them another way, and so does w3lib. Mail programs read them.
_MAIL_ONLY = {"utf_7", "iso2022_kr", "hz", "utf_16", "utf_32", "utf_32_le", "utf_32_be"}
_LONGEST_LABEL = 40
_LABEL = re.compile(r'(charset="?)([\w-]+)', re.IGNORECASE)
# ISO-2022-JP is seven-bit, so it is sent under any label. Only whole runs are taken for it, or one
# escape would turn the rest of a text into noise.
_JIS_RUN = re.compile(r"\x1b(?:(?:\$[B@]|\(I)[!-~]*(?=\x1b)|\([BJ])")
_MAX_JIS_RUNS = 200_000
# Only known labels are looked up: Python tries an import for any other, and remembers it for good.
_CODECS = {name: name for name in (*aliases.values(), "koi8_u", "cp874")} | aliases
_CODECS |= {"windows_874": "cp874", "windows_949": "cp949", "iso_8859_8_i": "iso8859_8"}


def encoding_of(data: bytes, content_type: str = "") -> str:
    # frostwork 0.2.2, under w3lib, panics on input that ends just so, as a page's prefix may.
    if data[-5:].lower() == b"<meta":
        data += b" "
    known = _LABEL.sub(lambda found: found[1] + _if_known(found[2][:_LONGEST_LABEL]), content_type)
    encoding = html_encoding(known, data)
    # This one turns any document into a single character, which would leave it unread.
    return "utf-8" if encoding == "replacement" else encoding


@lru_cache(maxsize=256)
def _if_known(label: str) -> str:
    # Unlike a header's label, that of a <meta> tag is sought among the browsers' labels alone.
    in_browsers = html_body_declared_encoding(f"<meta charset={label}>")
    return label if in_browsers or normalize_encoding(label.lower()) in _CODECS else "unknown"


def decode(data: bytes, encoding: str) -> str:
    return to_unicode(data, encoding).removeprefix("\ufeff")


def decode_text(data: bytes, charset: bytes) -> str:
    """Decode a part of a message, given its `charset` parameter."""
    codec = _codec_of(charset[:_LONGEST_LABEL])
    if codec in _MAIL_ONLY:
        return data.decode(codec, "replace")
    text = decode(data, codec if codec and not read_bom(data)[0] else encoding_of(data))
    return _JIS_RUN.sub(_from_jis, text, _MAX_JIS_RUNS) if "\x1b" in text else text


def _from_jis(run: re.Match[str]) -> str:
    return run[0].encode().decode("iso2022_jp_ext", "replace")


@lru_cache(maxsize=256)
def _codec_of(charset: bytes) -> str | None:
    label = charset.decode("ascii", "ignore").strip("\"' ").partition(" ")[0]
    name = normalize_encoding(label.lower()).removeprefix("x_")
    name = _CODECS.get(name, "")
    if name in _MAIL_ONLY:
        return name
    codec = resolve_encoding(name)
    # "us-ascii" is what programs write when they do not know.
    return None if name == "ascii" or codec == "replacement" else codec
