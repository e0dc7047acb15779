"""Whether a correction reaches a document that resembles it or comes from its sender.

A clearing stays with its origin. A report also crosses to true copies from elsewhere.
"""

from functools import cached_property

from rubricator.classifier.corrections.copies import is_true_copy
from rubricator.classifier.corrections.correction import Arrival, CorrectedTopic, CorrectionScope
from rubricator.classifier.corrections.origins import host_name, origin_of
from rubricator.classifier.corrections.sketch import DOMAIN, LEAD_BYTES, LEADS, TRACE, name_hash
from rubricator.classifier.document import Document, Kind
from rubricator.classifier.features.signs import FREE_MAIL
from rubricator.classifier.reading.urls import host_in
from rubricator.classifier.result import Sketch

_FREE_MAIL = frozenset(map(name_hash, FREE_MAIL))
_NOWHERE = name_hash("")


def voice_of(item: CorrectedTopic) -> object:
    """Equal for corrections that count as one origin where many are needed."""
    domain = item.sketch.fingerprint[DOMAIN]
    if domain == _NOWHERE:
        return item.sketch
    return item.origin if domain in _FREE_MAIL else domain


class Candidate:
    """A document that is being judged. What is costly to know of it is found out only once."""

    def __init__(self, document: Document, sketch: Sketch, arrival: Arrival) -> None:
        self._document, self._sketch, self._arrival = document, sketch, arrival

    @cached_property
    def origin(self) -> str:
        return origin_of(self._document)

    def is_reached_by(self, item: CorrectedTopic) -> bool:
        if item.present:
            return self._is_reported_by(item)
        if self._document.kind is Kind.MAIL:
            return self._shares_origin(item) and not self._may_be_forgery_of(item)
        if item.sketch.fingerprint[DOMAIN] == _NOWHERE:
            # A saved page names no site. The same words elsewhere are what phishing looks like.
            return self._repeats(item) or (item.topic != "phishing" and self._is_copy_of(item))
        return self._shares_origin(item)

    def _is_reported_by(self, item: CorrectedTopic) -> bool:
        if item.scope is CorrectionScope.SENDER and self._shares_origin(item):
            return True
        if self._document.mail and _leads(self._sketch) < _leads(item.sketch):
            # What was reported is this message with a lure added.
            return False
        return self._shares_origin(item) or self._is_copy_of(item)

    def _shares_origin(self, item: CorrectedTopic) -> bool:
        if "/*" in item.origin:
            # The log has withheld the tenant's name, as it looked like a secret.
            return self._repeats(item)
        if item.origin:
            return item.origin == self.origin
        domain = item.sketch.fingerprint[DOMAIN]
        if domain == _NOWHERE or domain in _FREE_MAIL:
            return self._repeats(item)
        return domain in self._domains

    @cached_property
    def _domains(self) -> set[bytes]:
        """Database 1 hashed a domain as it was written: in Unicode or in punycode."""
        url = f"http://{self.origin.rpartition('@')[2]}" if self._document.mail else ""
        host = host_in(url or self._document.url)
        spellings = host.removeprefix("www.").rstrip("."), host_name(host)
        return {self._sketch.fingerprint[DOMAIN], *map(name_hash, spellings)}

    def _may_be_forgery_of(self, item: CorrectedTopic) -> bool:
        if self._arrival.genuine or self._repeats(item):
            return False
        return self._arrival.genuine is False or not _leads(self._sketch) <= _leads(item.sketch)

    def _repeats(self, item: CorrectedTopic) -> bool:
        """The same words from the same domain, with the same leads if the sketch has those."""
        ours, theirs = self._sketch, item.sketch
        if theirs.fingerprint[TRACE]:
            return ours == theirs
        return ours.vector == theirs.vector and ours.fingerprint.startswith(theirs.fingerprint)

    def _is_copy_of(self, item: CorrectedTopic) -> bool:
        return is_true_copy(self._document, self._sketch, item.sketch)


def _leads(sketch: Sketch) -> set[bytes]:
    packed = sketch.fingerprint[LEADS]
    return {packed[start : start + LEAD_BYTES] for start in range(0, len(packed), LEAD_BYTES)}
