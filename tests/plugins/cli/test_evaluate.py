import gzip
import json
import lzma
import random

import pytest
from distributed import LocalCluster
from sklearn.datasets import dump_svmlight_file
from typer.testing import CliRunner

from harness.command import run
from harness.samples import CASINO_TEXT, RECIPE_TEXT
from rubricator.classifier.errors import InputError
from rubricator.classifier.evaluation.methods import METHODS
from rubricator.plugins.cli.evaluate import app
from rubricator.plugins.cli.train import app as train_app
from tests.classifier.evaluation.made_up import counts_and_topics

MEASURES = ("coverage", "ranking_loss", "hamming_loss", "average_precision", "micro_f1", "macro_f1")
WORDS = {
    "chess": "bishop knight gambit castling endgame pawn",
    "garden": "compost seedling pruning mulch trowel tulip",
    "sailing": "mainsail rudder harbour keel tacking regatta",
}


def invoke(*arguments):
    """In this process: starting the command anew costs more than most of these evaluations."""
    return CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)


def figures(*arguments):
    return json.loads(invoke(*arguments, "--json").stdout)


def write_records(path, records):
    path.write_bytes(lzma.compress("".join(json.dumps(each) + "\n" for each in records).encode()))
    return path


@pytest.fixture(scope="module")
def vectors(tmp_path_factory):
    folder = tmp_path_factory.mktemp("vectors")
    counts, truth = counts_and_topics(rows=300, topics=4)
    for name, rows, opener in (("a.svm.gz", slice(200), gzip.open), ("b", slice(200, 300), open)):
        with opener(folder / name, "wb") as file:
            dump_svmlight_file(counts[rows].toarray(), truth[rows] * 1, file, multilabel=True)
    return "--train", folder / "a.svm.gz", "--test", folder / "b"


@pytest.fixture(scope="module")
def records():
    draw, records = random.Random(0), []
    for row in range(90):
        topic = list(WORDS)[row % 3]
        text = " ".join(draw.choices(WORDS[topic].split(), k=8))
        own_word = "".join(draw.choices("bcdfghjklm", k=7))
        records.append(
            {
                "id": f"page-{row}",
                "url": f"http://site{row}.example/",
                "html": f"<p>{text} {own_word}</p><a href='//site{(row + 3) % 90}.example'>on</a>",
                "topics": [topic],
                "split": "test" if row >= 60 else "train",
            }
        )
    records[-1] |= {"topics": ["chess"], "id": "[red]misfiled\x1b"}
    return records


@pytest.fixture(scope="module")
def pages(tmp_path_factory, records):
    return write_records(tmp_path_factory.mktemp("pages") / "pages.jsonl.xz", records)


def test_default_method_ends_with_a_line_of_measures(vectors):
    done = run("evaluate", *vectors, "--json")

    result = json.loads(done.stdout.splitlines()[-1])
    assert (done.returncode, done.stderr) == (0, "")
    assert set(MEASURES) < result.keys()
    assert result["micro_f1"] > 0.95
    assert (result["name"], result["features"], result["test_documents"]) == ("pairwise", 24, 100)
    assert min(result["model_bytes"], result["train_seconds"], result["predict_seconds"]) > 0


def test_methods_are_ordered_by_significant_wins(vectors):
    methods = "--method", "prind", "--method", "SVM"

    on_test, crossed = figures(*vectors, *methods), figures(*vectors, *methods, "--folds", 8)

    assert (on_test["comparison"]["folds"], crossed["comparison"]["folds"]) == (10, 8)
    assert on_test["micro_f1"] == crossed["micro_f1"]
    order = crossed["comparison"]["order"]
    assert order["svm"] == -order["prind"] > 0


def test_without_test_documents_each_is_held_out_once(vectors):
    result = figures(*vectors[:2], "--method", "svm")

    _, truth = counts_and_topics(rows=300, topics=4)
    topics = result["results"][0]["per_topic"]
    assert [topic["documents"] for topic in topics] == truth[:200].sum(axis=0).tolist()


def test_splits_within_a_file_are_like_two_files(tmp_path, pages, records):
    plain = [{key: each[key] for key in ("url", "html", "topics")} for each in records]
    train = write_records(tmp_path / "train.jsonl.xz", plain[:60])
    test = write_records(tmp_path / "test.jsonl.xz", plain[60:])

    for files in ([train, "--test", test], [pages, "--test", pages], [pages]):
        result = figures("--train", *files, "--method", "svm")
        assert (result["train_documents"], result["test_documents"]) == (60, 30)
        assert result["accuracy"] == pytest.approx(29 / 30)


@pytest.mark.parametrize("more", [[], ["--neighbours", "auto"], ["--neighbours", "greedy"]])
def test_default_method_on_documents_reports_what_the_trained_model_gets(tmp_path, records, more):
    """Labels are noisy and some pages have none, so that any difference in training shows."""
    draw = random.Random(0)
    noisy = [
        each | {"topics": draw.choice([each["topics"]] * 3 + [[draw.choice(list(WORDS))], None])}
        for each in records
    ]
    file, model = write_records(tmp_path / "noisy.jsonl.xz", noisy), tmp_path / "model"
    arguments = [str(file), "--closed", "--output", str(model), *more]
    CliRunner().invoke(train_app, arguments, catch_exceptions=False)

    promised, served = figures("--train", file, *more), figures("--test", file, "--model", model)

    assert promised["name"] == "rubric"
    assert 0.5 < promised["accuracy"] < 1
    assert [promised[name] for name in MEASURES] == [served[name] for name in MEASURES]
    assert promised["results"][0]["per_topic"] == served["results"][0]["per_topic"]


def test_the_trained_model_is_compared_with_methods_for_matrices(pages):
    results = figures("--train", pages, "--method", "svm,rubric,centroids")["results"]

    assert [each["name"] for each in results] == ["svm", "rubric", "centroids"]
    assert min(each["accuracy"] for each in results) > 0.9


def test_tables_show_topics_and_mistakes_and_a_plot_is_drawn(tmp_path, pages):
    plot = tmp_path / "curves.svg"

    text = invoke(
        *("--train", pages, "--method", "svm,centroids", "--per-topic", "--mistakes", 5),
        *("--plot", plot),
    ).stdout

    lines = [line.split() for line in text.splitlines()]
    assert ["chess", "11", "1.000", "0.909", "0.952"] in lines
    assert ["[red]misfiled\\x1b", "chess", "sailing"] in lines
    assert "No significant differences" in text
    assert all(word in plot.read_text() for word in ("sailing", "centroids", "Recall"))


def test_representations_and_neighbours_are_compared(pages):
    arguments = "--train", pages, "--method", "svm"

    eight = figures(*arguments, "--representation", "paper", "--support", 3)["results"]
    schemes = figures(*arguments, "--neighbours", "base,greedy,auto")["results"]

    features = {each["name"]: each["features"] for each in eight}
    assert len(features) == 8
    assert features["stem-episodes"] > features["stems"]
    assert [each["name"] for each in schemes] == ["words, base", "words, greedy", "words, auto"]
    assert schemes[0]["features"] < schemes[2]["features"]
    assert min(each["accuracy"] for each in eight + schemes) > 0.9


def test_stability_counts_gains_and_losses_and_the_shared_vocabulary(vectors, pages):
    settings = figures(*vectors, "--method", "svm,prind", "--stability")["stability"]
    overlaps = figures("--train", pages, "--method", "centroids", "--stability")["stability"]

    assert [(each["training_share"], each["topics"]) for each in settings[::2]] == [
        *((share, 4) for share in (0.2, 0.4, 0.6, 0.8)),
        (0.6, 2),
    ]
    assert all(each["gains"] == each["losses"] == 0 for each in settings[::2])
    assert settings[1]["losses"] > settings[1]["gains"]
    # Every page has a word of its own, so the smaller the test set, the more of it is known.
    assert 0 < overlaps[0]["vocabulary_overlap"] < overlaps[3]["vocabulary_overlap"] < 1


def test_workers_and_a_cluster_give_the_same_figures(vectors, pages):
    def measures(*more):
        results = figures(*vectors[:2], "--method", "svm,centroids", *more)["results"]
        results += figures("--train", pages, "--method", "rubric,svm", *more)["results"]
        return [[each[name] for name in MEASURES] for each in results]

    alone = measures()

    assert measures("--workers", 2) == alone
    with LocalCluster(
        n_workers=1, processes=False, protocol="tcp", host="127.0.0.1", dashboard_address=None
    ) as cluster:
        assert measures("--cluster", cluster.scheduler_address) == alone


def test_shipped_model_is_measured_on_the_topics_that_it_has(tmp_path):
    labelled = [(CASINO_TEXT, "gambling"), (RECIPE_TEXT, "food"), (RECIPE_TEXT + "!", "baking")]
    records = [{"text": text, "topics": [topic]} for text, topic in labelled]

    done = invoke("--test", write_records(tmp_path / "test.jsonl.xz", records), "--json")

    topics = json.loads(done.stdout)["results"][0]["per_topic"]
    assert [(each["topic"], each["precision"], each["recall"]) for each in topics] == [
        ("food", 0.5, 1),
        ("gambling", 1, 1),
    ]
    assert "baking" in done.stderr


def test_one_topic_against_none_can_be_evaluated(tmp_path, records):
    only_chess = [
        each | {"topics": [t for t in each["topics"] if t == "chess"]} for each in records
    ]

    result = figures(
        "--train", write_records(tmp_path / "a.jsonl.xz", only_chess), "--method", "svm"
    )

    assert (result["topic_count"], result["accuracy"]) == (1, pytest.approx(29 / 30))


@pytest.mark.parametrize(
    ("more", "message"),
    [
        (["--method", "svn"], "no method 'svn'"),
        (["--method", "rubric"], "needs documents"),
        (["--representation", "stems"], "need documents"),
        (["--plot", "curves.doc"], r"\.png"),
        (["--folds", 150], "300 documents"),
        (["--model", "model"], "trained already"),
    ],
)
def test_mistaken_flags_are_explained(vectors, more, message):
    with pytest.raises(InputError, match=message):
        invoke(*vectors[:2], *more)


def test_help_names_every_method():
    text = " ".join(invoke("--help").stdout.replace("│", "").split())

    assert [name for name in METHODS if name not in text] == []
