"""A verdict in spamd's terms."""

import re

from rubricator.classifier.reading.mail.head import head_size
from rubricator.plugins.mail.spamd.request import Request
from rubricator.plugins.mail.stamping import Stamp
from rubricator.policies.verdict import Action, Verdict

#: SpamAssassin's own default, which existing rules and scripts assume.
THRESHOLD = 5.0

_POINTS = {Action.QUARANTINE: 2 * THRESHOLD, Action.BLOCK: 3 * THRESHOLD}
_MBOX_LINE = re.compile(rb"From [^:\n].*\n")
_NOT_IN_A_SYMBOL = re.compile(r"\W")


def points(verdict: Verdict) -> float:
    """Each action has a band of five points, so that a client can tell them apart by the score."""
    floor = _POINTS.get(verdict.action, THRESHOLD * verdict.spam)
    return floor + (THRESHOLD - 0.1) * verdict.spam_score


def response(request: Request, stamp: Stamp) -> bytes:
    score = points(stamp.verdict)
    is_spam = score >= THRESHOLD
    headers = [f"Spam: {is_spam} ; {score:.1f} / {THRESHOLD}"]
    body = b""
    match request.command:
        case "SYMBOLS":
            body = _symbols(stamp.verdict)
        case "REPORT" | "REPORT_IFSPAM" if is_spam or request.command == "REPORT":
            body = _report(stamp.verdict)
        case "PROCESS" | "HEADERS":
            body = _processed(request, stamp)
            if request.version < "1.3":
                headers = []
    # Before 1.3 a response had one header at most, and Exim still depends on that.
    if request.command != "CHECK" and (request.version >= "1.3" or not headers):
        headers.insert(0, f"Content-length: {len(body)}")
    return success(headers) + body


def success(headers: list[str]) -> bytes:
    return "\r\n".join(["SPAMD/1.1 0 EX_OK", *headers, "", ""]).encode()


def _symbols(verdict: Verdict) -> bytes:
    names = [f"ACTION_{verdict.action}", *(f"TOPIC_{topic}" for topic in verdict.topics)]
    names.append(verdict.shortfall)
    return ",".join(_NOT_IN_A_SYMBOL.sub("_", name).upper() for name in names if name).encode()


def _report(verdict: Verdict) -> bytes:
    """Lines that a person can read, and Exim's ${extract} too."""
    return (
        f"action={verdict.action}\n"
        f'topics="{", ".join(verdict.topics)}"\n'
        f"reference={verdict.reference}\n"
        f"scan={verdict.shortfall or 'whole'}\n"
    ).encode()


def _processed(request: Request, stamp: Stamp) -> bytes:
    """The message keeps its own line ends, and its mbox line stays first."""
    raw = request.message
    mbox_line = found[0] if (found := _MBOX_LINE.match(raw)) else b""
    raw = raw[len(mbox_line) :]
    line_end = b"\r\n" if raw[: raw.find(b"\n") + 1].endswith(b"\r\n") else b"\n"
    if request.command == "HEADERS":
        # With the empty line, to which spamc joins the body that it has.
        size = head_size(raw)
        raw = raw[: raw.find(b"\n", size) + 1 or size]
    return mbox_line + stamp.on(raw, line_end=line_end)
