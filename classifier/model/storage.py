"""A model's parts to and from a folder of `.npy` arrays and one JSON file. No pickle."""

import json
import zlib
from collections.abc import Mapping
from pathlib import Path
from tokenize import TokenError
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from rubricator.classifier.document import Kind
from rubricator.classifier.features.hosts import HostTable
from rubricator.classifier.features.keys import KeyTable
from rubricator.classifier.features.lexicon import Lexicon
from rubricator.classifier.features.representation import Representation
from rubricator.classifier.features.rows import ByteRows
from rubricator.classifier.features.vocabulary import Vocabulary
from rubricator.classifier.model.folder import (
    DESCRIPTION,
    FORMAT,
    damaged,
    read_description,
    unreadable,
)
from rubricator.classifier.model.ranking.heads import Heads
from rubricator.classifier.model.ranking.ranker import Ranker
from rubricator.classifier.model.rubric import Extra, Rubric
from rubricator.classifier.model.url_classifier import UrlClassifier

Arrays = Mapping[str, NDArray[Any]]


class Parts(NamedTuple):
    lexicon: Lexicon
    url_classifiers: tuple[UrlClassifier, ...]
    rubrics: tuple[Rubric, ...]

    @property
    def topics(self) -> tuple[str, ...]:
        parts: tuple[Rubric | UrlClassifier, ...] = (*self.url_classifiers, *self.rubrics)
        return tuple(dict.fromkeys(topic for part in parts for topic in part.topics))


def save_parts(parts: Parts, folder: Path) -> None:
    """The description is written last, so a folder that has one is whole."""
    groups = {"lexicon": parts.lexicon.table._asdict() | parts.lexicon.vectors._asdict()}
    groups |= {f"urls-{n}": _url_arrays(each) for n, each in enumerate(parts.url_classifiers)}
    groups |= {f"rubric-{n}": _rubric_arrays(each) for n, each in enumerate(parts.rubrics)}
    checksums: dict[str, dict[str, int]] = {}
    for group, arrays in groups.items():
        (folder / group).mkdir(parents=True, exist_ok=True)
        checksums[group] = {
            name: _save_array(folder / group / f"{name}.npy", array)
            for name, array in arrays.items()
        }
    description = {
        "format": FORMAT,
        "topics": parts.topics,
        "urls": [{"topics": each.topics} for each in parts.url_classifiers],
        "rubrics": [_describe(each) for each in parts.rubrics],
        "checksums": checksums,
    }
    (folder / DESCRIPTION).write_text(json.dumps(description, indent=1) + "\n")


def load_parts(folder: Path) -> Parts:
    """Read into memory: the model holds no file open, and outlives any change to its folder."""
    description = read_description(folder)
    try:
        groups = {
            group: {
                name: _read_array(folder / group / f"{name}.npy", crc) for name, crc in sums.items()
            }
            for group, sums in description["checksums"].items()
        }
        lexicon = Lexicon(_key_table(groups["lexicon"]), _byte_rows(groups["lexicon"]))
        lexicon.table.check(len(lexicon.vectors.cells))
        urls = enumerate(description["urls"])
        parts = Parts(
            lexicon,
            tuple(_url_classifier(each, groups[f"urls-{n}"]) for n, each in urls),
            tuple(
                _rubric(each, groups[f"rubric-{n}"])
                for n, each in enumerate(description["rubrics"])
            ),
        )
        _check_whole(parts, description)
    except (FileNotFoundError, ValueError) as error:
        raise damaged(folder, error) from error
    except OSError as error:
        raise unreadable(folder, error) from error
    except (KeyError, TypeError, AttributeError) as error:
        raise damaged(folder, f"{DESCRIPTION} is incomplete: {error}") from error
    return parts


def _check_whole(parts: Parts, description: Mapping[str, Any]) -> None:
    """The description has no checksum, and a fault in it must not wait for the first document."""
    if set(parts.topics) != set(description["topics"]):
        raise ValueError(f"the topics in {DESCRIPTION} are not those of its parts")
    if len(description["checksums"]) != 1 + len(parts.url_classifiers) + len(parts.rubrics):
        raise ValueError(f"{DESCRIPTION} leaves out a part")
    for rubric in parts.rubrics:
        rubric.check_inputs(parts.lexicon, parts.url_classifiers)


def _checksum(array: NDArray[Any]) -> int:
    return zlib.crc32(array.ravel().data, zlib.crc32(f"{array.dtype.str}{array.shape}".encode()))


def _save_array(path: Path, array: NDArray[Any]) -> int:
    np.save(path, np.ascontiguousarray(array), allow_pickle=False)
    return _checksum(array)


def _read_array(path: Path, checksum: int) -> NDArray[Any]:
    try:
        with path.open("rb") as file:
            array = np.lib.format.read_array(file, allow_pickle=False)
    except (ValueError, SyntaxError, TokenError) as error:
        raise ValueError(f"{path.parent.name}/{path.name} is cut short or no array") from error
    if _checksum(array) != checksum or not array.flags.c_contiguous:
        raise ValueError(f"{path.parent.name}/{path.name} does not match its checksum")
    array.flags.writeable = False
    return array


def _key_table(arrays: Arrays) -> KeyTable:
    return KeyTable(arrays["buckets"], arrays["tails"])


def _byte_rows(arrays: Arrays) -> ByteRows:
    return ByteRows(arrays["cells"], arrays["scales"])


_URL_ARRAYS = ("grams", "scales", "listings", "cuts")


def _url_arrays(urls: UrlClassifier) -> dict[str, Any]:
    own = {name: getattr(urls, name) for name in _URL_ARRAYS}
    return own | urls.hosts.table._asdict() | {"codes": urls.hosts.codes} | urls.heads.to_arrays()


def _url_classifier(description: Mapping[str, Any], arrays: Arrays) -> UrlClassifier:
    return UrlClassifier(
        tuple(description["topics"]),
        HostTable(_key_table(arrays), arrays["codes"]),
        heads=Heads.from_arrays(arrays),
        **{name: arrays[name] for name in _URL_ARRAYS},
    )


def _describe(rubric: Rubric) -> dict[str, Any]:
    return {
        "topics": rubric.topics,
        "kinds": rubric.kinds,
        "representation": rubric.representation.describe(),
        "extra": rubric.extra,
    }


def _rubric_arrays(rubric: Rubric) -> dict[str, Any]:
    return {
        **rubric.representation.to_arrays(),
        **rubric.vocabulary.table._asdict(),
        "rarities": rubric.vocabulary.rarities,
        **rubric.weights._asdict(),
        **rubric.ranker.to_arrays(),
    }


def _rubric(description: Mapping[str, Any], arrays: Arrays) -> Rubric:
    return Rubric(
        tuple(description["topics"]),
        tuple(map(Kind, description["kinds"])),
        Representation.restore(description["representation"], arrays),
        Extra(description["extra"]),
        Vocabulary(_key_table(arrays), arrays["rarities"]),
        _byte_rows(arrays),
        Ranker.from_arrays(arrays),
    )
