"""The web application: requests become calls of views, and answers become pages or JSON."""

import asyncio
import logging
from collections.abc import Awaitable, Callable
from concurrent.futures import Executor
from functools import partial
from pathlib import Path
from typing import Any, TypeVar
from urllib.parse import quote, unquote

from aiohttp import web
from prometheus_client import CONTENT_TYPE_LATEST

from rubricator.classifier.errors import RubricatorError
from rubricator.plugins.console import guards, metrics
from rubricator.plugins.console.access import SESSION_SECONDS, Access
from rubricator.plugins.console.console import Answer, Console, RefusedError
from rubricator.plugins.console.pages import Pages
from rubricator.plugins.console.params import Params
from rubricator.plugins.console.routes import ROUTES, Route
from rubricator.plugins.mail.quarantine.release import NotDeliveredError
from rubricator.plugins.settings.mail import MAX_MESSAGE_MEGABYTES
from rubricator.plugins.store.errors import ConflictError, NotFoundError, UnavailableError

log = logging.getLogger(__name__)

T = TypeVar("T")

#: Room to try the largest message that the filter takes.
LARGEST_REQUEST = (MAX_MESSAGE_MEGABYTES + 1) << 20
#: Anyone may post to the login form.
LARGEST_LOGIN = 4096
#: Characters. Browsers drop a cookie of over 4 kB.
LONGEST_NOTICE = 300

STATUSES = {NotFoundError: 404, ConflictError: 409, NotDeliveredError: 502, UnavailableError: 503}

_NOTICE = "rubricator-notice"
_BACK = web.RequestKey("back", str)


def make_app(console: Console, access: Access, threads: Executor) -> web.Application:
    site = _Site(console, access, threads)
    app = web.Application(
        middlewares=[site.explain_errors, guards.guard(access)], client_max_size=LARGEST_REQUEST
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
    def __init__(self, console: Console, access: Access, threads: Executor) -> None:
        self._console = console
        self._access = access
        self._threads = threads
        self._pages = Pages(console)
        threads.submit(self._pages.compile)

    async def answer(self, route: Route, request: web.Request) -> web.Response:
        params = await Params.read(request)
        request[_BACK] = _own_path(params.text("back"))
        return await self._in_thread(partial(self._respond, route, request, params))

    async def log_in(self, request: web.Request) -> web.Response:
        params = await Params.read(request.clone(client_max_size=LARGEST_LOGIN))
        token, back = params.text("token"), _own_path(params.text("back"))
        if not self._access.is_token(token):
            return self._login_page(back, "That is not the console's token." if token else "")
        response = _redirect(back)
        response.set_cookie(
            self._access.cookie,
            self._access.new_session(),
            max_age=SESSION_SECONDS,
            httponly=True,
            samesite="Lax",
            secure=request.secure or request.headers.get("X-Forwarded-Proto") == "https",
        )
        return response

    async def log_out(self, _: web.Request) -> web.Response:
        response = _redirect("/login")
        response.del_cookie(self._access.cookie)
        return response

    async def health(self, _: web.Request) -> web.Response:
        """Always 200 while the worker runs: it filters without its database too."""
        parts = {"database": self._console.store.trouble, "reload": self._console.judge.problem}
        states = {part: "failing" if problem else "ok" for part, problem in parts.items()}
        return web.json_response({"status": "degraded" if any(parts.values()) else "ok", **states})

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
        except RubricatorError as error:
            status, problem = _status(error), str(error)
        except web.HTTPError as error:
            status, problem = error.status, error.text or error.reason
            headers = {k: v for k, v in error.headers.items() if k in ("WWW-Authenticate", "Allow")}
        if guards.is_api(request):
            return web.json_response({"error": problem}, status=status, headers=headers)
        if status == web.HTTPUnauthorized.status_code:
            return self._login_page(request.path_qs if request.method == "GET" else "/", "")
        if not self._access.is_session(request.cookies.get(self._access.cookie, "")):
            return web.Response(text=problem, status=status, headers=headers)
        answer = {"error": problem, "back": request.get(_BACK, "/")}
        page = partial(self._page, request, "problem", answer, Params({}), status)
        return await self._in_thread(page)

    def _respond(self, route: Route, request: web.Request, params: Params) -> web.Response:
        status = 200
        try:
            answer = route.view(self._console, params)
        except RefusedError as refusal:
            status, answer = _status(refusal.__cause__), refusal.answer | {"error": str(refusal)}
        if isinstance(answer, bytes):
            disposition = {"Content-Disposition": 'attachment; filename="message.eml"'}
            return web.Response(body=answer, headers=disposition)
        if "done" in answer:
            log.info("console: %r, asked by %s", answer["done"], request.remote)
        if guards.is_api(request):
            return web.json_response(answer, status=status)
        if "done" not in answer:
            return self._page(request, route.template, answer, params, status)
        response = _redirect(request[_BACK])
        notice = quote(answer["done"][:LONGEST_NOTICE], safe="", errors="replace")
        response.set_cookie(_NOTICE, notice, max_age=60, httponly=True, samesite="Strict")
        return response

    def _page(
        self, request: web.Request, template: str, answer: Answer, params: Params, status: int
    ) -> web.Response:
        notice = unquote(request.cookies.get(_NOTICE, ""))
        form_key = self._access.form_key(request.cookies.get(self._access.cookie, ""))
        around = {"url": request.rel_url, "params": params, "form_key": form_key, "notice": notice}
        response = _html(self._pages.framed(template, answer, around), status)
        if notice:
            response.del_cookie(_NOTICE)
        return response

    def _login_page(self, back: str, error: str) -> web.Response:
        response = _html(self._pages.bare("login", back=back, error=error), 401)
        response.headers["WWW-Authenticate"] = "Bearer"
        return response

    def _in_thread(self, work: Callable[[], T]) -> Awaitable[T]:
        """The same event loop carries live traffic."""
        return asyncio.get_running_loop().run_in_executor(self._threads, work)


def _status(error: Any) -> int:
    return STATUSES.get(type(error), 400)


def _own_path(path: str) -> str:
    """Browsers read `//host` and `/\\host` as another site."""
    ours = path[:1] == "/" and path[1:2] not in ("/", "\\") and path.isprintable()
    return path if ours else "/"


def _redirect(path: str) -> web.Response:
    return web.Response(status=303, headers={"Location": path})


def _html(text: str, status: int) -> web.Response:
    body = text.encode(errors="replace")
    return web.Response(body=body, status=status, content_type="text/html", charset="utf-8")
