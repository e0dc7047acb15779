"""The adverts are model-written."""

import numpy as np
import pytest

from rubricator.classifier.datasets import Example
from rubricator.classifier.document import Document
from rubricator.classifier.model.model import Model
from rubricator.classifier.training.card import remarks
from rubricator.classifier.training.ordinary import ordinary_examples
from rubricator.classifier.training.own_topics import train_model
from rubricator.classifier.training.quality import measure_topics
from rubricator.classifier.training.training_set import TrainingSet

ADVERTS = """\
Buy fireworks online: rockets, cakes and fountains with next day delivery
100 shot firework cake with gold stars, now half price
Sparklers and fireworks for weddings, pack of 50
Roman candles and mines for your garden display. Over 18s only
Bonfire night selection box: 24 fireworks for the whole family
Loudest firecrackers and bangers in stock, order today
Sky rockets with big bursts of red and blue, pack of five
Low noise fireworks for pets and small gardens
New Year's Eve firework bundles, free shipping over 100
Single ignition display kit: light one fuse and stand back
Fireworks and fountains at wholesale prices
Aerial shells and mortar tubes, 500 gram finale cakes
Our pyrotechnics store is open all year, visit the showroom
Gender reveal fireworks in pink or blue
Remote firing system with electric igniters for firework shows
Fourth of July sale: buy one get one free on all fireworks
Category F3 display rockets, safety distance 25 metres
Best firework cakes of the year, reviewed with videos
Portfires, fuse and launch tubes for pyro fans
Indoor fireworks for birthday parties, free delivery"""
TAUGHT = [Example(Document(text=line), ("fireworks",)) for line in ADVERTS.splitlines()]


@pytest.fixture(scope="module")
def trained():
    return train_model(TAUGHT)


@pytest.mark.parametrize(
    ("text", "topics"),
    [
        ("Cheap fireworks shop: huge range of barrages and rockets", ("fireworks",)),
        ("Diwali fireworks packs, order early for collection", ("fireworks",)),
        ("Birthday cakes and cupcakes with next day delivery", ()),
        ("Chocolate selection box for the whole family", ()),
        ("New Year's Eve party dresses, free shipping over 50", ()),
        ("Alloy wheels and tyres at wholesale prices", ()),
    ],
)
def test_adverts_teach_their_subject_and_not_the_language_of_adverts(trained, text, topics):
    assert trained.model.classify(Document(text=text)).topics == topics


@pytest.fixture(scope="module")
def rows():
    lexicon = Model.load().parts.lexicon
    plain = TrainingSet.of(TAUGHT, ordinary_examples(), ("fireworks",), (), lexicon)
    return plain, plain.with_relatives(lexicon)


def test_precision_counts_false_alarms_on_relatives_and_on_the_sample(rows):
    whole = rows[1]
    ordinary = ~whole.own & ~whole.relatives & (whole.labels.weights[:, 0] > 0)
    assigned = whole.own.copy()
    assigned[np.flatnonzero(whole.relatives)[:15]] = assigned[np.flatnonzero(ordinary)[:5]] = True

    [quality] = measure_topics(whole, assigned[:, None])

    assert (quality.precision, quality.recall) == pytest.approx((0.5, 1))
    assert quality.false_alarms == pytest.approx(5 / ordinary.sum())


def test_the_report_says_what_it_cannot_show(trained):
    assert any("In traffic" in remark for remark in remarks(trained))


def test_relatives_lack_the_defining_word_and_share_the_fold_of_their_source(rows):
    plain, whole = rows

    relatives = whole.part(whole.relatives, ["fireworks"])
    assert not any("firework" in document.text for document in relatives.documents)
    assert not relatives.labels.targets.any()
    assert set(plain.labels.groups[plain.own]) < set(relatives.labels.groups)
    assert set(relatives.labels.groups) < set(plain.labels.groups)
