"""The files of a list, and what each of their lines means.

A line never covers more than its author meant: one that we can apply only in part is left out.
"""

import bz2
import gzip
import ipaddress
import json
import lzma
import re
import zlib
from collections.abc import Callable, Iterator
from enum import Enum, auto
from pathlib import Path
from typing import IO, Any

from rubricator.classifier.reading.urls import PLAIN_HOST
from rubricator.policies.normalise import HOST, locate, plain_host
from rubricator.policies.patterns import Network

#: Also after decompression.
MAX_FILE_BYTES = 1024**3
MAX_LINE_CHARACTERS = 64 * 1024

#: An address with a prefix length or a netmask, whether or not it is a valid one.
NETWORK_LIKE = re.compile(r"(?:\d+(?:\.\d+){3}|\[?[0-9a-f]*:[0-9a-f]*:[0-9a-f:.]*\]?)/[\d.]+")

_OPENERS: dict[str, Callable[..., IO[Any]]] = {".gz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open}
_CATEGORY_FILE = re.compile(r"(domains|urls)(\.\d+|\.txt)?(\.gz|\.bz2|\.xz)?", re.IGNORECASE)
#: Most lines of a large list of URLs need no parser.
_PLAIN_PAGE = re.compile(
    rf"(?:https?://)?([a-z0-9][a-z0-9-]*\.{PLAIN_HOST})((?:/[\w-][\w.-]*)*)/?", re.ASCII
)
_COMMENT = re.compile(r"(?:^|\s)[#;!].*")
_ADDRESS = re.compile(r"\d+\.\d+\.\d+\.\d+|[0-9a-f]*:[0-9a-f]*:\S*")
_RANGE = re.compile(r"(\d+\.\d+\.\d+\.\d+|[0-9a-f]*:[0-9a-f:]+) ?- ?([0-9a-f]*[.:][0-9a-f.:]+)")
#: What every hosts file says of the machine itself.
_OWN_NAMES = re.compile(r"local(host(\.localdomain)?)?|broadcasthost|ip6-\w+|0\.0\.0\.0")
#: An ad blocker's heading, its exceptions, and its rules that hide or script a page's elements.
_NOT_A_BLOCK = re.compile(r"\[adblock|@@|[^\s#/$]+(?:#@?[$%?]{0,2}#|\$@?\$)")
_OPTIONS = re.compile(r"\$~?[\w-]+(?:[,=][^$]*)?$")
#: With only these options, an ad blocker refuses the page itself, whoever links to it.
_UNCONDITIONAL = {"all", "document", "doc", "important"}

#: A network, or a host and the page on it, which is empty for the whole site.
ListEntry = Network | tuple[str, str]


class Skipped(Enum):
    NONSENSE = auto()
    #: It depends on what a filter cannot see, such as an element, a referrer or a fragment.
    FOR_BROWSERS = auto()


def files_of(source: Path) -> list[Path]:
    if not source.is_dir():
        return [source]
    everything = sorted(source.iterdir())
    files = [file for file in everything if _CATEGORY_FILE.fullmatch(file.name)]
    if not files:
        raise ValueError(f"{source} has no file `domains` or `urls`. Name one category's folder.")
    for file in everything:
        if _part(file) in {"domains", "urls"}.difference(map(_part, files)):
            raise ValueError(f"{file} is not text, gzip, bzip2 or xz. Unpack it, or remove it.")
    return files


def _part(file: Path) -> str:
    return file.name.lower().partition(".")[0]


def lines_of(file: Path) -> Iterator[str]:
    if file.stat().st_size > MAX_FILE_BYTES or not file.is_file():
        raise ValueError(f"{file} is not a plain file of at most {MAX_FILE_BYTES:,} bytes.")
    opener = _OPENERS.get(file.suffix.lower(), open)
    try:
        with opener(file, "rb") as head:
            encoding = json.detect_encoding(head.read(4))
        with opener(file, "rt", encoding=encoding, errors="replace") as text:
            rest, size = "", 0
            while block := text.read(MAX_LINE_CHARACTERS):
                lines = (rest + block).split("\n")
                if len(lines[0]) >= MAX_LINE_CHARACTERS:
                    raise ValueError(f"{file} has an endless line. Give one host or URL on each.")
                if (size := size + len(block)) > MAX_FILE_BYTES:
                    raise ValueError(f"{file} unpacks to over {MAX_FILE_BYTES:,} bytes. Split it.")
                rest = lines.pop()
                yield from lines
            yield rest
    except (EOFError, OSError, zlib.error, lzma.LZMAError) as error:
        if getattr(error, "errno", None):
            raise
        raise ValueError(f"{file} cannot be unpacked: {error}. Fetch it again.") from None


class LineReader:
    """Reads the lines of one file, in order."""

    def __init__(self, file: Path) -> None:
        #: In a category's `urls`, 192.0.2.0/24 is a page named 24.
        self._only_pages = bool(_CATEGORY_FILE.fullmatch(file.name)) and _part(file) == "urls"
        #: In an ad blocker's list, a line with no anchor is a piece of any URL, not a host.
        self._needs_anchor = False

    def entries(self, line: str) -> list[ListEntry] | Skipped:
        if (plain := _PLAIN_PAGE.fullmatch(line)) and not self._needs_anchor:
            return [(plain[1], plain[2].lower())]
        line = _COMMENT.sub("", line).lower().strip().strip("\"',;")
        if not line:
            return []
        self._needs_anchor |= line.startswith("[adblock")
        if _NOT_A_BLOCK.match(line) or (self._needs_anchor and line[0] != "|"):
            return Skipped.FOR_BROWSERS
        if not self._only_pages and (NETWORK_LIKE.fullmatch(line) or _RANGE.fullmatch(line)):
            return _networks(line)
        words = line.split()
        if len(words) > 1:
            if not _ADDRESS.fullmatch(words[0]):
                return Skipped.NONSENSE
            words = [word for word in words[1:] if not _OWN_NAMES.fullmatch(word)]
        entries: list[ListEntry] = []
        for entry in map(_site_or_page, words):
            if isinstance(entry, Skipped):
                return entry
            entries.append(entry)
        return entries


def _networks(line: str) -> list[ListEntry] | Skipped:
    try:
        if ends := _RANGE.fullmatch(line):
            return [*ipaddress.summarize_address_range(*map(ipaddress.ip_address, ends.groups()))]
        written = ipaddress.ip_interface(line.replace("[", "").replace("]", ""))
    except (ValueError, TypeError):
        return Skipped.NONSENSE
    # 192.0.2.7/1 is sooner a page than half of the internet.
    if written.ip != written.network.network_address and written.network.prefixlen < 16:
        return Skipped.NONSENSE
    return [written.network]


def _site_or_page(word: str) -> tuple[str, str] | Skipped:
    anchored = word.startswith("|")
    if (options := _OPTIONS.search(word)) and (anchored or "?" not in word):
        if not _UNCONDITIONAL.issuperset(options[0][1:].split(",")):
            return Skipped.FOR_BROWSERS
        word = word[: options.start()]
    address, _, fragment = word.strip("\"',;|^").partition("#")
    address = address.removeprefix("*.").removeprefix(".").removesuffix("/*")
    host, path, query = locate(address) if "/" in address else (plain_host(address), "", "")
    page = path + query
    if not HOST.fullmatch(host) or (anchored and ("*" in page or "^" in page)):
        return Skipped.FOR_BROWSERS if anchored else Skipped.NONSENSE
    if fragment.startswith(("!", "/")):
        return Skipped.FOR_BROWSERS
    # Each of these names less than the site: a part of its front page, that page alone, or a
    # piece of a name, as `||ads.` and `.ads.` do.
    front_page = fragment or word.endswith("/|")
    if not page and (front_page or (word.endswith(".") and word[0] in "|.")):
        return Skipped.FOR_BROWSERS
    return host, page
