"""Variants of the rubric of threats, judged by its score for spam."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from rubricator.classifier.arrays import Floats
from rubricator.classifier.recipe.ablation.variant import Figures, Variant
from rubricator.classifier.recipe.card.figures import COMMERCIAL, recall_at
from rubricator.classifier.recipe.mail_data import MADE_UP, mail_labels
from rubricator.classifier.recipe.materials import Materials
from rubricator.classifier.recipe.threat_rubric import FALSE_ALARMS, SETTINGS, threat_stages
from rubricator.classifier.result import THREATS


class MailTrial:
    def __init__(self, materials: Materials) -> None:
        self.materials = materials
        labels = mail_labels(materials.messages)
        examples, stages = materials.mail_examples(SETTINGS), threat_stages(materials.messages)
        self.whole = Variant(examples, labels, THREATS, SETTINGS, stages)
        self.seen = _spam_scores(self.whole)
        self.sources = np.array([message.source for message in materials.messages])
        self.real = ~np.isin(self.sources, MADE_UP)
        self.spam = self.real & (labels.targets[:, 0] > 0.5)
        self.ham = self.real & ~self.spam
        self.commercial = self.ham & np.isin(self.sources, list(COMMERCIAL))

    def variants(self) -> Iterator[tuple[str, Figures]]:
        yield "The whole method", self._measure(self.seen)
        for name, variant in self._others():
            yield name, self._measure(_spam_scores(variant))

    def _others(self) -> Iterator[tuple[str, Variant]]:
        whole, width = self.whole, self.materials.mail_meanings.shape[1]
        yield "The same, another seed", whole.with_heads(seed=1)
        yield "Without signs", whole.without_inputs(slice(width + 1, None))
        single = replace(SETTINGS, representation=replace(SETTINGS.representation, pairs=False))
        yield "Without word pairs", replace(whole, examples=self.materials.mail_examples(single))
        yield "Without multilingual vectors", whole.without_inputs(slice(width))
        yield "Without model-written mail", whole.without_rows(self.sources == "written-mail")
        yield "Without web text as ham", whole.without_rows(self.sources == "web-text")

    def _measure(self, scores: Floats) -> Figures:
        flagged = scores > _cut(scores[self.ham])
        return {
            "Caught": flagged[self.spam].mean(),
            "Caught at 0.1%": recall_at(scores[self.spam], scores[self.ham]),
            "Commercial ham flagged": flagged[self.commercial].mean(),
        }

    def unseen_sources(self) -> Iterator[tuple[str, Figures]]:
        """The share flagged of each source's ham and spam, with and without it in training."""
        for source in np.unique(self.sources[self.real]).tolist():
            own = self.sources == source
            unseen = _spam_scores(self.whole.without_rows(own))
            yield (
                source,
                {
                    f"{kind}, {training}": (scores[own & rows] > _cut(self.seen[ham])).mean()
                    for kind, rows in (("Ham flagged", self.ham), ("Spam caught", self.spam))
                    for training, scores, ham in (
                        ("trained on", self.seen, self.ham),
                        ("left out", unseen, self.ham & ~own),
                    )
                    if (own & rows).any()
                },
            )


def _spam_scores(variant: Variant) -> Floats:
    return variant.fit()[1][:, 0]


def _cut(ham: Floats) -> float:
    return float(np.quantile(ham, 1 - FALSE_ALARMS[0]))
