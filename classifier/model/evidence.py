"""What moved a score: the model's own arithmetic, taken apart.

Near one document the heads are linear, and the dense vector is a sum over terms and word
pieces. So each word's share of a topic's log-odds is a product that can be read off.
"""

from collections import defaultdict
from collections.abc import Sequence
from operator import itemgetter

import numpy as np

from rubricator.classifier.arrays import Floats
from rubricator.classifier.compiled import compiled
from rubricator.classifier.features.keys import Ints
from rubricator.classifier.features.lexicon import Lexicon
from rubricator.classifier.features.signs import SIGNS
from rubricator.classifier.features.words import LONGEST_WORD
from rubricator.classifier.model.analysis import Analysis
from rubricator.classifier.model.rubric import Encoded, Extra, Rubric
from rubricator.classifier.model.url_classifier import UrlClassifier
from rubricator.classifier.reading.urls import parse_url, unicode_host
from rubricator.classifier.result import Evidence, EvidenceKind

MOST_FOR, MOST_AGAINST = 8, 3
#: In log-odds.
LEAST_WEIGHT = 0.02

Shares = defaultdict[tuple[EvidenceKind, str], float]
#: The starts and ends of terms, and the `firsts` of their bag.
Spans = tuple[Ints, Ints, Ints]


def rubric_evidence(
    rubric: Rubric, lexicon: Lexicon, analysis: Analysis, encoded: Encoded, topics: Sequence[str]
) -> dict[str, list[Evidence]]:
    slopes = rubric.ranker.heads.slopes(encoded.vector)
    scores_end = rubric.weights.cells.shape[1]
    meaning_end = scores_end + len(analysis.meaning)
    pieces, evidence = analysis.pieces, {}
    for topic in topics:
        column = rubric.topics.index(topic)
        slope = slopes[:, column] * rubric.ranker.calibration[1, column]
        of_terms = rubric.weights.shares(encoded.rows, encoded.values, slope[:scores_end])
        of_pieces = lexicon.vectors.shares(
            pieces.rows, pieces.weights, slope[scores_end:meaning_end] * analysis.meaning_scale
        )
        shares = _text_shares(rubric, analysis, encoded, of_terms, of_pieces)
        extras = (encoded.vector * slope)[meaning_end + 1 :]
        _add_extras(shares, rubric, analysis, extras)
        evidence[topic] = _strongest(shares)
    return evidence


def url_evidence(classifier: UrlClassifier, url: str, topic: str) -> list[Evidence]:
    """What the host adds to an empty URL, and what the path adds to the host."""
    host, path = _host_and_path(url)
    scores, column = classifier.score(["", host, url]), classifier.topics.index(topic)
    nothing, of_host, whole = scores.gram_logits[:, column].tolist()
    shares: Shares = defaultdict(float)
    shares["url", host] = of_host - nothing
    shares["url", path or host] += whole - of_host
    shares["url", f"{host} is a listed host"] = float(scores.logits[2, column]) - whole
    return _strongest(shares)


def _host_and_path(url: str) -> tuple[str, str]:
    """Without credentials or query string, as evidence is logged."""
    parts = parse_url(url)
    return unicode_host(parts.host)[:253], parts.path[:100] if parts.path != "/" else ""


def _text_shares(
    rubric: Rubric, analysis: Analysis, encoded: Encoded, of_terms: Floats, of_pieces: Floats
) -> Shares:
    """Only the strongest are spelled out, as that costs more than all the arithmetic."""
    words, terms, bag = encoded.counted
    parts = _gather(
        (words.terms.starts, words.terms.ends, words.bag.firsts),
        (terms.starts, terms.ends, bag.firsts),
        of_terms,
        analysis.pieces.words,
        of_pieces,
    )
    order, distinct = parts.argsort(), len(words.bag.keys)
    shares: Shares = defaultdict(float)
    for entry in sorted({*order[:MOST_AGAINST].tolist(), *order[-MOST_FOR:].tolist()}):
        if entry < distinct:
            first = words.bag.firsts[entry]
            spelled = words.spell(words.terms.starts[first], words.terms.ends[first])
            # A run of an unspaced script may be a whole sentence, and the log keeps no passages.
            shares["word", spelled[:LONGEST_WORD]] += parts.item(entry)
        else:
            first = bag.firsts.item(entry - distinct)
            name = rubric.representation.name(words, terms, first, analysis.link_topics)
            shares[name] += parts.item(entry)
    return shares


@compiled
def _gather(
    words: Spans, terms: Spans, of_terms: Floats, owners: Ints, of_pieces: Floats
) -> Floats:
    """The share of each distinct word, then of each term that is not part of a single word's."""
    (word_starts, word_ends, word_firsts), (starts, ends, firsts) = words, terms
    distinct = len(word_firsts)
    parts = np.zeros(distinct + len(firsts), np.float32)
    for piece in range(len(owners)):
        parts[owners[piece]] += of_pieces[piece]
    word = 0
    for term in range(len(firsts)):
        start, end = starts[firsts[term]], ends[firsts[term]]
        # Both bags are in reading order, so the search goes on from where it stood.
        while word + 1 < distinct and word_starts[word_firsts[word + 1]] <= start:
            word += 1
        first = word_firsts[word] if distinct else -1
        same = first >= 0 and word_starts[first] == start and word_ends[first] == end
        parts[word if same else distinct + term] += of_terms[term]
    return parts


def _add_extras(shares: Shares, rubric: Rubric, analysis: Analysis, parts: Floats) -> None:
    if rubric.extra is Extra.SIGNS:
        for sign, part in zip(SIGNS, parts.tolist(), strict=True):
            shares["sign", sign] = part
    elif rubric.extra is not Extra.NONE:
        topics = analysis.url_classifiers[0].topics
        of_url, *of_links = blocks = parts.reshape(-1, len(topics))
        shares["url", "".join(_host_and_path(analysis.document.url))] = float(of_url.sum())
        if of_links and analysis.document.links:
            by_topic = zip(topics, blocks[1:].sum(axis=0).tolist(), strict=True)
            for topic, part in by_topic:
                # Every link has some small score for every topic.
                name = f"links to {topic}" if topic in analysis.link_topics else "other links"
                shares["link", name] += part


def _strongest(shares: Shares) -> list[Evidence]:
    ranked = sorted(shares.items(), key=itemgetter(1), reverse=True)
    chosen = [each for each in ranked[:MOST_FOR] if each[1] >= LEAST_WEIGHT]
    chosen += [each for each in ranked[-MOST_AGAINST:] if each[1] <= -LEAST_WEIGHT]
    return [Evidence(kind, text, round(weight, 3)) for (kind, text), weight in chosen]
