"""HTML from templates. Everything that a template prints is escaped."""

import time
from contextlib import suppress
from pathlib import Path
from typing import Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from rubricator.plugins.console.chart import chart
from rubricator.plugins.console.console import Answer, Console
from rubricator.plugins.printable import printable
from rubricator.plugins.store.errors import StoreError

OUTCOMES = {"allow": "Allowed", "tag": "Tagged", "quarantine": "Quarantined", "block": "Blocked"}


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
        self._templates.filters.update(when=_when, number="{:,}".format, plain=printable)
        self._templates.globals.update(chart=chart, OUTCOMES=OUTCOMES)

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


def _when(seconds: float, form: str = "%-d %b %H:%M:%S") -> str:
    return time.strftime(form, time.localtime(seconds))
