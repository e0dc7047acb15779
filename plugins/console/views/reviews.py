"""Requests from block pages."""

from dataclasses import asdict

from rubricator.plugins.console.console import Answer, Console
from rubricator.plugins.console.params import Params
from rubricator.plugins.console.views.log import describe
from rubricator.plugins.store.errors import NotFoundError


def listing(console: Console, params: Params) -> Answer:
    params.refuse_others("before", "limit")
    limit = params.limit()
    console.catch_up()
    found = console.store.reviews.newest(limit + 1, params.number("before"))
    # What was blocked comes from our log, never from the person who asks.
    entries = console.store.log.get_many([review.reference for review in found])
    decisions = {entry.reference: describe(entry) for entry in entries}
    return {
        "reviews": [
            asdict(review) | {"decision": decisions.get(review.reference)}
            for review in found[:limit]
        ],
        "next": found[limit - 1].time if len(found) > limit else None,
    }


def close(console: Console, params: Params) -> Answer:
    reference = params.text("reference")
    logged = [entry.host for entry in console.store.log.get_many([reference])]
    site = next(iter(logged), "") or params.text("about") or reference
    try:
        console.store.reviews.close(reference)
    except NotFoundError:
        raise NotFoundError(f"No request about {site} is open: it may be closed already.") from None
    return {"done": f"The request about {site} is closed."}
