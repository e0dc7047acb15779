"""Sketches of ordinary pages and mail, whose scores corrections should leave alone."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from rubricator.classifier.document import Kind
from rubricator.classifier.result import THREATS

FILE = Path(__file__).with_name("background.npz")


@dataclass(frozen=True, slots=True)
class Background:
    vectors: NDArray[np.int8]
    #: 1 for spam, -1 for wanted mail, 0 for a page.
    spam: NDArray[np.int8]

    def signs(self, topic: str) -> NDArray[np.int8]:
        """The way in which each one's score may move without harm; 0 if that is not known."""
        if topic == "spam":
            return self.spam
        return np.minimum(self.spam, 0) if topic in THREATS else np.zeros_like(self.spam)


@cache
def shipped_background() -> dict[Kind, Background]:
    with np.load(FILE) as arrays:
        return {
            kind: Background(arrays[f"{kind}_vectors"], arrays[f"{kind}_spam"])
            for kind in (Kind.PAGE, Kind.MAIL)
        }


def save_background(background: Mapping[Kind, Background], file: Path = FILE) -> None:
    arrays = {f"{kind}_vectors": each.vectors for kind, each in background.items()}
    arrays |= {f"{kind}_spam": each.spam for kind, each in background.items()}
    np.savez_compressed(file, allow_pickle=False, **arrays)
