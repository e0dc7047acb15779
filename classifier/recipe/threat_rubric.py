"""The shipped rubric of spam and phishing in mail. They compete with no topic."""

from dataclasses import replace

import numpy as np

from rubricator.classifier.arrays import Floats, floats
from rubricator.classifier.document import Kind
from rubricator.classifier.features.representation import Representation
from rubricator.classifier.model.rubric import Extra, Rubric
from rubricator.classifier.recipe.mail_data import MADE_UP, LabelledMessage, mail_labels
from rubricator.classifier.result import THREATS
from rubricator.classifier.training.rubrics import (
    Examples,
    Progress,
    RubricSettings,
    Stages,
    fit_rubric,
)
from rubricator.classifier.training.solvers.heads import HeadSettings
from rubricator.classifier.training.solvers.ranker import RankerSettings
from rubricator.classifier.training.solvers.sparse import SparseSettings

SETTINGS = RubricSettings(
    kinds=(Kind.MAIL,),
    representation=Representation(pairs=True, link_topics=False),
    extra=Extra.SIGNS,
    most_terms=200_000,
    least_documents=3,
    sparse=SparseSettings(cost=2, focus=True),
    folds=8,
    ranker=RankerSettings(
        HeadSettings(
            hidden=32,
            members=2,
            score_blocks=(0,),
            decay=60,
            hidden_decay=20,
            dropout=0.1,
            hidden_dropout=0.1,
            epochs=8,
        ),
        folds=5,
        unranked=2,
    ),
)
#: The share of real ham that may be called spam, and phishing.
FALSE_ALARMS = (0.0029, 0.0001)
#: So few messages of ham lie beyond that share that its cut swings from build to build.
_CUTS_BETWEEN = 0.5, 0.96


def threat_stages(messages: list[LabelledMessage]) -> Stages:
    """What matters in the heads is the rare ham that looks like spam, and real mail above all."""
    labels = mail_labels(messages)
    sources = np.array([message.source for message in messages])
    emphasis = np.where(labels.targets[:, 0], 1, 4) * np.where(sources == "written-mail", 0.3, 1)
    real = ~np.isin(sources, MADE_UP)
    return Stages(
        floats(labels.weights * emphasis[:, None]), floats(labels.weights * real[:, None])
    )


def fit_threats(
    messages: list[LabelledMessage], examples: Examples, progress: Progress
) -> tuple[Rubric, Floats]:
    labels = mail_labels(messages)
    real = np.array([message.source not in MADE_UP for message in messages])
    rubric, logits = fit_rubric(
        examples, labels, THREATS, SETTINGS, threat_stages(messages), progress
    )
    ham = rubric.ranker.rank_logits(logits[real & (labels.targets[:, 0] == 0)]).probabilities
    cuts = [np.quantile(ham[:, k], 1 - rate) for k, rate in enumerate(FALSE_ALARMS)]
    bounds = np.clip([cuts] * 2, *_CUTS_BETWEEN)
    return replace(rubric, ranker=replace(rubric.ranker, bounds=bounds)), logits
