import pickle
import subprocess
import sys
import tracemalloc
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from itertools import product
from string import ascii_lowercase

import pytest

from harness.samples import CASINO_PAGE, CASINO_TEXT, HAM, PHISHING, RECIPE_PAGE, SPAM
from rubricator.classifier.document import Document
from rubricator.classifier.features.words import MOST_LETTERS
from rubricator.classifier.reading.html.page import read_page
from rubricator.classifier.reading.mail.message import read_mail
from rubricator.plugins.judge.warm import warm_up

DOCUMENTS = [*map(read_page, (CASINO_PAGE, RECIPE_PAGE)), *map(read_mail, (SPAM, PHISHING, HAM))]


def test_plain_cases_get_their_topics_and_every_topic_a_probability(model):
    casino, recipe, spam, phishing, ham = results = list(map(model.classify, DOCUMENTS))

    assert (casino.topics[0], recipe.topics[0]) == ("gambling", "food")
    assert "spam" in spam.topics
    assert "phishing" in phishing.topics
    assert not {"spam", "phishing"} & set(ham.topics)
    for result in results:
        assert tuple(result.scores) == model.topics
        assert all(0 <= score <= 1 for score in result.scores.values())


def test_links_become_topic_terms_of_their_page(model):
    links = tuple(f"https://online-casino-slots-{name}.com/bonus" for name in ("one", "two", "six"))
    bare = Document(title="Our partners", text="Have a look at these.")
    linking = replace(bare, links=links)

    result = model.classify(linking)

    assert (result.link_topics["gambling"], result.link_count) == (3, 3)
    assert result.scores["gambling"] > model.classify(bare).scores["gambling"]
    strongest = model.explain(linking, ["gambling"])["gambling"][0]
    assert (strongest.kind, strongest.text) == ("link", "links to gambling")


def test_result_of_a_url_can_be_copied_and_sent(model):
    (result,) = model.classify_urls(["https://online-casino.example/"])

    assert pickle.loads(pickle.dumps(result)) == result
    assert replace(result, partial=True).scores == result.scores
    assert replace(result, scores={"adult": 1.0}).scores == {"adult": 1.0}


def test_threads_get_their_own_results_and_evidence(model):
    def judge(document):
        return model.classify(document), model.explain(document, ["gambling", "spam"])

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(judge, DOCUMENTS * 40)) == list(map(judge, DOCUMENTS)) * 40


@pytest.mark.parametrize("filler", ["garden ", "a b ", "$", "啊", "花园"])
def test_text_is_still_read_after_two_million_characters_of_filler(model, filler):
    document = Document(text=filler * (2_000_000 // len(filler)) + "\n" + CASINO_TEXT)

    result = model.classify(document)

    assert (result.topics[0], result.partial) == ("gambling", False)
    assert len(model.analysis(document).words.letters) < MOST_LETTERS


def test_endless_text_is_judged_by_its_start_marked_partial_and_not_kept(model):
    endless = " ".join(map("".join, product(ascii_lowercase, repeat=4)))
    document = Document(title="Online casino", text=CASINO_TEXT * 20 + endless)
    warm_up(model)
    tracemalloc.start()
    try:
        result = model.classify(document)
        kept, _ = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()

    assert result.partial
    assert result.scores["gambling"] > model.classify(Document(text=endless)).scores["gambling"]
    assert kept < 100_000


AFTER_WARM_UP = """
import gc
from numba.core.dispatcher import Dispatcher
from rubricator.classifier.document import Document, Kind
from rubricator.classifier.model.model import Model
from rubricator.plugins.judge.warm import warm_up
from rubricator.classifier.corrections.corrections import Corrections
from rubricator.plugins.judge.learning import SPAM as SAID, Statement
from rubricator.plugins.judge.learning import correct_document, corrected_topic
from rubricator.classifier.reading.html.page import read_page
from rubricator.classifier.reading.mail.message import read_mail
from tests.classifier.model.test_model import DOCUMENTS
from harness.samples import CASINO_PAGE, SPAM

def loaded():
    functions = [each for each in gc.get_objects() if isinstance(each, Dispatcher)]
    return {(each.__name__, signature) for each in functions for signature in each.signatures}

model = Model.load()
warm_up(model)
before = loaded()
url = "https://online-casino.example/%D0%B8"
others = Document(), Document(Kind.MAIL), Document(Kind.URL, url), Document(url=url, links=(url,))
for document in (*DOCUMENTS, *others):
    model.classify(document)
    model.explain(document, model.topics)
model.classify_urls([url] * 3)
read = read_page(CASINO_PAGE), read_page(b"plain", "text/plain"), read_mail(SPAM)
rows = [row for each in read for row in correct_document(each, Statement(SAID), "")]
corrections = Corrections(map(corrected_topic, rows))
for document in read:
    corrections.apply(document, model.classify(document), model.cuts(document.kind))
print(bool(before), loaded() - before)
"""


def test_no_code_is_left_to_load_after_warming_up(pytestconfig):
    command = [sys.executable, "-c", AFTER_WARM_UP]

    assert subprocess.check_output(command, cwd=pytestconfig.rootpath, text=True) == "True set()\n"
