"""Named lists of hosts, URLs and networks, and looking an address up in all at once.

Only a 64-bit hash of each entry is kept, in one sorted array with a directory of its top bits.
That takes 11 bytes an entry, and a look-up does not slow down as lists grow. The hash is
Python's own, whose key is secret, so nobody can craft a host that collides with a listed one.
"""

import ipaddress
import re
from array import array
from bisect import bisect_left
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from rubricator.policies.list_files import LineReader, ListEntry, Skipped, files_of, lines_of
from rubricator.policies.normalise import domains_of, locate

#: For all lists together. The whole UT1 collection has about five million.
MAX_ENTRIES = 20_000_000
#: A listed URL is found if it has at most this many folders and query parameters.
MAX_URL_DEPTH = 32

#: A model folder has some dozens of files. This bounds the cost of naming a wrong folder.
_MOST_STAMPED = 1000
#: Nearly every line of a large list: a plain name, perhaps after a hosts file's dead-end address.
_PLAIN_LINE = re.compile(
    r"(?:(?:0\.0\.0\.0|127\.0\.0\.1)[ \t]+(?!localhost|0\.0))?"
    r"((?:[a-z0-9_-]+\.)+[a-z][a-z0-9_-]*|(?:[1-9][0-9]*\.|0\.){3}(?:[1-9][0-9]*|0))"
)
_BARE_WORD = re.compile(r"[\s\"']*\w[\w-]*[^\w-]*")
_BOUNDARY = re.compile(r"(?<=.)[/?&]|$")


class ListError(Exception):
    def __init__(self, name: str, source: Path, text: str) -> None:
        super().__init__(text)
        self.name, self.source = name, source


@dataclass(slots=True)
class ListCounts:
    entries: int = 0
    #: Lines of one word: top-level domains, or a server's `Forbidden`.
    bare_words: int = 0
    skipped: int = 0
    #: As FILE:LINE.
    first_skipped: str = ""

    def add(self, other: "ListCounts") -> None:
        self.entries += other.entries
        self.bare_words += other.bare_words
        self.skipped += other.skipped
        self.first_skipped = self.first_skipped or other.first_skipped


class Lists:
    def __init__(self, paths: Mapping[str, Sequence[Path]]) -> None:
        self.names = tuple(paths)
        self.tallies = {name: ListCounts() for name in paths}
        #: The same for each file or folder.
        self.by_source: dict[Path, ListCounts] = {}
        #: Whether any entry is narrower than a host.
        self.has_pages = False
        #: For each IP version, the numbers of host bits that its listed networks have.
        self._host_bits: dict[int, set[int]] = {}
        hashes = array("q")
        ends = []
        for name, sources in paths.items():
            for source in sources:
                tally = self.by_source[source] = ListCounts()
                try:
                    for file in files_of(source):
                        tally.add(self._read(file, hashes))
                except OSError as error:
                    cause = f"cannot read {error.filename or source}: {error.strerror}."
                    raise ListError(name, source, f"{cause} Check the path.") from None
                except ValueError as error:
                    raise ListError(name, source, str(error)) from None
                self.tallies[name].add(tally)
            ends.append(len(hashes))
        self._size = len(hashes)
        if hashes:
            self._arrange(hashes, ends)

    def _read(self, file: Path, hashes: "array[int]") -> ListCounts:
        tally, reader, nonsense = ListCounts(), LineReader(file), 0
        for number, line in enumerate(lines_of(file), 1):
            if plain := _PLAIN_LINE.fullmatch(line):
                hashes.append(hash(plain[1]))
                tally.entries += 1
            elif isinstance(entries := reader.entries(line), Skipped):
                nonsense += entries is Skipped.NONSENSE
                tally.skipped += 1
                tally.first_skipped = tally.first_skipped or f"{file}:{number}"
            else:
                tally.entries += len(entries)
                for entry in entries:
                    hashes.extend(map(hash, self._keys_of(entry)))
                if "/" not in line and _BARE_WORD.fullmatch(line):
                    tally.bare_words += len(entries)
            if len(hashes) > MAX_ENTRIES:
                raise ValueError(f"the lists have over {MAX_ENTRIES:,} entries. Use fewer.")
        if nonsense > tally.entries:
            raise ValueError(f"most lines of {file} are not hosts or URLs. Give one on each line.")
        return tally

    def _keys_of(self, entry: ListEntry) -> list[str]:
        if not isinstance(entry, tuple):
            bits = entry.max_prefixlen - entry.prefixlen
            self._host_bits.setdefault(entry.version, set()).add(bits)
            return [_network_key(entry.network_address, bits)]
        host, page = entry
        if not page:
            return [host]
        self.has_pages = True
        # The second marks the few hosts whose paths are worth looking up.
        return [host + page, host + "/"]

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
            if self._host_bits and (host[-1:].isdigit() or ":" in host):
                with suppress(ValueError):
                    address = ipaddress.ip_address(host)
                    for bits in self._host_bits.get(address.version, ()):
                        names += self._holders(_network_key(address, bits))
        return names


def _network_key(address: ipaddress.IPv4Address | ipaddress.IPv6Address, host_bits: int) -> str:
    return f"{address.version} {host_bits} {int(address) >> host_bits}"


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
