"""HTML from templates. Everything that a template prints is escaped."""

import time
from contextlib import suppress
from pathlib import Path
from typing import Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from rubricator.plugins.console.chart import OUTCOMES, chart, summary
from rubricator.plugins.console.clock import clock_of
from rubricator.plugins.console.console import Answer, Console
from rubricator.plugins.console.filters import address, isolated
from rubricator.plugins.console.readable import readable_host
from rubricator.plugins.printable import printable
from rubricator.plugins.store.errors import StoreError
from rubricator.plugins.store.query import HELD_FIELDS, LOG_FIELDS
from rubricator.policies.normalise import host_of


class _Templates(Environment):
    def getattr(self, obj: Any, attribute: str) -> Any:
        # Jinja reaches a dict's keys only by way of an exception, thousands of times a page.
        if type(obj) is dict and attribute in obj:
            return obj[attribute]
        return super().getattr(obj, attribute)


class Pages:
    def __init__(self, console: Console) -> None:
        self._console = console
        self._templates = _Templates(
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
            plain=printable,
            isolated=isolated,
            readable_host=readable_host,
            host_of=host_of,
            address=address,
        )
        self._templates.globals.update(
            chart=chart,
            summary=summary,
            OUTCOMES=OUTCOMES,
            LOG_FIELDS=LOG_FIELDS,
            HELD_FIELDS=HELD_FIELDS,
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
