"""Each view's path. The API has the same paths under /api."""

from collections.abc import Callable
from typing import NamedTuple

from rubricator.plugins.console.console import Answer, Console
from rubricator.plugins.console.params import Params
from rubricator.plugins.console.views import (
    corrections,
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


ROUTES = [
    Route("GET", "/traffic", traffic.overview, "traffic"),
    Route("GET", "/log", log.search, "log"),
    Route("GET", "/log/{reference}", log.decision, "decision"),
    Route("POST", "/log/{reference}/correct", corrections.correct),
    Route("POST", "/log/{reference}/allow", policy.always_allow),
    Route("GET", "/corrections", corrections.listing, "corrections"),
    Route("POST", "/corrections/{id}/undo", corrections.undo),
    Route("GET", "/quarantine", quarantine.listing, "quarantine"),
    Route("GET", "/quarantine/{reference}", quarantine.message, "message"),
    Route("GET", "/quarantine/{reference}/source", quarantine.source),
    Route("POST", "/quarantine/{reference}/release", quarantine.release),
    Route("POST", "/quarantine/{reference}/delete", quarantine.delete),
    Route("GET", "/reviews", reviews.listing, "reviews"),
    Route("POST", "/reviews/{reference}/close", reviews.close),
    Route("GET", "/try", trial.form, "try"),
    Route("POST", "/try", trial.judge, "try"),
    Route("GET", "/policy", policy.current, "policy"),
    Route("POST", "/policy/check", policy.check, "policy"),
    Route("POST", "/policy", policy.save, "policy"),
]
