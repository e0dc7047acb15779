"""The multilingual table: the teacher's vectors for word pieces, brought down to 64 columns."""

import re
import zlib
from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array, vstack

from rubricator.classifier.arrays import Floats, floats
from rubricator.classifier.document import Document
from rubricator.classifier.features import alphabet
from rubricator.classifier.features.keys import KeyTable, key_of, letters_of
from rubricator.classifier.features.lexicon import (
    LEAST_SQUARE,
    LONGEST_PIECE,
    WORD_START,
    Lexicon,
    cut_into_pieces,
)
from rubricator.classifier.features.rows import ByteRows
from rubricator.classifier.features.words import split_words
from rubricator.classifier.recipe.page_data import UNLABELLED, LabelledPage
from rubricator.classifier.recipe.teacher import TeacherVectors
from rubricator.classifier.training.solvers.labels import Labels

WIDTH = 64
SENTENCES = 90_000
#: The pull towards the pieces' own vectors, in units of one typical sentence.
_PENALTY = 1.0
_SENTENCE_END = re.compile(r"(?<=[.!?।])\s+|(?<=[。！？])|[\n\x1c-\x1e]")


class WideTable(NamedTuple):
    table: KeyTable
    vectors: Floats


def crawled_sentences(pages: list[LabelledPage]) -> list[str]:
    sentences = sorted(
        {
            sentence.strip()[: 80 if page.language in ("zh", "ja") else 200]
            for page in pages
            if page.source in ("hplt", UNLABELLED)
            for sentence in _SENTENCE_END.split(page.document.text)
            if len(sentence.strip()) >= 25
        }
    )
    # By hash, so that a change to a few pages leaves the rest of the teacher's cache of use.
    sentences.sort(key=lambda sentence: zlib.crc32(sentence.encode()))
    return sentences[:SENTENCES]


def piece_matrix(documents: Iterable[Document], table: KeyTable) -> csr_array:
    rows, weights = [], []
    for document in documents:
        pieces = cut_into_pieces(split_words(document), table)
        rows.append(pieces.rows.copy())
        weights.append(pieces.weights.copy())
    starts = np.cumsum([0, *map(len, rows)], dtype=np.int32)
    cells = np.concatenate(weights), np.concatenate(rows), starts
    matrix = csr_array(cells, shape=(len(rows), len(table.tails)))
    matrix.sum_duplicates()
    return matrix


def wide_table(teacher: TeacherVectors, pages: list[LabelledPage]) -> WideTable:
    numbers = _reachable_pieces(teacher.pieces)
    keys = np.array(sorted(numbers), np.uint64)
    table = KeyTable.of(keys)
    vectors = floats(teacher.piece_vectors[[numbers[key] for key in keys.tolist()]])
    crawled = [page for page in pages if page.source == UNLABELLED]
    present = piece_matrix((page.document for page in crawled), table) > 0
    rarities = _rarities(present, [page.language for page in crawled])
    uses = present.sum(axis=0) * rarities
    vectors -= floats(uses @ vectors / uses.sum())
    vectors *= rarities[:, None]
    return WideTable(table, _in_context(vectors, rarities, table, teacher))


def _reachable_pieces(pieces: list[str]) -> dict[int, int]:
    """The teacher's number for the key of each piece, as our word splitter would fold it."""
    numbers: dict[int, int] = {}
    for number, piece in enumerate(pieces):
        body = piece.lstrip(chr(WORD_START))
        entries = alphabet.ALPHABET.take(letters_of(body), mode="clip")
        letters = entries & alphabet.LETTER
        if 0 < len(body) <= LONGEST_PIECE and letters.all() and ord("0") not in letters:
            folded = letters.tobytes().decode("utf-32-le")
            begins = piece != body and not entries[0] & alphabet.UNSPACED
            key = key_of(chr(WORD_START) * begins + folded)
            # Of the spellings that fold alike, the lower-case one; failing that, the commonest.
            if key not in numbers or (
                body == folded and pieces[numbers[key]][-len(body) :] != body
            ):
                numbers[key] = number
    return numbers


def _rarities(present: csr_array, languages: list[str]) -> Floats:
    """By the language that uses a piece most, or small languages' stop words would seem rare."""
    shares = [
        present[np.flatnonzero(np.array(languages) == language)].sum(axis=0) / count
        for language, count in Counter(languages).items()
    ]
    return floats(np.log(1 / (np.max(shares, axis=0) + 0.004)).clip(0.05) ** 0.7)


def _in_context(
    vectors: Floats, rarities: Floats, table: KeyTable, teacher: TeacherVectors
) -> Floats:
    """Shift the pieces so that their sum over a sentence comes nearer the teacher's vector for it.

    Ridge regression on the residuals, by conjugate gradients.
    """
    targets = floats(teacher.sentence_vectors)
    targets = _unit(targets - targets.mean(axis=0))
    design = piece_matrix((Document(text=text) for text in teacher.sentences), table)
    lengths = np.linalg.norm(design @ vectors, axis=1, keepdims=True) + 1
    design = csr_array(design / lengths, dtype=np.float32)
    sums = design @ vectors
    mapping = floats(np.linalg.solve(sums.T @ sums + 20 * np.eye(sums.shape[1]), sums.T @ targets))
    design = csr_array(design * np.sqrt(rarities), dtype=np.float32)
    squares = design * design
    penalty = np.float32(_PENALTY * np.median(squares.sum(axis=1)))
    guide = floats(1 / (squares.sum(axis=0) + penalty))[:, None]
    residual = design.T @ (targets - sums @ mapping)
    shift, direction = np.zeros_like(residual), residual * guide
    size = np.vdot(residual, direction)
    for _ in range(8):
        image = design.T @ (design @ direction) + penalty * direction
        step = size / np.vdot(direction, image)
        shift += step * direction
        residual -= step * image
        guided = residual * guide
        size, previous = np.vdot(residual, guided), size
        direction = guided + size / previous * direction
    return floats(vectors @ mapping + shift * np.sqrt(rarities)[:, None])


def _unit(rows: Floats, least_square: float = 1e-9) -> Floats:
    return floats(rows / np.sqrt((rows * rows).sum(axis=1, keepdims=True) + least_square))


class Narrowed(NamedTuple):
    lexicon: Lexicon
    #: For each set of documents, their meanings under tables that never saw their labels.
    held_out: list[Floats]


def narrowed(wide: WideTable, sets: list[tuple[list[Document], Labels]], folds: int) -> Narrowed:
    """Keep a direction for each topic of each set, then the main directions of all the text.

    The plain principal components alone lose five points of accuracy.
    """
    matrices = [piece_matrix(documents, wide.table) for documents, _ in sets]
    sums = [floats(matrix @ wide.vectors) for matrix in matrices]
    sample = _unit(sums[0][::3])
    axes = np.linalg.eigh(np.cov(sample.T)).eigenvectors
    topical = [
        _directions(_unit(each), labels) for each, (_, labels) in zip(sums, sets, strict=True)
    ]
    free = WIDTH - sum(each.shape[1] for each in topical)
    projection = np.hstack([*topical, axes[:, -free:]])
    # A topic without examples has a direction of length 0.
    scales = 1 / (sample @ projection).std(axis=0).clip(1e-6)
    # Pieces of about unit length, which is what `LEAST_SQUARE` is measured in.
    used = wide.vectors[vstack(matrices).indices[::100]]
    scales /= np.linalg.norm(used @ (projection * scales), axis=1).mean()
    held_out, start = [], 0
    for each, own, (_, labels) in zip(sums, topical, sets, strict=True):
        meanings = each @ floats(projection)
        for kept, held in labels.folds(folds):
            unseen = _directions(_unit(each[kept]), labels.take(kept))
            meanings[held, start : start + own.shape[1]] = each[held] @ unseen
        held_out.append(_unit(meanings * scales, LEAST_SQUARE))
        start += own.shape[1]
    vectors = ByteRows.of(wide.vectors @ floats(projection * scales))
    return Narrowed(Lexicon(wide.table, vectors), held_out)


def _directions(rows: Floats, labels: Labels) -> Floats:
    """Ridge regression of the topics on the rows."""
    weights = labels.weights.mean(axis=1, keepdims=True)
    weighted = (rows - np.average(rows, axis=0, weights=weights[:, 0])) * weights
    gram = weighted.T @ rows + np.eye(rows.shape[1])
    return floats(np.linalg.solve(gram, weighted.T @ labels.targets))
