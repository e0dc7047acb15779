"""What a document's links say about it, as inputs of the heads.

There are two views. All links together mostly describe the page's own site. One link for each
other host shows where it sends its readers, and many links to one casino count as one. Each view
gives every topic's mean probability and its share of links above the cut.
"""

import math

import numpy as np

from rubricator.classifier.arrays import Floats
from rubricator.classifier.compiled import compiled
from rubricator.classifier.document import Document
from rubricator.classifier.features.keys import Ints
from rubricator.classifier.reading.urls import host_in

#: Each has a column for every topic of the URL classifier.
LINK_BLOCKS = 4
#: Means are taken as if there were this many more links about nothing, so one link says little.
_BLANK_LINKS = 3.0
_LEAST_LOGIT = -4.0


def link_inputs(document: Document, logits: Floats, cuts: Floats) -> Floats:
    """`logits` has a row for each link."""
    if not document.links:
        return np.zeros(LINK_BLOCKS * len(cuts), np.float32)
    own = host_in(document.url) if document.url else ""
    inside = f"https://{own}/", f"http://{own}/"
    outside = {
        host_in(link): row for row, link in enumerate(document.links) if not link.startswith(inside)
    }
    outside.pop(own, None)
    return _means(logits, cuts, np.fromiter(outside.values(), np.int32, len(outside)))


@compiled
def _means(logits: Floats, cuts: Floats, outside: Ints) -> Floats:
    links, topics = logits.shape
    means, of_outside = np.zeros(LINK_BLOCKS * topics, np.float32), np.zeros(links, np.float32)
    for link in outside:
        of_outside[link] = 1 / (len(outside) + _BLANK_LINKS)
    of_all = 1 / (links + _BLANK_LINKS)
    for link in range(links):
        for topic in range(topics):
            logit = logits[link, topic]
            if logit > _LEAST_LOGIT:
                probability, above = 1 / (1 + math.exp(-logit)), logit > cuts[topic]
                means[topic] += of_all * probability
                means[topics + topic] += of_all * above
                means[2 * topics + topic] += of_outside[link] * probability
                means[3 * topics + topic] += of_outside[link] * above
    return means
