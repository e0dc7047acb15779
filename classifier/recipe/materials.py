"""All that the shipped model's rubrics are fitted from."""

import zlib
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from rubricator.classifier.arrays import Floats
from rubricator.classifier.document import Document
from rubricator.classifier.features.lexicon import Lexicon
from rubricator.classifier.model.analysis import analyse
from rubricator.classifier.model.url_classifier import UrlClassifier
from rubricator.classifier.reading.mail.message import read_mail
from rubricator.classifier.recipe.host_list import Opinions, popular_hosts, with_listed_hosts
from rubricator.classifier.recipe.linked_pages import with_links
from rubricator.classifier.recipe.made_up_urls import MADE_UP, made_up_urls
from rubricator.classifier.recipe.mail_data import LabelledMessage, labelled_mail, mail_labels
from rubricator.classifier.recipe.noise import NOISE, noisy_pages
from rubricator.classifier.recipe.page_data import LabelledPage, labelled_pages
from rubricator.classifier.recipe.sources import (
    domain_of,
    host_and_path,
    training_mail,
    training_records,
)
from rubricator.classifier.recipe.teacher import teacher_vectors
from rubricator.classifier.recipe.topic_rubric import topic_labels
from rubricator.classifier.recipe.url_data import LabelledUrl, merged_urls
from rubricator.classifier.recipe.url_model import fit_url_model
from rubricator.classifier.recipe.word_vectors import crawled_sentences, narrowed, wide_table
from rubricator.classifier.training.rubrics import Examples, Progress, RubricSettings

_FOLDS = 5


@dataclass(frozen=True, slots=True)
class Materials:
    urls: list[LabelledUrl]
    popular: dict[str, Opinions]
    pages: list[LabelledPage]
    messages: list[LabelledMessage]
    lexicon: Lexicon
    #: It has seen no training page's site, so the heads learn how far to trust it on new ones.
    held_out_urls: UrlClassifier
    #: The same with the known hosts, of which it lists a page's site only if that is popular.
    held_out_hosts: UrlClassifier
    #: For the same reason, from tables that saw no label of the document.
    page_meanings: Floats
    mail_meanings: Floats

    def page_examples(self, settings: RubricSettings) -> Examples:
        documents = (each.document for each in self.pages)
        return self._examples(documents, self.held_out_hosts, self.page_meanings, settings)

    def mail_examples(self, settings: RubricSettings) -> Examples:
        documents = (each.document for each in self.messages)
        return self._examples(documents, self.held_out_urls, self.mail_meanings, settings)

    def _examples(
        self,
        documents: Iterable[Document],
        urls: UrlClassifier,
        meanings: Floats,
        settings: RubricSettings,
    ) -> Examples:
        analysis = (analyse(each, self.lexicon, [urls]) for each in documents)
        examples = Examples.of(analysis, settings)
        examples.contexts[:, : meanings.shape[1]] = meanings
        return examples


def gather(
    data: Path, own_data: Path, cache: Path, left_out: frozenset[str], progress: Progress
) -> Materials:
    """`left_out` names sources of pages or mail not to train on."""
    progress("Reading the data")
    urls = merged_urls(training_records(data / "urls"))
    pages = list(labelled_pages(training_records(data / "pages"), own_data))
    urls += made_up_urls(urls, pages, own_data)
    mail = (
        LabelledMessage(s, label, read_mail(raw)) for s, label, raw in training_mail(data / "mail")
    )
    messages = [
        each for each in labelled_mail(mail, pages, own_data) if each.source not in left_out
    ]
    progress("Asking the teacher")
    wide = wide_table(teacher_vectors(crawled_sentences(pages), cache), pages)
    progress("Fitting a URL classifier without the pages' sites")
    sites = {domain_of(host_and_path(page.document.url)[0]) for page in pages}
    unseen = [(site := domain_of(each.host)) in sites or _is_spare(site) for each in urls]
    seen = [each for each, out in zip(urls, unseen, strict=True) if not out]
    held_out_urls, popular = fit_url_model(seen), popular_hosts(data)
    held_out_hosts = with_listed_hosts(held_out_urls, seen, popular)
    spare = [e for e in urls if _is_spare(domain_of(e.host)) and MADE_UP not in e.sources]
    pages = with_links([page for page in pages if page.source not in left_out], spare)
    pages += list(noisy_pages(pages))
    blanks = [each.document for each in messages if each.source == NOISE]
    pages += [LabelledPage(NOISE, str(blank.mail), "", (), blank) for blank in blanks]
    progress("Narrowing the word vectors")
    page_set = [page.document for page in pages], topic_labels(pages)
    mail_set = [message.document for message in messages], mail_labels(messages)
    lexicon, meanings = narrowed(wide, [page_set, mail_set], _FOLDS)
    return Materials(
        urls, popular, pages, messages, lexicon, held_out_urls, held_out_hosts, *meanings
    )


def _is_spare(domain: str) -> bool:
    return zlib.crc32(domain.encode()) % 30 == 0
