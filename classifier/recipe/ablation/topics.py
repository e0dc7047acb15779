"""Variants of the rubric of topics."""

from collections.abc import Iterator
from dataclasses import replace
from statistics import fmean

import numpy as np

from rubricator.classifier.arrays import Floats, Mask
from rubricator.classifier.features.representation import Representation
from rubricator.classifier.model.analysis import analyse
from rubricator.classifier.recipe.ablation.variant import FOLDS, Figures, Variant
from rubricator.classifier.recipe.card.figures import MANY_LANGUAGES, recall_at
from rubricator.classifier.recipe.materials import Materials
from rubricator.classifier.recipe.page_data import REAL_SITES, TALK
from rubricator.classifier.recipe.topic_rubric import (
    SETTINGS,
    is_harmless,
    topic_labels,
    topic_stages,
)
from rubricator.classifier.recipe.topics import TOPICS, URL_TOPICS
from rubricator.classifier.training.episodes import Mining, mine_episodes
from rubricator.classifier.training.solvers.ranker import tune_ranker


class TopicTrial:
    def __init__(self, materials: Materials) -> None:
        pages = materials.pages
        labels, stages = topic_labels(pages), topic_stages(pages)
        self.whole = Variant(materials.page_examples(SETTINGS), labels, TOPICS, SETTINGS, stages)
        self.tuning = labels if stages.tuning is None else labels.reweighted(stages.tuning)
        self.truth = labels.targets > 0.5
        self.sources = np.array([page.source for page in pages])
        self.written = np.char.startswith(self.sources, "written")
        self.labelled = self.truth.any(axis=1)
        self.sites = np.isin(self.sources, list(REAL_SITES)) & self.labelled
        self.harmless = np.array([is_harmless(page) for page in pages])

    def ranked(self, variant: Variant) -> tuple[Floats, Mask, Floats]:
        """Probabilities, assigned topics and logits. Pairs and threshold come from other folds."""
        rubric, logits = variant.fit()
        heads = rubric.ranker.heads
        probabilities, assigned = np.empty_like(logits), np.empty_like(self.truth)
        for kept, held in self.tuning.folds(FOLDS):
            ranker = tune_ranker(heads, logits[kept], self.tuning.take(kept), SETTINGS.ranker)
            probabilities[held], assigned[held], _ = ranker.rank_logits(logits[held])
        return probabilities, assigned, logits

    def cut_alike(self, scores: Floats, assigned: Mask) -> Mask:
        """One cut on the scores, placed to give real sites as many topics as were assigned."""
        above: Mask = scores > np.quantile(scores[self.sites], 1 - assigned[self.sites].mean())
        return above

    def figures(self, scores: Floats, assigned: Mask) -> Figures:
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

    def _over_sources(self, right: Mask, sources: frozenset[str]) -> float:
        groups = (right[self.labelled & (self.sources == source)] for source in sorted(sources))
        return fmean(group.mean() for group in groups if len(group))


def topic_variants(materials: Materials) -> Iterator[tuple[str, Figures]]:
    trial = TopicTrial(materials)
    whole, width = trial.whole, materials.page_meanings.shape[1]

    def measure(variant: Variant) -> Figures:
        return trial.figures(*trial.ranked(variant)[:2])

    def recounted(representation: Representation) -> Figures:
        examples = materials.page_examples(replace(SETTINGS, representation=representation))
        return measure(replace(whole, examples=examples))

    probabilities, assigned, logits = trial.ranked(whole)
    yield "The whole method", trial.figures(probabilities, assigned)
    yield "The same, another seed", measure(whole.with_heads(seed=1))
    for name, scores in (("Calibrated scores", probabilities), ("Heads' logits", logits)):
        figures = trial.figures(scores, trial.cut_alike(scores, assigned))
        yield f"{name} and one cut: no pairs, Rao-Kupper or threshold", figures
    yield "With episodes added", recounted(_with_episodes(materials))
    yield "Without hashed terms", measure(replace(whole, settings=replace(SETTINGS, most_terms=0)))
    yield "Without multilingual vectors", measure(whole.without_inputs(slice(width)))
    links = width + 1 + len(URL_TOPICS)
    yield "Without the page's URL", measure(whole.without_inputs(slice(width + 1, links)))
    yield "Without its links", measure(whole.without_inputs(slice(links, None)))
    yield "Without the hidden layer", measure(whole.with_heads(hidden=0))
    yield "Without model-written texts", measure(whole.without_rows(trial.written))


def _with_episodes(materials: Materials) -> Representation:
    analysis = (
        analyse(page.document, materials.lexicon, [materials.held_out_urls])
        for page in materials.pages
    )
    terms = (
        SETTINGS.representation.episode_terms(each.words, each.link_topics) for each in analysis
    )
    episodes = mine_episodes(terms, Mining(commonest=0.02))
    return replace(SETTINGS.representation, episodes=episodes)
