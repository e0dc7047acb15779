"""Users' labelled documents: folders, mailboxes, JSON Lines and CSV."""

from rubricator.classifier.datasets.example import Corpus, Example, topic_name
from rubricator.classifier.datasets.loading import load_corpus

__all__ = ["Corpus", "Example", "load_corpus", "topic_name"]
