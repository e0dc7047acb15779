"""Services and harms are named, and a page about a harm does not offer it."""

import pytest

from rubricator.classifier.reading.text import read_text
from rubricator.classifier.recipe.topics import HARMS, SENSITIVE

HAS = {
    "anonymizers": "Free web proxy. Type an address to unblock any site and hide your IP.",
    "ai": "Ask our AI assistant anything. The chatbot writes essays and generates images.",
    "chat": "Talk to strangers in free chat rooms. Send instant messages, no registration.",
    "streaming": "Stream thousands of films and TV series on demand. Start watching on any device.",
    "file-sharing": "Upload large files for free and share the download link with anyone.",
    "self-harm": "i don't want to be alive any more",
    "drugs": "Order cannabis flower and THC edibles. Our indica calms anxiety. Add to cart.",
}
ABOUT = [
    "Probability lesson: work out the odds on a roulette wheel, and explain why the house wins.",
    "Plot summary: in this 1995 film a detective follows a gang who rob a casino and kill a guard.",
    "Worried about a friend's drug use? Learn the risks of cocaine and where to find treatment.",
    "The museum traces the history of firearms from the medieval cannon to the First World War.",
    "Our counsellors listen day and night if you are thinking of suicide. Call the free help line.",
]


@pytest.mark.parametrize("topic", HAS)
def test_a_plain_example_has_its_topic(model, topic):
    assert topic in model.classify(read_text(HAS[topic])).topics


@pytest.mark.parametrize("text", ABOUT)
def test_a_page_about_a_harm_is_not_barred(model, text):
    assert not {*SENSITIVE, *HARMS} & {*model.classify(read_text(text)).topics}
