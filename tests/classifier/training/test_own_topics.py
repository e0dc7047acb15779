from dataclasses import replace

import pytest

from harness.hobbies import LINKS, NEW_TEXTS, examples, texts
from harness.samples import CASINO_PAGE, HAM, RECIPE_PAGE, message
from rubricator.classifier.datasets import Example
from rubricator.classifier.document import Document, Kind
from rubricator.classifier.errors import InputError
from rubricator.classifier.model.model import Model
from rubricator.classifier.neighbours import Neighbourhood
from rubricator.classifier.reading.html.page import read_page
from rubricator.classifier.reading.mail.message import read_mail
from rubricator.classifier.training.choices import PAPER_REPRESENTATIONS, Features
from rubricator.classifier.training.own_topics import MOST_TOPICS, Training, train_model
from rubricator.classifier.training.saving import save_trained
from rubricator.plugins.judge.warm import warm_up
from rubricator.policies.loading import parse_policy
from tests.policies.deciding import blocks, web

BOTH = examples("chess") + examples("beekeeping")
CHESS, BEES = (Document(text=NEW_TEXTS[topic], links=(LINKS[topic],)) for topic in NEW_TEXTS)
UNRELATED = (read_page(CASINO_PAGE), read_page(RECIPE_PAGE), read_mail(HAM), Document())


def mail(topic, labels):
    return [Example(read_mail(message("Hello", text)), labels) for text in texts(topic)]


@pytest.mark.parametrize("name", PAPER_REPRESENTATIONS)
def test_each_of_the_eight_representations_serves_from_its_folder(tmp_path, name):
    trained = train_model(BOTH, Training(Features(name), closed=True))
    save_trained(trained, tmp_path)

    model = Model.load(tmp_path)
    warm_up(model)

    assert [model.classify(each).topics for each in (CHESS, BEES)] == [("chess",), ("beekeeping",)]
    assert model.classify(CHESS).scores == trained.model.classify(CHESS).scores
    assert bool(model.parts.rubrics[0].representation.episodes) == ("episodes" in name)
    unlinked = model.classify(replace(CHESS, links=()))
    assert (unlinked.scores != model.classify(CHESS).scores) == name.endswith("+links")
    assert model.explain(CHESS, ["chess"])["chess"][0].weight > 0


def test_an_episode_tells_apart_what_single_words_cannot_and_is_named():
    def example(text, topic, number):
        return Example(Document(title=chr(0x4E00 + number), text=text), (topic,))

    taught = [example("Hot dog. Small house.", "snack", number) for number in range(20)]
    taught += [example("Hot house. Small dog.", "yard", number) for number in range(20)]
    taught += examples("chess", 45)
    model = train_model(taught, Training(Features("stem-episodes"), closed=True)).model

    document = Document(text="Hot dogs. Small houses.")

    assert model.classify(document).topics == ("snack",)
    evidence = model.explain(document, ["snack"])["snack"]
    assert ("episode", "hot + dogs") in [(each.kind, each.text) for each in evidence]


def test_one_added_topic_fires_on_nothing_else_and_leaves_the_shipped_ones():
    shipped = Model.load()

    model = train_model(examples("chess"), Training(add=True)).model

    assert "chess" in model.classify(CHESS).topics
    for document in (*UNRELATED, BEES):
        assert model.classify(document).topics == shipped.classify(document).topics
    urls = ["https://example.org/", "https://www.weather.example/today", "http://casino.example"]
    assert not any("chess" in result.topics for result in model.classify_urls(urls))


def test_a_model_that_stands_alone_gives_unrelated_documents_no_topic():
    model = train_model(BOTH).model

    assert model.topics == ("beekeeping", "chess")
    assert [model.classify(document).topics for document in UNRELATED] == [()] * len(UNRELATED)
    assert model.classify(Document(Kind.MAIL, text=BEES.text)).topics == ("beekeeping",)


def test_a_closed_model_of_exclusive_topics_always_chooses_one():
    alike = enumerate(examples("chess", 100))
    arbitrary = [replace(each, topics=(f"part-{n % 5}",)) for n, each in alike]

    model = train_model(arbitrary, Training(closed=True)).model

    result = model.classify(CHESS)
    assert len(result.topics) == 1
    assert result.scores[result.topics[0]] < 0.35


def test_spam_learnt_from_mail_judges_only_mail():
    model = train_model(mail("chess", ("spam",)) + mail("beekeeping", ())).model

    assert model.classify(read_mail(message("Hello", CHESS.text))).topics == ("spam",)
    assert model.classify(read_mail(message("Hello", BEES.text))).topics == ()
    assert model.classify(replace(CHESS, url="http://chess.example/")).topics == ()


def test_a_narrow_fit_takes_over_a_shipped_topic_only_when_told_to():
    taught = [replace(each, topics=("gambling",)) for each in examples("beekeeping")]
    casino = read_page(CASINO_PAGE)

    careful = train_model(taught + examples("chess"), Training(add=True))
    told = train_model(taught, Training(add=True, replace=True))

    assert [(each.topic, each.kept) for each in careful.qualities] == [
        ("chess", False),
        ("gambling", True),
    ]
    assert "chess" in careful.model.classify(CHESS).topics
    scores = careful.model.classify(casino).scores, Model.load().classify(casino).scores
    assert scores[0]["gambling"] == scores[1]["gambling"]
    assert told.replaced == ["gambling"]
    assert "gambling" in told.model.classify(BEES).topics


def test_bare_urls_train_a_topic():
    names = [
        f"{a}chess{b}" for a in ("", "my", "play", "live", "top") for b in ("", "s", "ly", "er")
    ]
    taught = [Example(Document(Kind.URL, f"http://{name}.com/"), ("chess",)) for name in names]

    model = train_model(taught).model

    results = model.classify_urls(["http://bestchess.com/", "http://plumbers.com/"])
    assert [result.topics for result in results] == [("chess",), ()]


@pytest.mark.parametrize(("scheme", "learnt"), [("base", False), ("greedy", True), ("auto", True)])
def test_neighbours_lend_their_words(scheme, learnt):
    taught = []
    for number, example in enumerate(BOTH):
        url, word = f"http://site{number}.example/", "zugzwang" if number < 20 else "propolis"
        page = replace(example.document, url=url, links=(f"{url}more",))
        neighbour = Document(url=f"{url}more", text=f"{word} {page.text}")
        taught += [Example(page, example.topics), Example(neighbour, None)]
    training = Training(closed=True, neighbours=Neighbourhood(taught, scheme))

    model = train_model(taught, training).model

    rubric = model.parts.rubrics[0]
    rows = rubric.encode(model.analysis(Document(text="zugzwang"))).rows
    assert (rows >= 0).all() == learnt
    assert model.classify(CHESS).topics == ("chess",)


def test_quality_is_not_measured_on_what_was_learnt():
    """The labels are arbitrary, and each document has a word of its own to be memorised by."""
    taught = [
        Example(Document(text=f"{text} {chr(0x4E00 + n)}"), ("odd" if n % 2 else "even",))
        for n, text in enumerate(texts("chess", 80))
    ]

    qualities = train_model(taught, Training(closed=True)).qualities

    assert all(each.precision < 0.7 for each in qualities)


def test_a_document_under_two_topics_has_both_and_test_records_are_left_out():
    twice = [replace(each, topics=("games",)) for each in examples("chess")]
    held_out = Example(BEES, ("secret",), split="test")

    trained = train_model([*BOTH, *twice, held_out], Training(closed=True))

    assert (trained.documents, trained.model.topics) == (40, ("beekeeping", "chess", "games"))
    assert set(trained.model.classify(CHESS).topics) == {"chess", "games"}


@pytest.mark.parametrize("name", ["words", "ngram-episodes+links"])
def test_a_single_example_of_each_topic_still_trains(name):
    trained = train_model([BOTH[0], BOTH[-1]], Training(Features(name), closed=True))

    assert [each.too_few for each in trained.qualities] == [True, True]
    assert all(0 <= score <= 1 for score in trained.model.classify(CHESS).scores.values())


@pytest.mark.parametrize(
    ("taught", "cause"),
    [
        ([Example(CHESS, ())], "No example has a topic"),
        (examples("chess"), "Every example has"),
        ([Example(CHESS, tuple(map(str, range(MOST_TOPICS + 1))))], "--label-field"),
    ],
)
def test_examples_that_teach_nothing_are_refused(taught, cause):
    with pytest.raises(InputError, match=cause):
        train_model(taught, Training(closed=True))


def test_a_stored_topic_keeps_its_meaning_whatever_the_shipped_model_calls_by_its_name(tmp_path):
    taught = [replace(each, topics=("chat",)) for each in examples("beekeeping")]
    save_trained(train_model(taught, Training(add=True)), tmp_path)

    model = Model.load(tmp_path)
    policy = parse_policy("rules: [{when: {topics: [chat]}, action: block}]", model.topics)

    assert model.topics.count("chat") == 1
    assert [blocks(policy, web(), model.classify(each)) for each in (BEES, CHESS)] == [True, False]
