"""What every request must pass, and the headers that every response gets."""

from collections.abc import Awaitable, Callable

from aiohttp import web
from aiohttp.typedefs import Middleware

from rubricator.plugins.console.access import Access
from rubricator.plugins.console.params import Params
from rubricator.plugins.console.sessions import SESSION, Sessions

HEADERS = {
    # The console has no script at all.
    "Content-Security-Policy": (
        "default-src 'none'; style-src 'self'; img-src 'self'; "
        "form-action 'self'; frame-ancestors 'none'; base-uri 'none'"
    ),
    "X-Content-Type-Options": "nosniff",
    "X-DNS-Prefetch-Control": "off",
    "Referrer-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Server": "Rubricator",
}

#: Bytes of a form that are read, and kept through a login, for someone who is not logged in.
LARGEST_STRANGERS_FORM = 2 << 20

_OPEN = ("/healthz", "/static")
_DOORS = ("/login", "/logout")


class UnfinishedError(Exception):
    """One of our own forms came after its session ended. Nothing is done, and nothing dropped."""

    def __init__(self, params: Params) -> None:
        super().__init__()
        self.params = params


def is_api(request: web.Request) -> bool:
    return request.path.startswith("/api/") or request.path == "/metrics"


async def add_headers(request: web.Request, response: web.StreamResponse) -> None:
    response.headers.update(HEADERS)
    # Back to a form's answer that was not kept shows an error in place of what was typed.
    typed = request.method == "POST" and response.content_type == "text/html"
    response.headers["Cache-Control"] = "private, no-cache" if typed else "no-store"


def guard(access: Access, sessions: Sessions) -> Middleware:
    @web.middleware
    async def guarded(
        request: web.Request, handler: Callable[[web.Request], Awaitable[web.StreamResponse]]
    ) -> web.StreamResponse:
        request[SESSION] = ""
        if not access.knows_host(request.headers.get("Host", "")):
            raise web.HTTPForbidden(
                text="The console does not answer to this host name. If it is yours, add it "
                "to the console's `hosts` setting.\n"
            )
        resource = request.match_info.route.resource
        path = resource.canonical if resource else ""
        if path in _OPEN:
            return await handler(request)
        request[SESSION] = await sessions.find(request)
        reads = request.method in ("GET", "HEAD")
        if path in _DOORS or _has_token(access, request) or (reads and request[SESSION]):
            return await handler(request)
        if reads or is_api(request):
            raise _unauthorized()
        return await post_form(request, handler)

    async def post_form(
        request: web.Request, handler: Callable[[web.Request], Awaitable[web.StreamResponse]]
    ) -> web.StreamResponse:
        if not (cookie := request[SESSION]):
            request = request.clone(client_max_size=LARGEST_STRANGERS_FORM)
        try:
            params = await Params.read(request)
        except web.HTTPRequestEntityTooLarge:
            if cookie:
                raise
            raise _unauthorized() from None
        if cookie and access.is_form_key(cookie, params.text("form_key")):
            return await handler(request)
        require_own_form(request)
        if not access.is_token(params.text("token")):
            raise UnfinishedError(params)
        sessions.renew(request)
        response = await handler(request)
        sessions.hand_over(request, response)
        return response

    return guarded


def require_own_form(request: web.Request) -> None:
    """Another site's form is never offered for sending again. Every browser sends one of these."""
    site, origin = request.headers.get("Sec-Fetch-Site"), request.headers.get("Origin")
    same_host = origin is None or origin.partition("://")[2] == request.host
    if not (site == "same-origin" if site else same_host):
        raise web.HTTPForbidden(text="This form did not come from the console.")


def _has_token(access: Access, request: web.Request) -> bool:
    scheme, _, token = request.headers.get("Authorization", "").partition(" ")
    return scheme.lower() == "bearer" and access.is_token(token)


def _unauthorized() -> web.HTTPUnauthorized:
    return web.HTTPUnauthorized(
        text="Send the console's token as `Authorization: Bearer TOKEN`.",
        headers={"WWW-Authenticate": "Bearer"},
    )
