"""Named lists of hosts and URLs: reading their files, and looking an address up in all at once.

Only a 64-bit hash of each entry is kept, in one sorted array with a directory of its top bits.
That takes 11 bytes an entry, and a look-up does not slow down as lists grow. The hash is
Python's own, whose key is secret, so nobody can craft a host that collides with a listed one.
"""

import json
import re
from array import array
from bisect import bisect_left
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from rubricator.policies.normalise import HOST, domains_of, locate, plain_host

#: For all lists together. The whole UT1 collection has about five million.
MAX_ENTRIES = 20_000_000
MAX_FILE_BYTES = 1024**3
MAX_LINE_CHARACTERS = 64 * 1024
#: A listed URL is found if it has at most this many folders and query parameters.
MAX_URL_DEPTH = 32

#: A model folder has some dozens of files. This bounds the cost of naming a wrong folder.
_MOST_STAMPED = 1000
_CATEGORY_FILE = re.compile(r"(domains|urls)(\.\d+)?")
#: Nearly every line of a large list: a plain name, perhaps after a hosts file's dead-end address.
_PLAIN_LINE = re.compile(
    r"(?:(?:0\.0\.0\.0|127\.0\.0\.1)[ \t]+(?!localhost|0\.0))?"
    r"((?:[a-z0-9_-]+\.)+[a-z][a-z0-9_-]*|(?:[1-9][0-9]*\.|0\.){3}(?:[1-9][0-9]*|0))\n"
)
_COMMENT = re.compile(r"(?:^|\s)[#;!].*")
_ADDRESS = re.compile(r"\d+\.\d+\.\d+\.\d+|[0-9a-f]*:[0-9a-f]*:\S*")
_BOUNDARY = re.compile(r"(?<=.)[/?&]|$")
#: What every hosts file says of the machine itself.
_OWN_NAMES = re.compile(r"local(host(\.localdomain)?)?|broadcasthost|ip6-\w+|0\.0\.0\.0")


class ListError(Exception):
    def __init__(self, name: str, text: str) -> None:
        super().__init__(text)
        self.name = name


@dataclass(slots=True)
class ListCounts:
    entries: int = 0
    skipped: int = 0
    #: As FILE:LINE.
    first_skipped: str = ""


class Lists:
    def __init__(self, paths: Mapping[str, Sequence[Path]]) -> None:
        self.names = tuple(paths)
        self.tallies = {name: ListCounts() for name in paths}
        #: Whether any entry is narrower than a host.
        self.has_pages = False
        hashes = array("q")
        ends = []
        for name, sources in paths.items():
            try:
                for file in (file for source in sources for file in _files(source)):
                    self._read(file, hashes, self.tallies[name])
            except OSError as error:
                cause = f"cannot read {error.filename}: {error.strerror}. Check the path."
                raise ListError(name, cause) from None
            except ValueError as error:
                raise ListError(name, str(error)) from None
            ends.append(len(hashes))
        self._size = len(hashes)
        if hashes:
            self._arrange(hashes, ends)

    def _read(self, file: Path, hashes: "array[int]", tally: ListCounts) -> None:
        size, skipped = len(hashes), tally.skipped
        for number, line in enumerate(_lines(file), 1):
            if plain := _PLAIN_LINE.fullmatch(line):
                hashes.append(hash(plain[1]))
                tally.entries += 1
            elif (entries := _entries(line)) is None:
                tally.skipped += 1
                tally.first_skipped = tally.first_skipped or f"{file}:{number}"
            else:
                for host, page in entries:
                    hashes.append(hash(host + page))
                    tally.entries += 1
                    if page:
                        # Marks the few hosts whose paths are worth looking up.
                        hashes.append(hash(host + "/"))
                        self.has_pages = True
            if len(hashes) > MAX_ENTRIES:
                raise ValueError(f"the lists have over {MAX_ENTRIES:,} entries. Use fewer.")
        if tally.skipped - skipped > len(hashes) - size:
            raise ValueError(f"most lines of {file} are not hosts or URLs. Give one on each line.")

    def _arrange(self, hashes: "array[int]", ends: list[int]) -> None:
        import numpy as np  # A policy without lists is checked sooner than this loads.

        keys = np.frombuffer(hashes, np.int64)
        owners = np.repeat(np.arange(len(ends), dtype=np.uint16), np.diff(ends, prepend=0))
        order = keys.argsort()
        keys, owners = keys[order], owners[order]
        fresh = np.append(True, (keys[1:] != keys[:-1]) | (owners[1:] != owners[:-1]))
        keys, owners = keys[fresh], owners[fresh]
        bits = max(len(keys).bit_length() - 3, 2)
        self._shift, self._middle = 64 - bits, 1 << (bits - 1)
        floors = np.arange(-self._middle, self._middle, dtype=np.int64) << self._shift
        self._starts = np.append(keys.searchsorted(floors), len(keys)).astype(np.uint32).data
        self._keys, self._owners = keys.data, owners.data

    def _holders(self, entry: str) -> list[str]:
        key = hash(entry)
        bucket = (key >> self._shift) + self._middle
        end = self._starts[bucket + 1]
        at = bisect_left(self._keys, key, self._starts[bucket], end)
        names = []
        while at < end and self._keys[at] == key:
            names.append(self.names[self._owners[at]])
            at += 1
        return names

    def holding(self, host: str, url: str = "") -> list[str]:
        """The names, perhaps repeated, of the lists that cover a plain host or this URL on it."""
        names: list[str] = []
        if self._size:
            for domain in domains_of(host):
                names += self._holders(domain)
                if url and self.has_pages and self._holders(domain + "/"):
                    _, path, query = locate(url)
                    page = path + query
                    for cut in islice(_BOUNDARY.finditer(page), MAX_URL_DEPTH):
                        names += self._holders(domain + page[: cut.start()])
        return names


def _files(source: Path) -> list[Path]:
    if not source.is_dir():
        return [source]
    if files := sorted(file for file in source.iterdir() if _CATEGORY_FILE.fullmatch(file.name)):
        return files
    raise ValueError(f"{source} has no file `domains` or `urls`. Name one category's folder.")


def _lines(file: Path) -> Iterator[str]:
    if file.stat().st_size > MAX_FILE_BYTES or not file.is_file():
        raise ValueError(f"{file} is not a plain file of at most {MAX_FILE_BYTES:,} bytes.")
    with file.open("rb") as head:
        encoding = json.detect_encoding(head.read(4))
    with file.open(encoding=encoding, errors="replace") as text:
        while line := text.readline(MAX_LINE_CHARACTERS):
            if len(line) == MAX_LINE_CHARACTERS:
                raise ValueError(f"{file} has an endless line. Give one host or URL on each.")
            yield line


def _entries(line: str) -> list[tuple[str, str]] | None:
    """The host and page of each entry on a line; None if the line makes no sense."""
    words = _COMMENT.sub("", line).lower().split()
    if len(words) > 1:
        if not _ADDRESS.fullmatch(words[0]):
            return None
        words = [word for word in words[1:] if not _OWN_NAMES.fullmatch(word)]
    entries = []
    for word in words:
        word = word.strip("\"',;|^").removeprefix("*.").removeprefix(".")
        host, path, query = locate(word) if "/" in word else (plain_host(word), "", "")
        if not HOST.fullmatch(host):
            return None
        entries.append((host, path + query))
    return entries


def stamp(path: Path) -> object:
    """Changes when a file, or a file under a folder, is written, replaced, made or removed."""
    try:
        files = sorted(islice(path.rglob("*"), _MOST_STAMPED)) if path.is_dir() else [path]
        facts = [(str(file), file.stat()) for file in files if file.exists()]
    except OSError as error:
        return error.errno
    return tuple((name, s.st_ino, s.st_size, s.st_mtime_ns, s.st_ctime_ns) for name, s in facts)


class ListCache:
    """Remembers the lists last read, so that editing a rule does not read them again."""

    def __init__(self) -> None:
        #: Of the files and folders asked for, as they were then, whether or not they were sound.
        self.stamps: dict[Path, object] = {}
        self._last: tuple[object, Lists] = (None, Lists({}))

    def read(self, paths: Mapping[str, Sequence[Path]]) -> Lists:
        stamps = {path: stamp(path) for sources in paths.values() for path in sources}
        self.stamps.update(stamps)
        key, lists = self._last
        if key != (paths, stamps):
            lists = Lists(paths)
            self._last = ((paths, stamps), lists)
        return lists
