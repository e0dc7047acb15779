"""Review requests, posted from block pages.

The reference is the form's token: it is random, another site cannot read it from a block page,
and it counts only if the log shows that this very client and user were blocked under it. So any
worker or node can take the form, with no secret to share.
"""

import asyncio
import logging
import time
from collections import Counter
from http import HTTPStatus
from urllib.parse import parse_qs

from rubricator.classifier.reading.urls import parse_url
from rubricator.plugins.store import Store
from rubricator.plugins.store.errors import NotFoundError, StoreError
from rubricator.plugins.store.rows import Entry, Review
from rubricator.plugins.web.headers import Headers
from rubricator.plugins.web.pages import REVIEW_PATH, OwnPage, notice
from rubricator.policies.context import Context
from rubricator.policies.verdict import Action

log = logging.getLogger(__name__)

#: For each client and user, in each worker.
MAX_REQUESTS = 10
PERIOD_SECONDS = 600
#: Room for the longest note in any script, percent-encoded.
MAX_FORM_BYTES = 16 << 10

#: Another worker may not have written its last batch of the log yet.
_LOOK_UP_AFTER = (0.0, 0.5, 2.0)

_NOT_SENT = "Your request was not sent"
_SENT = notice(
    HTTPStatus.OK,
    "Your request has been sent",
    "Your administrator will look at the page. If it is allowed, it will simply open next time.",
)
_NOT_POSTED = notice(
    HTTPStatus.METHOD_NOT_ALLOWED, _NOT_SENT, "Use the form on a block page.", (b"Allow", b"POST")
)
_FOREIGN = notice(
    HTTPStatus.FORBIDDEN, _NOT_SENT, "Open the blocked page again, and use the form there."
)
_TOO_MANY = notice(
    HTTPStatus.TOO_MANY_REQUESTS,
    _NOT_SENT,
    "You have sent many requests. Try again in ten minutes.",
    (b"Retry-After", b"%d" % PERIOD_SECONDS),
)
_UNAVAILABLE = notice(
    HTTPStatus.SERVICE_UNAVAILABLE, _NOT_SENT, "It could not be stored. Try again later."
)


def is_review(url: str) -> bool:
    return REVIEW_PATH in url and parse_url(url).path == REVIEW_PATH


class ReviewDesk:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._period = 0.0
        self._counts: Counter[tuple[str, str]] = Counter()

    async def answer(self, method: str, headers: Headers, form: bytes, context: Context) -> OwnPage:
        if method != "POST":
            return _NOT_POSTED
        # This comes before the count, so that another site cannot use up a client's requests.
        if _is_cross_site(headers, context.url):
            return _FOREIGN
        if not self._admits(context):
            return _TOO_MANY
        fields = parse_qs(form[:MAX_FORM_BYTES].decode(errors="replace").replace("%00", ""))
        reference, note = (fields.get(name, [""])[0] for name in ("reference", "note"))
        try:
            entry = await self._entry(reference) if reference.isalnum() else None
            if not (entry and _was_shown(entry, context)):
                return _FOREIGN
            review = Review(
                reference=entry.reference,
                note=note.strip(),
                client=context.client,
                user=context.user,
            )
            await self._store.run(self._add, review, entry)
        except StoreError as error:
            log.warning("a review request was not stored: %s", error)
            return _UNAVAILABLE
        return _SENT

    def _add(self, review: Review, entry: Entry) -> None:
        """Back fetches the block page anew, so a form sent again can have a new reference."""
        earlier = self._store.reviews.sent_by(review.client, review.user, MAX_REQUESTS)
        saying_as_much = [each.reference for each in earlier if review.note in each.note]
        if _subject(entry) not in map(_subject, self._store.log.get_many(saying_as_much)):
            self._store.reviews.add(review)

    def _admits(self, context: Context) -> bool:
        if time.monotonic() >= self._period:
            self._period = time.monotonic() + PERIOD_SECONDS
            self._counts.clear()
        self._counts[context.client, context.user] += 1
        return self._counts[context.client, context.user] <= MAX_REQUESTS

    async def _entry(self, reference: str) -> Entry | None:
        await self._store.run(self._store.log.flush)
        for delay in _LOOK_UP_AFTER:
            await asyncio.sleep(delay)
            try:
                return await self._store.run(self._store.log.get, reference)
            except NotFoundError:
                continue
        return None


def _is_cross_site(headers: Headers, url: str) -> bool:
    """Browsers name the origin of every POST. Other programs cannot be made to send one."""
    own = parse_url(url).origin
    return (
        headers.get("origin", own).lower() != own
        or headers.get("sec-fetch-site", "same-origin") != "same-origin"
    )


def _subject(entry: Entry) -> tuple[str, ...]:
    return entry.url, entry.title, entry.rule


def _was_shown(entry: Entry, context: Context) -> bool:
    return (
        entry.action == Action.BLOCK
        and entry.client in ("", context.client)
        and entry.user in ("", context.user)
    )
