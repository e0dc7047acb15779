"""Requests from block pages."""

from dataclasses import asdict

from rubricator.plugins.console.console import Answer, Console
from rubricator.plugins.console.params import Params
from rubricator.plugins.console.views.log import describe


def listing(console: Console, params: Params) -> Answer:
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
    console.store.reviews.close(params.text("reference"))
    return {"done": "The request is closed."}
