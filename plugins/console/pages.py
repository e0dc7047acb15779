"""HTML from templates. Everything that a template prints is escaped."""

import re
import time
from contextlib import suppress
from pathlib import Path
from typing import Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup

from rubricator.plugins.console.chart import chart
from rubricator.plugins.console.clock import clock_of
from rubricator.plugins.console.console import Answer, Console
from rubricator.plugins.console.readable import readable_host, readable_url
from rubricator.plugins.printable import printable
from rubricator.plugins.store.errors import StoreError
from rubricator.plugins.store.query import HELD_FIELDS, LOG_FIELDS
from rubricator.policies.normalise import host_of

OUTCOMES = {"allow": "Allowed", "tag": "Tagged", "quarantine": "Quarantined", "block": "Blocked"}

_BETWEEN_PARTS = re.compile("([/.@?&=#:])")


class Pages:
    def __init__(self, console: Console) -> None:
        self._console = console
        self._templates = Environment(
            loader=FileSystemLoader(Path(__file__).with_name("templates")),
            autoescape=True,
            undefined=StrictUndefined,
            auto_reload=False,
            trim_blocks=True,
            lstrip_blocks=True,
        )
        self._templates.filters.update(
            when=self._when,
            iso=lambda seconds: clock_of(console).written(seconds),
            number="{:,}".format,
            brief=_brief,
            plain=printable,
            isolated=_isolated,
            readable_host=readable_host,
            host_of=host_of,
            address=_address,
        )
        self._templates.globals.update(
            chart=chart, OUTCOMES=OUTCOMES, LOG_FIELDS=LOG_FIELDS, HELD_FIELDS=HELD_FIELDS
        )

    def compile(self) -> None:
        """Spare each page's first visitor the wait."""
        for name in self._templates.list_templates():
            self._templates.get_template(name)

    def bare(self, template: str, **variables: Any) -> str:
        return self._templates.get_template(f"{template}.html").render(variables)

    def framed(self, template: str, answer: Answer, around: dict[str, Any]) -> str:
        """Give a page with the menu, and with any trouble that the administrator should know of."""
        judge, store = self._console.judge, self._console.store
        frame = {
            "error": "",
            "known_topics": sorted(judge.model.topics),
            "reload_problem": judge.problem,
            "held_back": store.held_back.waiting(),
            "node": store.options.node_name,
            **self._counts(),
            "store_trouble": store.trouble,
        }
        return self.bare(template, **frame | around | answer)

    def _counts(self) -> dict[str, Any]:
        store = self._console.store
        if not store.database.trouble:
            with suppress(StoreError):
                return {
                    "held": store.quarantine.count(),
                    "asked": store.reviews.count(),
                    "node_names": [node.name for node in store.traffic.nodes()],
                }
        return {"held": 0, "asked": 0, "node_names": []}

    def _when(self, seconds: float | None, form: str = "%-d %b %H:%M:%S") -> str:
        moment = clock_of(self._console).local(time.time() if seconds is None else seconds)
        return moment.strftime(form)


def _brief(count: int) -> str:
    """A round number that fits beside the chart."""
    for size, letter in (10**6, "M"), (10**3, "k"):
        if count >= size:
            return f"{count / size:g}{letter}"
    return str(count)


def _isolated(text: str) -> Markup:
    """Other people's text runs in its own direction, and reorders nothing around it."""
    return Markup("<bdi>{}</bdi>").format(printable(text))


def _address(url: str) -> Markup:
    """A URL, host or mail address. Its parts stay in order, whichever way their letters run."""
    text = printable(readable_url(url) if "/" in url or "@" not in url else _readable_mailbox(url))
    parts = [text] if text.isascii() else map(_isolated_part, _BETWEEN_PARTS.split(text))
    return Markup('<bdi dir="ltr">{}</bdi>').format(Markup().join(parts))


def _isolated_part(part: str) -> str:
    # Isolates with only punctuation between them still follow the line's direction.
    return part if part.isascii() else _isolated(part)


def _readable_mailbox(address: str) -> str:
    local, at, domain = address.rpartition("@")
    return local + at + readable_host(domain)
