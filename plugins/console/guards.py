"""What every request must pass, and the headers that every response gets."""

from collections.abc import Awaitable, Callable

from aiohttp import web
from aiohttp.typedefs import Middleware

from rubricator.plugins.console.access import Access
from rubricator.plugins.console.params import Params

HEADERS = {
    # The console has no script at all.
    "Content-Security-Policy": (
        "default-src 'none'; style-src 'self'; img-src 'self'; "
        "form-action 'self'; frame-ancestors 'none'; base-uri 'none'"
    ),
    "X-Content-Type-Options": "nosniff",
    "X-DNS-Prefetch-Control": "off",
    "Referrer-Policy": "no-referrer",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Cache-Control": "no-store",
    "Server": "Rubricator",
}

_OPEN = ("/healthz", "/login", "/static")


def is_api(request: web.Request) -> bool:
    return request.path.startswith("/api/") or request.path == "/metrics"


async def add_headers(_: web.Request, response: web.StreamResponse) -> None:
    response.headers.update(HEADERS)


def guard(access: Access) -> Middleware:
    @web.middleware
    async def guarded(
        request: web.Request, handler: Callable[[web.Request], Awaitable[web.StreamResponse]]
    ) -> web.StreamResponse:
        if not access.knows_host(request.headers.get("Host", "")):
            raise web.HTTPForbidden(
                text="The console does not answer to this host name. If it is yours, add it "
                "to the console's `hosts` setting.\n"
            )
        resource = request.match_info.route.resource
        if not (resource and resource.canonical in _OPEN) and not _has_token(access, request):
            await _require_session(access, request)
        return await handler(request)

    return guarded


def _has_token(access: Access, request: web.Request) -> bool:
    scheme, _, token = request.headers.get("Authorization", "").partition(" ")
    return scheme.lower() == "bearer" and access.is_token(token)


async def _require_session(access: Access, request: web.Request) -> None:
    cookie = request.cookies.get(access.cookie, "")
    reads = request.method in ("GET", "HEAD")
    if not access.is_session(cookie) or (is_api(request) and not reads):
        raise web.HTTPUnauthorized(
            text="Send the console's token as `Authorization: Bearer TOKEN`.",
            headers={"WWW-Authenticate": "Bearer"},
        )
    if not reads and not access.is_form_key(cookie, (await Params.read(request)).text("form_key")):
        raise web.HTTPForbidden(
            text="This form did not come from the console, or is from an earlier login. "
            "Open the page again."
        )
