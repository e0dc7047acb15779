"""Indexes from one fact, such as a host, to the rules that name it.

A set of rules is an integer with a bit for each rule, the first rule lowest. Each index is built
from (entry, bit) pairs, and a look-up costs about the same for ten rules as for thousands.
"""

import ipaddress
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Iterator
from typing import Generic, Protocol, TypeVar

from rubricator.policies.normalise import domains_of
from rubricator.policies.patterns import Network

Key = TypeVar("Key", bound=Hashable)
Matched = TypeVar("Matched", contravariant=True)

#: Turns what is neither a letter, a digit nor a wildcard into a space.
_SEPARATORS = bytes(b if b > 127 or chr(b).isalnum() or b == ord("*") else 32 for b in range(256))


def numbers(rules: int) -> Iterator[int]:
    """The place of each rule in a set, from the first."""
    while rules:
        lowest = rules & -rules
        yield lowest.bit_length() - 1
        rules ^= lowest


class KeyMasks(Generic[Key]):
    def __init__(self, entries: Iterable[tuple[Key, int]]) -> None:
        self.by_key: dict[Key, int] = {}
        #: The rules that have any entry here.
        self.rules = 0
        for key, bit in entries:
            self.by_key[key] = self.by_key.get(key, 0) | bit
            self.rules |= bit

    def naming(self, keys: Iterable[Key]) -> int:
        rules = 0
        for key in keys:
            if key in self.by_key:
                rules |= self.by_key[key]
        return rules


class HostMasks(KeyMasks[str]):
    def matching(self, host: str) -> int:
        return self.naming(domains_of(host))


class NetworkMasks(KeyMasks[tuple[int, int, int]]):
    def __init__(self, entries: Iterable[tuple[Network, int]]) -> None:
        super().__init__((_prefix(network, network.prefixlen), bit) for network, bit in entries)
        self._lengths = {(version, length) for version, length, _ in self.by_key}

    def covering(self, network: Network) -> int:
        return self.naming(
            _prefix(network, length)
            for version, length in self._lengths
            if version == network.version and length <= network.prefixlen
        )

    def matching(self, client: str) -> int:
        if not self.rules:
            return 0
        try:
            address = ipaddress.ip_address(client.strip("[]").partition("%")[0])
        except ValueError:
            return 0
        # A socket that serves both families reports IPv4 clients as ::ffff:10.1.2.3.
        return self.covering(ipaddress.ip_network(getattr(address, "ipv4_mapped", 0) or address))


def _prefix(network: Network, length: int) -> tuple[int, int, int]:
    bits = int(network.network_address) >> (network.max_prefixlen - length)
    return network.version, length, bits


def _words(text: str) -> list[bytes]:
    return text.encode(errors="replace").translate(_SEPARATORS).split()


class Pattern(Protocol[Matched]):
    @property
    def text(self) -> str: ...

    def matches(self, value: Matched, /) -> bool: ...


class PatternMasks(Generic[Matched]):
    """Files each pattern under its rarest whole word, and tries only those whose word occurs."""

    def __init__(self, entries: Iterable[tuple[Pattern[Matched], int]]) -> None:
        pairs = list(entries)
        patterns = {pattern.text: pattern for pattern, _ in pairs}
        masks = KeyMasks((pattern.text, bit) for pattern, bit in pairs)
        # A word with no wildcard in it is a whole word of whatever the pattern matches.
        words = {text: [word for word in _words(text) if b"*" not in word] for text in patterns}
        uses = Counter(word for found in words.values() for word in found)
        self.rules = masks.rules
        self._by_word: dict[bytes, list[tuple[Pattern[Matched], int]]] = defaultdict(list)
        for text, pattern in patterns.items():
            rarest = min(words[text], key=lambda word: (uses[word], -len(word)), default=b"")
            self._by_word[rarest].append((pattern, masks.by_key[text]))

    def matching(self, text: str, value: Matched) -> int:
        """`text` spells out `value`."""
        rules = 0
        if self.rules:
            for word in self._by_word.keys() & [b"", *_words(text)]:
                for pattern, bits in self._by_word[word]:
                    if pattern.matches(value):
                        rules |= bits
        return rules
