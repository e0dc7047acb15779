"""The web application: requests become calls of views, and answers become pages or JSON."""

import asyncio
import logging
import secrets
from collections.abc import Awaitable, Callable
from concurrent.futures import Executor
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

from aiohttp import web
from prometheus_client import CONTENT_TYPE_LATEST

from rubricator.classifier.errors import RubricatorError
from rubricator.plugins.console import guards, metrics
from rubricator.plugins.console.access import Access
from rubricator.plugins.console.actions import (
    Notice,
    Repeats,
    forget_notice,
    go_back,
    notice_in,
    own_path,
)
from rubricator.plugins.console.console import Answer, Console, RefusedError
from rubricator.plugins.console.health import health
from rubricator.plugins.console.pages import Pages
from rubricator.plugins.console.params import Params
from rubricator.plugins.console.routes import ROUTES, Route
from rubricator.plugins.console.sessions import SESSION, Sessions
from rubricator.plugins.mail.quarantine.release import NotDeliveredError
from rubricator.plugins.settings.mail import MAX_MESSAGE_MEGABYTES
from rubricator.plugins.store.errors import (
    ConflictError,
    NotFoundError,
    StoreError,
    UnavailableError,
)

log = logging.getLogger(__name__)

T = TypeVar("T")

#: Room to try the largest message that the filter takes.
LARGEST_REQUEST = (MAX_MESSAGE_MEGABYTES + 1) << 20
#: Anyone may post to the login form.
LARGEST_LOGIN = 4096
#: Pages that are read in search of a list's last.
MOST_PAGES = 100

STATUSES = {NotFoundError: 404, ConflictError: 409, NotDeliveredError: 502, UnavailableError: 503}

_WRONG_TOKEN = "That is not the console's token."


def make_app(console: Console, access: Access, threads: Executor) -> web.Application:
    sessions = Sessions(access, console.store, threads)
    site = _Site(console, access, sessions, threads)
    # Errors are explained inside the guard too, so that a login made there outlasts them.
    app = web.Application(
        middlewares=[site.explain_errors, guards.guard(access, sessions), site.explain_errors],
        client_max_size=LARGEST_REQUEST,
    )
    app.on_response_prepare.append(guards.add_headers)
    for route in ROUTES:
        for prefix in "", "/api":
            app.router.add_route(route.method, prefix + route.path, partial(site.answer, route))
    app.router.add_get("/", partial(site.answer, ROUTES[0]))
    app.router.add_get("/login", site.log_in)
    app.router.add_post("/login", site.log_in)
    app.router.add_post("/logout", site.log_out)
    app.router.add_get("/healthz", site.health)
    app.router.add_get("/metrics", site.metrics)
    app.router.add_static("/static", Path(__file__).with_name("static"))
    return app


class _Site:
    def __init__(
        self, console: Console, access: Access, sessions: Sessions, threads: Executor
    ) -> None:
        self._console = console
        self._access = access
        self._sessions = sessions
        self._threads = threads
        self._repeats = Repeats[tuple[int, Answer | bytes]]()
        self._pages = Pages(console)
        threads.submit(self._pages.compile)

    async def answer(self, route: Route, request: web.Request) -> web.Response:
        params = await Params.read(request)
        act = partial(self._in_thread, partial(self._call, route, request, params))
        try:
            status, answer = await self._repeats.once(request.path, params, act)
        except RubricatorError as error:
            if guards.is_api(request) or route.template or not params.text("back"):
                raise
            tone = "warn" if isinstance(error, ConflictError | NotFoundError) else "bad"
            return go_back(params.text("back"), Notice(tone, str(error)))
        return await self._in_thread(partial(self._respond, route, request, params, status, answer))

    async def log_in(self, request: web.Request) -> web.Response:
        params = await Params.read(request.clone(client_max_size=LARGEST_LOGIN))
        token, back = params.text("token"), own_path(params.text("back"))
        if not self._access.is_token(token):
            return self._login_page(back, _WRONG_TOKEN if token else "")
        response = go_back(back)
        self._sessions.renew(request)
        self._sessions.hand_over(request, response)
        return response

    async def log_out(self, request: web.Request) -> web.Response:
        guards.require_own_form(request)
        response = go_back("/login")
        try:
            if request[SESSION]:
                await self._in_thread(partial(self._sessions.end, request[SESSION]))
        except StoreError:
            response = self._login_page(
                "/", "You are logged out here. The database is down, so no other node was told."
            )
        response.del_cookie(self._access.cookie)
        response.headers["Clear-Site-Data"] = '"cache"'
        return response

    async def health(self, _: web.Request) -> web.Response:
        """Always 200 while the worker runs: it filters without its database too."""
        return web.json_response(await asyncio.to_thread(health, self._console))

    async def metrics(self, _: web.Request) -> web.Response:
        body = await self._in_thread(partial(metrics.exposition, self._console))
        return web.Response(body=body, headers={"Content-Type": CONTENT_TYPE_LATEST})

    @web.middleware
    async def explain_errors(
        self, request: web.Request, handler: Callable[[web.Request], Awaitable[web.StreamResponse]]
    ) -> web.StreamResponse:
        headers: dict[str, str] = {}
        try:
            return await handler(request)
        except guards.UnfinishedError as unfinished:
            return self._unfinished_page(request, unfinished.params)
        except RubricatorError as error:
            status, problem = _status(error), str(error)
        except web.HTTPError as error:
            status, problem = error.status, error.text or error.reason
            headers = {k: v for k, v in error.headers.items() if k in ("WWW-Authenticate", "Allow")}
        if guards.is_api(request):
            return web.json_response({"error": problem}, status=status, headers=headers)
        if status == web.HTTPUnauthorized.status_code:
            return self._login_page(request.path_qs if request.method == "GET" else "/", "")
        if not request[SESSION]:
            return web.Response(text=problem, status=status, headers=headers)
        lists = (r.path for r in ROUTES if request.path.startswith(f"{r.path}/") and r.template)
        back = own_path(request.query.get("back") or next(lists, "/"))
        answer = {"error": problem, "back": back}
        page = partial(self._page, request, "problem", answer, Params({}), status)
        return await self._in_thread(page)

    def _call(
        self, route: Route, request: web.Request, params: Params
    ) -> tuple[int, Answer | bytes]:
        try:
            answer = route.view(self._console, params)
        except RefusedError as refusal:
            return _status(refusal.__cause__), refusal.answer | {"error": str(refusal)}
        if isinstance(answer, dict) and "done" in answer:
            log.info("console: %r, asked by %s", answer["done"], request.remote)
        return 200, answer

    def _respond(
        self,
        route: Route,
        request: web.Request,
        params: Params,
        status: int,
        answer: Answer | bytes,
    ) -> web.Response:
        if isinstance(answer, bytes):
            disposition = {"Content-Disposition": 'attachment; filename="message.eml"'}
            return web.Response(body=answer, headers=disposition)
        if guards.is_api(request):
            return web.json_response(answer, status=status)
        if "done" in answer:
            tone = "good" if answer.get("changed", True) else "warn"
            return go_back(params.text("back"), Notice(tone, answer["done"]))
        url = request.rel_url
        if route.rows and params.text("before") and not answer[route.rows]:
            last = self._last_page(route, params)
            url = url.update_query(before=last) if last else url.without_query_params("before")
        if route.pinned and _is_opened_afresh(request, route.pinned):
            url = url.update_query({route.pinned: answer[route.pinned]})
        if url != request.rel_url:
            return go_back(str(url))
        return self._page(request, route.template, answer, params, status)

    def _last_page(self, route: Route, params: Params) -> str:
        """The `before` that opens the list's last page. Empty if that is also its first."""
        before = ""
        for _ in range(MOST_PAGES):
            answer = route.view(self._console, params.but(before=before))
            if isinstance(answer, bytes) or not answer["next"]:
                break
            before = str(answer["next"])
        return before

    def _page(
        self, request: web.Request, template: str, answer: Answer, params: Params, status: int
    ) -> web.Response:
        notice = notice_in(request)
        around = {
            "url": request.rel_url,
            "params": params,
            "form_key": self._access.form_key(request[SESSION]),
            "page_id": secrets.token_hex(8),
            "notice": notice,
            "settling": request.method == "POST" or bool(notice),
        }
        response = _html(self._pages.framed(template, answer, around), status)
        if notice:
            forget_notice(response)
        return response

    def _login_page(self, back: str, error: str) -> web.Response:
        form = {"action": "/login", "fields": {"back": back}, "verb": "", "back": back}
        return self._form_page(form, error, asks_token=True)

    def _unfinished_page(self, request: web.Request, params: Params) -> web.Response:
        fields, cookie = params.fields(), request[SESSION]
        error = "You have logged in again since that page was opened."
        if not cookie:
            error = _WRONG_TOKEN if fields.get("token") else "Your login has ended."
        fields.pop("token", None)
        fields["form_key"] = cookie and self._access.form_key(cookie)
        resource = request.match_info.route.resource
        verbs = (r.verb for r in ROUTES if resource and r.path == resource.canonical and r.verb)
        form = {
            "action": own_path(request.rel_url.raw_path),
            "fields": fields,
            "verb": next(verbs, "Send the form"),
            "back": own_path(params.text("back")),
        }
        return self._form_page(form, error, asks_token=not cookie)

    def _form_page(self, form: Answer, error: str, *, asks_token: bool) -> web.Response:
        page = self._pages.bare("login", **form, error=error, asks_token=asks_token)
        response = _html(page, 401 if asks_token else 403)
        if asks_token:
            response.headers["WWW-Authenticate"] = "Bearer"
        return response

    def _in_thread(self, work: Callable[[], T]) -> Awaitable[T]:
        """The same event loop carries live traffic."""
        return asyncio.get_running_loop().run_in_executor(self._threads, work)


def _status(error: Any) -> int:
    return STATUSES.get(type(error), 400)


def _is_opened_afresh(request: web.Request, pinned: str) -> bool:
    """By a browser, from a link or by Reload, rather than by Back."""
    reloads = request.headers.get("Cache-Control") in ("max-age=0", "no-cache")
    is_browser = "text/html" in request.headers.get("Accept", "")
    return is_browser and (reloads or pinned not in request.query)


def _html(text: str, status: int) -> web.Response:
    body = text.encode(errors="replace")
    return web.Response(body=body, status=status, content_type="text/html", charset="utf-8")
