"""Whether a document that shares most of its words with another is a true copy of it.

A short message above a long footer shares most of its words with every other above that footer,
and a challenge page is the same on every site. So a true copy must lack no passage of the
original, and must say something besides what such notices say.
"""

import re

import numpy as np
from numpy.typing import NDArray

from rubricator.classifier.compiled import compiled
from rubricator.classifier.corrections.sketch import TITLE, TRACE, unpack
from rubricator.classifier.document import Document, Kind
from rubricator.classifier.result import Sketch

#: Words in a row that a copy may drop and add, such as a name: under the same title, and another.
_MOST_CHANGED, _MOST_CHANGED_RETITLED = 7, 5
#: An added passage counts as this many words at most, since spam is often padded.
_MOST_ADDED = 4
#: Two traces agree where all but one of this many words in a row do. By chance that is rare.
_WINDOW = 6
#: How far a passage may have moved, in words.
_DRIFT = 40
#: A trace that is this long may have been cut, so its end proves nothing.
_LONG_TRACE = 150
#: Database 1 has no traces. There a copy may differ in this many words, its sender's among them.
_MOST_DIFFERENT = 8

#: Bytes of text outside notices that a document needs in order to be known by its words.
_FEWEST_BYTES = {Kind.PAGE: 128, Kind.MAIL: 40}
_READ_CHARACTERS = 2048
_SENTENCE_END = re.compile(r"[\n\x1c-\x1e。]|[.!?] ")
#: Words of consent notices, challenges, empty apps, parked domains and legal footers.
_NOTICE = re.compile(
    r"cookie|consent|privacy|personal data|legitimate interest|datenschutz|einwilligung|куки"
    r"|confidentialité|privacidad|персональных данных|javascript|browser|navigateur|navegador"
    r"|браузер|浏览器|ブラウザ|captcha|cloudflare|ray id|ddos|you are (?:a )?human|not a robot"
    r"|security (?:check|service|of your connection)|unusual traffic|web server|not found"
    r"|access denied|maintenance|under construction|this domain|rights reserved|disclaimer"
    r"|intended (?:recipient|solely|only)|in error|privileged|irrtümlich"
)


def is_true_copy(document: Document, sketch: Sketch, original: Sketch) -> bool:
    return _lacks_no_passage(sketch, original) and _has_own_words(document)


def _lacks_no_passage(sketch: Sketch, original: Sketch) -> bool:
    if not original.fingerprint[TRACE]:
        first, second = unpack(sketch.vector + original.vector)
        return bool(np.abs(first - second).sum() <= _MOST_DIFFERENT)
    dropped, added, opens_alike = _changes(original.fingerprint[TRACE], sketch.fingerprint[TRACE])
    changed = dropped + min(added, _MOST_ADDED)
    if sketch.fingerprint[TITLE] == original.fingerprint[TITLE]:
        return changed <= _MOST_CHANGED
    return opens_alike and changed <= _MOST_CHANGED_RETITLED


def _has_own_words(document: Document) -> bool:
    own, notices = 0, 0
    for sentence in _SENTENCE_END.split(document.text[:_READ_CHARACTERS].lower()):
        # In bytes, since scripts that need more of them also say more with each character.
        size = len(sentence.encode(errors="replace"))
        if _NOTICE.search(sentence):
            notices += size
        else:
            own += size
        if document.kind is Kind.MAIL and own >= _FEWEST_BYTES[Kind.MAIL]:
            return True
    # Not every sentence of a notice has a telling word.
    return own >= max(_FEWEST_BYTES[document.kind], notices)


@compiled
def _changes(original: bytes, copy: bytes) -> tuple[int, int, bool]:
    """The longest passages that only the one and only the other has, and if they begin alike."""
    old, new = _half_bytes(original), _half_bytes(copy)
    kept, known = np.zeros(len(old), np.bool_), np.zeros(len(new), np.bool_)
    for drift in range(-_DRIFT, _DRIFT + 1):
        first, equal = max(0, -drift), 0
        for place in range(first, min(len(old), len(new) - drift)):
            equal += old[place] == new[place + drift]
            if place - first >= _WINDOW:
                equal -= old[place - _WINDOW] == new[place - _WINDOW + drift]
            if equal >= _WINDOW - 1:
                for each in range(max(first, place - _WINDOW + 1), place + 1):
                    if old[each] == new[each + drift]:
                        kept[each] = known[each + drift] = True
    # Not `any()`, whose compiled code would import SciPy's BLAS on loading.
    opens_alike = _longest_gap(kept[:2]) < len(kept[:2]) and _longest_gap(known[:2]) < len(
        known[:2]
    )
    return _longest_gap(kept), _longest_gap(known), opens_alike


@compiled
def _half_bytes(trace: bytes) -> NDArray[np.uint8]:
    words = np.empty(trace[0], np.uint8)
    for place in range(len(words)):
        words[place] = trace[1 + place // 2] >> 4 * (place & 1) & 15
    return words


@compiled
def _longest_gap(found: NDArray[np.bool_]) -> int:
    longest = run = 0
    for place in range(min(len(found), _LONG_TRACE)):
        run = 0 if found[place] else run + 1
        longest = max(longest, run)
    return longest
