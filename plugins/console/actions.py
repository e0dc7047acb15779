"""What all of a browser's actions share, none of it with a script.

A view does the work and says what it did. If it was done already, the view changes nothing and
says that. Here a double click counts once, and the outcome goes back to the reader's place.
static/actions.css keeps a late second click off the page that follows.
"""

import asyncio
from collections.abc import Awaitable, Callable, Hashable
from typing import Generic, NamedTuple, TypeVar
from urllib.parse import quote, unquote

from aiohttp import web

from rubricator.plugins.console.params import Params

T = TypeVar("T")

#: Seconds for which an action's outcome answers the same click on the same page.
REPEAT_SECONDS = 2
#: Characters. Browsers drop a cookie of over 4 kB.
LONGEST_NOTICE = 320

_NOTICE = "rubricator-notice"
_TONES = ("good", "warn", "bad")


class Repeats(Generic[T]):
    """A browser drops the answer to a first click when it sends the second, so both get one."""

    def __init__(self) -> None:
        self._outcomes: dict[Hashable, asyncio.Future[T]] = {}

    async def once(self, path: str, params: Params, act: Callable[[], Awaitable[T]]) -> T:
        if not params.text("page_id"):
            return await act()
        key = path, *params.fields().items()
        if key not in self._outcomes:
            outcome = self._outcomes[key] = asyncio.ensure_future(act())
            later = asyncio.get_running_loop().call_later
            outcome.add_done_callback(lambda _: later(REPEAT_SECONDS, self._outcomes.pop, key))
        return await asyncio.shield(self._outcomes[key])


class Notice(NamedTuple):
    tone: str
    text: str


def go_back(path: str, notice: Notice | None = None) -> web.Response:
    response = web.Response(status=303, headers={"Location": own_path(path)})
    if notice:
        text = notice.text[:LONGEST_NOTICE] + "…" * (len(notice.text) > LONGEST_NOTICE)
        value = f"{notice.tone}.{quote(text, safe='', errors='replace')}"
        response.set_cookie(_NOTICE, value, max_age=60, httponly=True, samesite="Strict")
    return response


def notice_in(request: web.Request) -> Notice | None:
    tone, _, text = request.cookies.get(_NOTICE, "").partition(".")
    return Notice(tone, unquote(text)) if tone in _TONES else None


def forget_notice(response: web.Response) -> None:
    response.del_cookie(_NOTICE)


def own_path(path: str) -> str:
    """Browsers read `//host` and `/\\host` as another site."""
    ours = path[:1] == "/" and path[1:2] not in ("/", "\\") and path.isprintable()
    return path if ours else "/"
