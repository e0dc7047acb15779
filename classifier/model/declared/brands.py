"""The brands in `brands.toml`: which one a phrase names, and whether a host is one's own."""

import re
import tomllib
import unicodedata
from functools import cache
from pathlib import Path
from typing import NamedTuple

from rubricator.classifier.features.alphabet import FOREIGN_TWINS, LATIN_TWINS

#: In an unspaced script each character counts as a word.
_WORD = re.compile(r"[\u3040-\u9fff]|[^\W_\u3040-\u9fff]+")
_UNSEEN = re.compile("[\u00ad\u0300-\u036f\u200b-\u200f\u2060-\u2064\u3099\u309a\ufeff®™]")
_TWINS = str.maketrans(FOREIGN_TWINS, LATIN_TWINS)
#: Not the country domains that are sold or given to all the world.
_COUNTRY = r"(?:com|(?:com?\.)?(?!tk|ml|ga|cf|gq|cc|pw|ws|su|to)[a-z]{2})"


class Brand(NamedTuple):
    name: str
    is_federated: bool


def plain_words(text: str) -> list[str]:
    """Without letter case, accents, invisible characters or letters that pose as Latin ones."""
    if not text.isascii():
        text = _UNSEEN.sub("", unicodedata.normalize("NFKD", _UNSEEN.sub("", text)))
        text = text.casefold().translate(_TWINS)
    return _WORD.findall(text.lower())


class Brands:
    def __init__(self, path: Path) -> None:
        listing = tomllib.loads(path.read_text("utf-8-sig"))
        self._by_name: dict[str, Brand] = {}
        domains = listing["sign_in_services"].split()
        for name, entry in listing["brands"].items():
            brand = Brand(name, entry.get("federated", False))
            for each in (name, *entry.get("names", ())):
                self._by_name[" ".join(plain_words(each))] = brand
            domains += entry["domains"].split()
        self._first_words = {name.split()[0] for name in self._by_name}
        self._longest = max(name.count(" ") for name in self._by_name) + 1
        own = "|".join(re.escape(domain.lower()).replace(r"\*", _COUNTRY) for domain in domains)
        self._own = re.compile(rf"(?:^|\.)(?:{own})\Z")

    def own(self, host: str) -> bool:
        """Whether it belongs to any of the brands, or to a sign-in service."""
        return bool(self._own.search(host))

    def split(self, words: list[str]) -> tuple[set[Brand], list[str]]:
        """The brands that the words name, and the other words."""
        named, others, at = set(), [], 0
        while at < len(words):
            for size in range(self._longest if words[at] in self._first_words else 0, 0, -1):
                if brand := self._by_name.get(" ".join(words[at : at + size])):
                    named.add(brand)
                    at += size
                    break
            else:
                others.append(words[at])
                at += 1
        return named, others


@cache
def shipped_brands() -> Brands:
    return Brands(Path(__file__).with_name("brands.toml"))
