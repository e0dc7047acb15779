"""Each view's path. The API has the same paths under /api."""

from collections.abc import Callable
from typing import NamedTuple

from rubricator.plugins.console.console import Answer, Console
from rubricator.plugins.console.params import Params
from rubricator.plugins.console.views import (
    corrections,
    held_back,
    log,
    policy,
    quarantine,
    reviews,
    traffic,
    trial,
)


class Route(NamedTuple):
    method: str
    path: str
    view: Callable[[Console, Params], Answer | bytes]
    #: Without one, the browser goes back to the page that it came from.
    template: str = ""
    #: What a POST does, for the page that holds it while the reader logs in again.
    verb: str = ""
    #: The key of a list that actions can empty. An empty page of it leads to the last that is not.
    rows: str = ""
    #: A value that a browser keeps in the page's address. Back restores typed text but not hidden
    #: fields, so only the address can say what that text began from.
    pinned: str = ""


ROUTES = [
    Route("GET", "/traffic", traffic.overview, "traffic"),
    Route("GET", "/log", log.search, "log"),
    Route("GET", "/log/{reference}", log.decision, "decision"),
    Route("POST", "/log/{reference}/correct", corrections.correct, verb="Correct"),
    Route("POST", "/log/{reference}/allow", policy.always_allow, verb="Always allow"),
    Route("GET", "/corrections", corrections.listing, "corrections", rows="corrections"),
    Route("POST", "/corrections/{id}/undo", corrections.undo, verb="Undo the correction"),
    Route("GET", "/quarantine", quarantine.listing, "quarantine", rows="messages"),
    Route("GET", "/quarantine/{reference}", quarantine.message, "message"),
    Route("GET", "/quarantine/{reference}/source", quarantine.source),
    Route("POST", "/quarantine/{reference}/release", quarantine.release, verb="Release"),
    Route("POST", "/quarantine/{reference}/delete", quarantine.delete, verb="Delete"),
    Route("POST", "/quarantine/{reference}/correct", corrections.correct_held, verb="Correct"),
    Route("GET", "/reviews", reviews.listing, "reviews", rows="reviews"),
    Route("POST", "/reviews/{reference}/close", reviews.close, verb="Close the request"),
    Route("GET", "/held-back", held_back.listing, "held_back"),
    Route("POST", "/held-back/{key}/confirm", held_back.confirm, verb="Confirm"),
    Route("GET", "/try", trial.form, "try"),
    Route("POST", "/try", trial.judge, "try", verb="Judge"),
    Route("GET", "/policy", policy.current, "policy", pinned="version"),
    Route("POST", "/policy/check", policy.check, "policy", verb="Check the policy"),
    Route("POST", "/policy", policy.save, "policy", verb="Save the policy"),
]
