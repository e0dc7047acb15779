"""The pages that we answer with ourselves. They load nothing and run no script."""

from dataclasses import dataclass
from http import HTTPStatus

from jinja2 import Environment, PackageLoader

from rubricator.plugins.web.headers import Field, verdict_fields
from rubricator.policies.context import Context
from rubricator.policies.verdict import Verdict

#: Reserved on every host: the form posts to the blocked site's own name, which needs no DNS
#: entry or certificate of ours, and the request never leaves the filter.
REVIEW_PATH = "/.well-known/rubricator/review"

_TEMPLATE = Environment(
    loader=PackageLoader("rubricator.plugins.web"), autoescape=True, trim_blocks=True
).get_template("page.html")

_FIELDS: tuple[Field, ...] = (
    (b"Content-Type", b"text/html; charset=utf-8"),
    (b"Cache-Control", b"no-store"),
    (
        b"Content-Security-Policy",
        b"default-src 'none'; style-src 'unsafe-inline'; img-src data:; form-action 'self'; "
        b"base-uri 'none'",
    ),
    # With "no-referrer", browsers would not tell us the form's origin either.
    (b"Referrer-Policy", b"same-origin"),
    (b"X-Content-Type-Options", b"nosniff"),
)


@dataclass(frozen=True, slots=True)
class OwnPage:
    status: HTTPStatus
    fields: tuple[Field, ...]
    body: bytes


def block_page(verdict: Verdict, context: Context, contact: str) -> OwnPage:
    html = _TEMPLATE.render(
        title="This page is blocked",
        text=verdict.reason,
        verdict=verdict,
        address=context.url.partition("?")[0] or context.host,
        contact=contact,
        review_path=REVIEW_PATH,
    )
    return _page(HTTPStatus.FORBIDDEN, html, verdict_fields(verdict))


def notice(status: HTTPStatus, title: str, text: str, *fields: Field) -> OwnPage:
    html = _TEMPLATE.render(title=title, text=text, good=status is HTTPStatus.OK)
    return _page(status, html, fields)


def _page(status: HTTPStatus, html: str, fields: tuple[Field, ...]) -> OwnPage:
    body = html.encode(errors="replace")
    return OwnPage(status, (*_FIELDS, (b"Content-Length", b"%d" % len(body)), *fields), body)
