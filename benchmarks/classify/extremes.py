"""Judging pages and messages that were made to be costly. Each ends with a casino's text."""

import base64
import time
import tracemalloc
from collections.abc import Callable

from benchmarks.support.table import print_table
from harness.samples import CASINO_TEXT
from rubricator.classifier.reading.html.page import read_page
from rubricator.plugins.judge.judge import Judge
from rubricator.policies.context import Channel, Context
from rubricator.policies.verdict import Verdict

SIZE = 10_000_000
TEXT = CASINO_TEXT.encode()
MULTIPART = b"Content-Type: multipart/mixed; boundary=%d\n\n--%d\n"


def filled(piece: bytes) -> bytes:
    return piece * (SIZE // len(piece))


def numbered(piece: bytes, count: int) -> bytes:
    return b"".join(piece.replace(b"%d", b"%d" % number) for number in range(count))


def parts(before: bytes) -> bytes:
    return MULTIPART % (0, 0) + before + b"\n--0\n\n"


PAGES: dict[str, Callable[[], bytes]] = {
    "a script": lambda: b"<script>" + filled(b"x = a < b;\n") + b"</script>",
    "unclosed tags": lambda: filled(b"<div>"),
    "ill-nested tags": lambda: filled(b"<b><table><td></b><p>"),
    "comments in scripts": lambda: filled(b"<script><!--</script>"),
    "blank space": lambda: filled(b"&nbsp; "),
    "100,000 links": lambda: numbered(b"<a href=page%d></a>", 100_000),
    "hidden text": lambda: b"<p hidden>" + filled(b"apple cake ") + b"</p>",
}
MAIL: dict[str, Callable[[], bytes]] = {
    "an attachment": lambda: parts(
        b"Content-Type: image/png\n\n" + base64.encodebytes(bytes(SIZE))
    ),
    "15,000 levels": lambda: numbered(MULTIPART, 15_000) + b"\n",
    "empty parts": lambda: parts(filled(b"\n--0\n")),
    "10,000 short parts": lambda: parts(b"\n.\n--0\n" * 10_000),
    "lines of dashes": lambda: parts(filled(b"\n--")),
    "a long field": lambda: b"Subject: " + filled(b"=?utf-8?q?_?=\n ") + b"\n\n",
    "many fields": lambda: filled(b"Subject: x\n") + b"\n",
    "100,000 links": lambda: (
        b"Content-Type: text/html\n\n" + numbered(b"<a href=http://%d.example></a>", 100_000)
    ),
}


def row(name: str, data: bytes, judge: Callable[[bytes], Verdict]) -> list[object]:
    start = time.process_time()
    verdict = judge(data)
    milliseconds = (time.process_time() - start) * 1000
    tracemalloc.start()
    judge(data)
    megabytes = tracemalloc.get_traced_memory()[1] / 1e6
    tracemalloc.stop()
    found = verdict.scores.get("gambling", 0.0)
    return [name, len(data) / 1e6, milliseconds, megabytes, found, "yes" * verdict.partial or "no"]


def main() -> None:
    judge = Judge.load()

    def page(html: bytes) -> Verdict:
        url = "https://example.org/"
        return judge.document(read_page(html, "text/html", url), Context(Channel.WEB, url))

    def mail(raw: bytes) -> Verdict:
        return judge.mail(raw, Context(Channel.MAIL))

    page(TEXT)
    mail(TEXT)
    rows = [row(f"Page: {name}", make() + TEXT, page) for name, make in PAGES.items()]
    rows += [row(f"Mail: {name}", make() + TEXT, mail) for name, make in MAIL.items()]
    print_table(["Before the text", "MB", "CPU ms", "MB allocated", "gambling", "Partial"], rows)


if __name__ == "__main__":
    main()
