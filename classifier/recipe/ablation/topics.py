"""Variants of the rubric of topics."""

from collections.abc import Iterator
from dataclasses import replace
from statistics import fmean

import numpy as np
from numpy.typing import NDArray

from rubricator.classifier.arrays import Floats
from rubricator.classifier.features.words import Bag
from rubricator.classifier.model.analysis import analyse
from rubricator.classifier.recipe.ablation.crossing import Crossed, Crossing
from rubricator.classifier.recipe.card.figures import MANY_LANGUAGES, recall_at
from rubricator.classifier.recipe.materials import Materials
from rubricator.classifier.recipe.page_data import REAL_SITES, TALK, LabelledPage
from rubricator.classifier.recipe.topic_rubric import (
    SETTINGS,
    is_harmless,
    topic_labels,
    topic_stages,
)
from rubricator.classifier.recipe.topics import TOPICS
from rubricator.classifier.training.episodes import Mining, mine_episodes
from rubricator.classifier.training.solvers.ranker import tune_ranker

Figures = dict[str, float]


class TopicTrial:
    def __init__(self, pages: list[LabelledPage]) -> None:
        labels, stages = topic_labels(pages), topic_stages(pages)
        self.crossing = Crossing.of(SETTINGS, labels, stages)
        heads = self.crossing.head_labels
        self.tuning = heads if stages.tuning is None else labels.reweighted(stages.tuning)
        self.truth = labels.targets > 0.5
        self.sources = np.array([page.source for page in pages])
        self.written = np.char.startswith(self.sources, "written")
        self.labelled = self.truth.any(axis=1)
        self.sites = np.isin(self.sources, list(REAL_SITES)) & self.labelled
        self.harmless = np.array([is_harmless(page) for page in pages])

    def ranked(self, crossed: Crossed) -> tuple[Floats, NDArray[np.bool_]]:
        """Probabilities and assigned topics, with pairs and threshold tuned on other folds."""
        logits, heads = crossed
        probabilities, assigned = np.empty_like(logits), np.empty_like(self.truth)
        for kept, held in self.crossing.folds:
            ranker = tune_ranker(heads, logits[kept], self.tuning.take(kept), SETTINGS.ranker)
            probabilities[held], assigned[held], _ = ranker.rank_logits(logits[held])
        return probabilities, assigned

    def cut_alike(self, scores: Floats, assigned: NDArray[np.bool_]) -> NDArray[np.bool_]:
        """One cut on the scores, placed to give real sites as many topics as were assigned."""
        above: NDArray[np.bool_] = scores > np.quantile(
            scores[self.sites], 1 - assigned[self.sites].mean()
        )
        return above

    def figures(self, scores: Floats, assigned: NDArray[np.bool_]) -> Figures:
        right, hits = self.truth[np.arange(len(scores)), scores.argmax(1)], assigned & self.truth
        given, true = assigned[self.sites].sum(), self.truth[self.sites].sum()
        figures = {
            "Sites top-1": self._over_sources(right, REAL_SITES),
            "Sites hit": self._over_sources(hits.any(axis=1), REAL_SITES),
            "Sites F1": 2 * hits[self.sites].sum() / (given + true),
            "Languages top-1": self._over_sources(right, MANY_LANGUAGES),
        }
        own_text = ~self.written & ~np.isin(self.sources, list(TALK))
        for topic in ("adult", "gambling"):
            score, has = scores[:, TOPICS.index(topic)], self.truth[:, TOPICS.index(topic)]
            found = recall_at(score[has & own_text], score[self.harmless])
            figures[f"{topic.title()} recall"] = found
        return figures

    def _over_sources(self, right: NDArray[np.bool_], sources: frozenset[str]) -> float:
        groups = (right[self.labelled & (self.sources == source)] for source in sorted(sources))
        return fmean(group.mean() for group in groups if len(group))


def topic_variants(materials: Materials) -> Iterator[tuple[str, Figures]]:
    trial = TopicTrial(materials.pages)
    whole, examples = trial.crossing, materials.page_examples(SETTINGS)
    width = materials.page_meanings.shape[1]
    meaning, amount, url = np.hsplit(examples.contexts, [width, width + 1])
    matrix = whole.matrix(examples.bags)
    terms = whole.term_scores(matrix)

    def measure(crossing: Crossing, *blocks: Floats) -> Figures:
        return trial.figures(*trial.ranked(crossing.crossed(*blocks)))

    def recounted(bags: list[Bag]) -> Figures:
        return measure(whole, whole.term_scores(whole.matrix(bags)), examples.contexts)

    crossed = whole.crossed(terms, examples.contexts)
    probabilities, assigned = trial.ranked(crossed)
    yield "The whole method", trial.figures(probabilities, assigned)
    yield "The same, another seed", measure(whole.with_heads(seed=1), terms, examples.contexts)
    for name, scores in (("Calibrated scores", probabilities), ("Heads' logits", crossed.logits)):
        figures = trial.figures(scores, trial.cut_alike(scores, assigned))
        yield f"{name} and one cut: no pairs, Rao-Kupper or threshold", figures
    yield "With episodes added", recounted(_bags_with_episodes(materials))
    yield "Without hashed terms", measure(whole, examples.contexts)
    yield "Without multilingual vectors", measure(whole, terms, amount, url)
    yield "Without the page's URL", measure(whole, terms, meaning, amount)
    yield "Without link topics", recounted(_bags_without_links(materials, examples.bags))
    yield "Without the hidden layer", measure(whole.with_heads(hidden=0), terms, examples.contexts)
    real = whole.without(trial.written)
    yield "Without model-written texts", measure(real, real.term_scores(matrix), examples.contexts)


def _bags_with_episodes(materials: Materials) -> list[Bag]:
    analysis = (
        analyse(page.document, materials.lexicon, [materials.url_guesser])
        for page in materials.pages
    )
    terms = (
        SETTINGS.representation.episode_terms(each.words, each.link_topics) for each in analysis
    )
    episodes = mine_episodes(terms, Mining(commonest=0.02))
    representation = replace(SETTINGS.representation, episodes=episodes)
    return materials.page_examples(replace(SETTINGS, representation=representation)).bags


def _bags_without_links(materials: Materials, bags: list[Bag]) -> list[Bag]:
    """Few pages have links, and only those are counted again."""
    rows = [row for row, page in enumerate(materials.pages) if page.document.links]
    pages = [materials.pages[row] for row in rows]
    linking = replace(materials, pages=pages, page_meanings=materials.page_meanings[rows])
    representation = replace(SETTINGS.representation, link_topics=False)
    examples = linking.page_examples(replace(SETTINGS, representation=representation))
    changed = dict(zip(rows, examples.bags, strict=True))
    return [changed.get(row, bag) for row, bag in enumerate(bags)]
