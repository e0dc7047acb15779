"""Hosts and URLs in their own letters, wherever those cannot pass for something else."""

import re
import unicodedata
from urllib.parse import quote, unquote

from rubricator.classifier.reading.urls import as_written, unicode_label
from rubricator.policies.normalise import plain_host

# The scripts that one word may mix (Unicode TS 39, section 5.2, "highly restrictive").
_MIXTURES = (
    {"LATIN", "CJK", "IDEOGRAPHIC", "HIRAGANA", "KATAKANA", "KATAKANA-HIRAGANA"},
    {"LATIN", "CJK", "HANGUL"},
)
# Letters of today's Latin alphabets, without the dotless i and others that pass for ASCII.
_EVERYDAY_LATIN = re.compile(
    "[a-z\xdf-\u012f\u0135-\u0137\u013a-\u013e\u0142-\u0148\u014d-\u017e"
    "\u01a1\u01b0\u0219\u021b\u1ea1-\u1ef9]"
)
# Cyrillic, Greek and Armenian letters that pass for Latin ones.
_LIKE_LATIN = re.compile(
    "[-0-9\u0430\u0431\u0433\u0435\u043a\u043e-\u0441\u0443\u0445\u044a\u044c\u0455\u0456\u0458"
    "\u0461-\u052f\u03b1\u03b3\u03b7\u03b9\u03ba\u03bd\u03bf\u03c1\u03c4\u03c5\u03c7\u03c9"
    "\u03f2\u03f3\u0561\u0563\u0566\u0570\u0575\u0578\u057d\u0581\u0585]+"
)
_IN_DAILY_USE = {
    *("LATIN", "CYRILLIC", "GREEK", "ARMENIAN", "GEORGIAN", "HEBREW", "ARABIC", "THAI", "LAO"),
    *("DEVANAGARI", "BENGALI", "GURMUKHI", "GUJARATI", "ORIYA", "TAMIL", "TELUGU", "KANNADA"),
    *("MALAYALAM", "SINHALA", "KHMER", "MYANMAR", "ETHIOPIC", "TIBETAN"),
}
# Letters and marks without a shape, or with that of a slash or a dot.
_UNSEEN = re.compile(
    "[\u0337\u0338\u034f\u115f\u1160\u17b4\u17b5\u180b-\u180f\u3164\uffa0\ufe00-\ufe0f"
    "\U000e0100-\U000e01ef\u01c0-\u01c3\u02d0\u3033\u4e3f\ua4f8\ua789]"
)
_LIKE_A_SLASH_BESIDE_LATIN = re.compile("[\u30ce\u30bd\u30f3\u4e00\u30fc\u4e36]")
_BEYOND_ASCII = re.compile(r"(?:%[89a-fA-F][0-9a-fA-F]|[^\0-\x7f])+")


def readable_host(host: str) -> str:
    """Each label in Unicode, unless it could be taken for another: then in punycode."""
    if host.isascii() and "xn--" not in host.lower():
        return host
    labels = plain_host(host).split(".")
    under_latin = not labels[-1].startswith("xn--")
    return ".".join(_label(label, under_latin) for label in labels)


def readable_url(url: str) -> str:
    """Letters are decoded. What is ASCII stays as written, so %2F never becomes a slash."""
    parts = as_written(url)
    at = url.find(parts.credentials + "@") + len(parts.credentials) if parts.credentials else 0
    at = url.find(parts.host, max(at, len(parts.scheme)))
    before, after = url[:at], url[at + len(parts.host) :]
    rest = readable_host(parts.host) + _BEYOND_ASCII.sub(_decoded, after)
    return _BEYOND_ASCII.sub(_encoded, before) + rest


def _label(label: str, under_latin: bool) -> str:
    letters = unicode_label(label)
    if letters.isascii():
        return label
    honest = plain_host(letters) == label and _is_of_one_script(letters)
    if honest and not (under_latin and _LIKE_LATIN.fullmatch(letters)):
        return letters
    return label if label.isascii() else quote(label, errors="replace")


def _is_of_one_script(label: str) -> bool:
    scripts = set()
    for letter in label.translate(dict.fromkeys(b"-0123456789")):
        script = unicodedata.name(letter, "").partition(" ")[0]
        if unicodedata.category(letter)[0] not in "LM" or _UNSEEN.match(letter):
            return False
        if script == "LATIN" and not _EVERYDAY_LATIN.match(letter):
            return False
        scripts.add(script)
    if "LATIN" in scripts and _LIKE_A_SLASH_BESIDE_LATIN.search(label):
        return False
    is_single = len(scripts) == 1 and scripts <= _IN_DAILY_USE
    return is_single or any(scripts <= mixture for mixture in _MIXTURES)


def _encoded(run: re.Match[str]) -> str:
    return quote(run[0], safe="%", errors="replace")


def _decoded(run: re.Match[str]) -> str:
    try:
        text = unquote(run[0], errors="strict")
    except UnicodeError:
        return _encoded(run)
    return "".join(c if _is_plain_to_see(c) else quote(c, errors="replace") for c in text)


def _is_plain_to_see(character: str) -> bool:
    kind = unicodedata.category(character)
    is_writing = kind[0] in "LMN" or kind in ("Pd", "Pi", "Pf", "Ps", "Pe", "Sc")
    return is_writing and not _UNSEEN.match(character)
