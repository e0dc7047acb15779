"""Loading all the compiled code ahead of traffic."""

import numpy as np

from rubricator.classifier.corrections.background import Background
from rubricator.classifier.corrections.copies import is_true_copy
from rubricator.classifier.corrections.correction import CorrectedTopic, CorrectionScope
from rubricator.classifier.corrections.corrections import Corrections
from rubricator.classifier.corrections.shifts import FEWEST_ORIGINS
from rubricator.classifier.corrections.sketch import sketch_of, unpack
from rubricator.classifier.document import Document, Kind
from rubricator.classifier.features.representation import link_key
from rubricator.classifier.model.model import Model
from rubricator.classifier.reading.html.page import read_html
from rubricator.classifier.reading.mail.message import read_mail
from rubricator.classifier.reading.text import read_text

_URL = "https://example.org/"


def warm_up(model: Model) -> None:
    """Call it before forking, so that workers share the code and no request waits for it."""
    page = read_html(f'<p>a page <a href="{_URL}a"><input type=password>', _URL)
    mail = read_mail(f"From: sender@example.org\r\n\r\na message {_URL}".encode())
    for document in (Document(Kind.URL, _URL), page, mail, read_text("a text")):
        model.classify(document)
        model.explain(document, model.topics)
    # These links have no topic, but others will.
    for topic in model.topics:
        link_key(topic)
    sketch = sketch_of(page)
    background = {Kind.PAGE: Background(unpack(sketch.vector), np.zeros(1, np.int8))}
    pages = [Document(url=f"https://{n}.example/", text="a page") for n in range(FEWEST_ORIGINS)]
    reports = [
        CorrectedTopic(Kind.PAGE, sketch_of(each), "topic", True, CorrectionScope.PAGE)
        for each in pages
    ]
    Corrections(reports, background).apply(page, model.classify(page), {})
    is_true_copy(page, sketch, sketch)
