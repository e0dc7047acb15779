"""A request names its site more than once: in its URL, its Host header and its TLS handshake.

A server may go by any of these names, so any may be a decoy. The strictest verdict holds.
"""

from collections.abc import Iterable
from dataclasses import replace

from rubricator.classifier.reading.urls import as_written
from rubricator.plugins.judge.judge import Judge
from rubricator.policies.context import Context
from rubricator.policies.normalise import host_of
from rubricator.policies.verdict import Verdict


def judge_url(
    judge: Judge, context: Context, names: Iterable[str], *, log_allowed: bool = True
) -> tuple[Context, Verdict | None]:
    """Blocked if it is under any name, allowed if under all; otherwise the response must decide.

    `names` are hosts, with or without a port. The context to go on with comes with the verdict.
    """
    others = _other_urls(context.url, names)
    allowed, undecided = None, None
    for each in (context, *(replace(context, url=url, host="") for url in others)):
        verdict = judge.url(each, log=False)
        if not verdict:
            undecided = undecided or each
        elif verdict.blocks:
            judge.record(verdict, each)
            return each, verdict
        allowed = allowed or verdict
    if undecided and others:
        rest = tuple(url for url in (context.url, *others) if url != undecided.url)
        return replace(undecided, other_urls=rest), None
    if undecided:
        return undecided, None
    if allowed and log_allowed:
        judge.record(allowed, context)
    return context, allowed


def _other_urls(url: str, names: Iterable[str]) -> list[str]:
    parts = as_written(url)
    same = ("", parts.host, parts.host + parts.port)
    by_host = {
        host_of(f"http://{name}"): f"{parts.scheme}://{name}{parts.path}{parts.query}"
        for name in names
        if name not in same
    }
    return [other for host, other in by_host.items() if host != host_of(url)]
