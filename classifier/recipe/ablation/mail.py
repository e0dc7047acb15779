"""Variants of the rubric of threats, judged by its score for spam."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from rubricator.classifier.arrays import Floats
from rubricator.classifier.recipe.ablation.crossing import Crossing
from rubricator.classifier.recipe.card.figures import COMMERCIAL, recall_at
from rubricator.classifier.recipe.mail_data import MADE_UP, mail_labels
from rubricator.classifier.recipe.materials import Materials
from rubricator.classifier.recipe.threat_rubric import FALSE_ALARMS, SETTINGS, threat_stages

Figures = dict[str, float]


class MailTrial:
    def __init__(self, materials: Materials) -> None:
        self.materials = materials
        labels = mail_labels(materials.messages)
        self.whole = Crossing.of(SETTINGS, labels, threat_stages(materials.messages))
        self.sources = np.array([message.source for message in materials.messages])
        self.real = ~np.isin(self.sources, MADE_UP)
        self.spam = self.real & (labels.targets[:, 0] > 0.5)
        self.ham = self.real & ~self.spam
        self.commercial = self.ham & np.isin(self.sources, list(COMMERCIAL))
        bags, self.contexts = materials.mail_examples(SETTINGS)
        self.matrix = self.whole.matrix(bags)
        self.terms = self.whole.term_scores(self.matrix)

    def variants(self) -> Iterator[tuple[str, Figures]]:
        whole, terms, contexts = self.whole, self.terms, self.contexts
        width = self.materials.mail_meanings.shape[1]
        meaning, amount, signs = np.hsplit(contexts, [width, width + 1])
        yield "The whole method", self._measure(whole, terms, contexts)
        yield "The same, another seed", self._measure(whole.with_heads(seed=1), terms, contexts)
        yield "Without signs", self._measure(whole, terms, meaning, amount)
        single = replace(SETTINGS, representation=replace(SETTINGS.representation, pairs=False))
        words = whole.term_scores(whole.matrix(self.materials.mail_examples(single).bags))
        yield "Without word pairs", self._measure(whole, words, contexts)
        yield "Without multilingual vectors", self._measure(whole, terms, amount, signs)
        for name, source in ("model-written mail", "written-mail"), ("web text as ham", "web-text"):
            rest = whole.without(self.sources == source)
            yield f"Without {name}", self._measure(rest, rest.term_scores(self.matrix), contexts)

    def _measure(self, crossing: Crossing, *blocks: Floats) -> Figures:
        scores = crossing.crossed(*blocks).logits[:, 0]
        flagged = scores > _cut(scores[self.ham])
        return {
            "Caught": flagged[self.spam].mean(),
            "Caught at 0.1%": recall_at(scores[self.spam], scores[self.ham]),
            "Commercial ham flagged": flagged[self.commercial].mean(),
        }

    def unseen_sources(self) -> Iterator[tuple[str, Figures]]:
        """The share flagged of each source's ham and spam, with and without it in training."""
        seen = self.whole.crossed(self.terms, self.contexts).logits[:, 0]
        for source in np.unique(self.sources[self.real]).tolist():
            own = self.sources == source
            alone = replace(self.whole, folds=[(np.flatnonzero(~own), np.flatnonzero(own))])
            terms = np.where(own[:, None], alone.term_scores(self.matrix), self.terms)
            unseen = alone.crossed(terms, self.contexts).logits[:, 0]
            yield (
                source,
                {
                    f"{kind}, {training}": (scores[own & rows] > _cut(seen[ham])).mean()
                    for kind, rows in (("Ham flagged", self.ham), ("Spam caught", self.spam))
                    for training, scores, ham in (
                        ("trained on", seen, self.ham),
                        ("left out", unseen, self.ham & ~own),
                    )
                    if (own & rows).any()
                },
            )


def _cut(ham: Floats) -> float:
    return float(np.quantile(ham, 1 - FALSE_ALARMS[0]))
