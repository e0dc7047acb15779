"""The gate holds a page until enough text, its end or a deadline, and then goes on watching it.

Until the verdict is final, no byte is let out that has not been read. The bytes let out are
those that came in. Each page is logged once. A front end drives it like this:

    after feed(), end() or tick():   await gate.work()
    if gate.blocked:                 send the block page or, once the head is out, cut off
    elif gate.open:                  send the head, stamped with gate.verdict, and gate.take()
    if a pause is next_pause():      call tick() after it
"""

import re
from dataclasses import replace

from rubricator.classifier.document import Document
from rubricator.plugins.judge.judge import INLINE_BYTES, Judge
from rubricator.plugins.web.gate import sniffing
from rubricator.plugins.web.gate.decoding import Decoder
from rubricator.plugins.web.gate.windows import WINDOW, Windows
from rubricator.plugins.web.headers import Headers
from rubricator.policies.context import Context
from rubricator.policies.verdict import Verdict

#: With this many letters a verdict is final, and the rest of the page streams unread.
ENOUGH_LETTERS = 3000
#: With fewer, an unfinished page is not blocked.
FEWEST_LETTERS = 100
#: Bytes as sent. Past this a page is released and watched, as it is past the deadline.
MAX_HELD = 8 << 20
#: Seconds. Most pages are whole by then, and so are parsed only once.
FIRST_PAUSE = 0.1

#: A page that drips is parsed again for each drop, so the larger it is, the longer we wait.
_BYTES_PER_SECOND_OF_PAUSE = 2 << 20
_REDIRECTS = (301, 302, 303, 307, 308)
_ENOUGH = re.compile(rf"(?:\W*\w){{{ENOUGH_LETTERS}}}")
_SOME = re.compile(rf"(?:\W*\w){{{FEWEST_LETTERS}}}")


def screen(
    judge: Judge,
    context: Context,
    method: str,
    request: Headers,
    status: int,
    response: Headers,
    hold: float,
) -> "Gate | Verdict | None":
    """A gate for a response that may be a page, and the verdict for any other.

    None for one that only points to a cached copy or another URL, each judged in its own right.
    """
    if status == 304 or (status in _REDIRECTS and response.get("location", "")):
        return None
    if method != "HEAD" and status not in (101, 204):
        kind = sniffing.declared_kind(response.get("content-type", ""), request.get("accept", ""))
        if kind:
            return Gate(judge, context, response, kind, hold)
    return judge.unread(context)


class Gate:
    def __init__(
        self, judge: Judge, context: Context, response: Headers, kind: str, hold: float
    ) -> None:
        #: Provisional until `settled`.
        self.verdict: Verdict | None = None
        self.settled = False
        #: Whether the response's head may go out.
        self.open = False

        self._judge = judge
        self._context = context
        content_type = response.get("content-type", "")
        self._declared = kind
        self._sniffs = kind == sniffing.UNKNOWN or sniffing.is_doubtful(
            content_type, response.get("x-content-type-options", "")
        )
        self._kind: str | None = sniffing.PLAIN if self._sniffs else kind
        self._decoder = Decoder(response.get("content-encoding", ""))
        self._windows = Windows(content_type, context.url)

        self._held = bytearray()
        self._cleared = 0
        self._unread = False
        self._ended = False
        self._ticked = False
        self._pausing = False
        self._hold = hold
        self._waited = 0.0

    @property
    def blocked(self) -> Verdict | None:
        """The verdict, if it is final and blocks."""
        return self.verdict if self.settled and not self.open else None

    @property
    def due(self) -> bool:
        """Whether it is time to `look`."""
        return not self.settled and (
            self._ticked
            or self._ended
            or self._windows.full
            or self._kind is None
            or self._decoder.error is not None
            or len(self._held) - self._cleared > MAX_HELD
        )

    def feed(self, data: bytes) -> None:
        self._held += data
        if data and not self.settled:
            self._unread = True
            self._decoder.add(data)
            self._fill()

    def end(self) -> None:
        """No more will come, whether or not the body is whole."""
        self._ended = True

    def next_pause(self) -> float | None:
        """Seconds after which to call `tick`; None if no further call is needed for now."""
        if self.settled or self._pausing or (self.open and not self._unread):
            return None
        self._pausing = True
        if self.open:
            return FIRST_PAUSE + self._size / _BYTES_PER_SECOND_OF_PAUSE
        earlier, self._waited = self._waited, min(2 * self._waited + FIRST_PAUSE, self._hold)
        return self._waited - earlier

    def tick(self, *, late: bool = False) -> None:
        """With `late`, the deadline counts as passed."""
        if late:
            self._waited = self._hold
        self._pausing = False
        self._ticked = self._unread or (self._late and not self.open)

    def take(self) -> bytes:
        """The bytes that may now go out."""
        count = len(self._held) if self.settled and not self.blocked else self._cleared
        taken = bytes(memoryview(self._held)[:count])
        del self._held[:count]
        self._cleared = 0
        return taken

    def work_at_once(self) -> bool:
        """Take a look that is too small for a thread. Returns whether nothing more is due."""
        if self._size <= INLINE_BYTES:
            self.look()
        return not self.due

    async def work(self) -> None:
        """Do what is due: at once if it is little, and otherwise in a thread."""
        while self.due:
            await self._judge.run(self._size, self.look)

    def look(self) -> None:
        """Read at most one window and judge it. It never raises, and may run in a thread."""
        try:
            if self._kind is None:
                self._settle(self._judge.unread(self._context))
            else:
                self._read(self._kind)
        except Exception as error:
            self._settle(self._judge.failed(self._context, error))

    @property
    def _size(self) -> int:
        """How many bytes the next look will parse."""
        return len(self._windows.content)

    @property
    def _late(self) -> bool:
        return self.open or (self._waited >= self._hold and not self._pausing)

    def _fill(self) -> None:
        content = self._windows.content
        self._decoder.read_into(content, WINDOW)
        if self._sniffs:
            found = sniffing.sniffed_kind(bytes(content[: sniffing.SNIFFED_BYTES]))
            if found is None or self._declared == sniffing.UNKNOWN:
                self._kind = found
            self._sniffs = found is not None and len(content) < sniffing.SNIFFED_BYTES

    def _read(self, kind: str) -> None:
        document = self._windows.read(kind)
        full, error = self._windows.full, self._decoder.error
        if self._ended and not full and not error:
            self._settle(self._judge.document(document, self._context))
        elif _ENOUGH.match(document.text):
            self._settle(self._judge.document(replace(document, partial=True), self._context))
        elif full:
            self._windows.slide(kind, document)
            self._ticked = True
            self._fill()
        elif error:
            self._judge_remains(replace(document, partial=True), error)
        else:
            self._ticked = self._unread = False
            if self._late or len(self._held) > MAX_HELD:
                self._judge_so_far(replace(document, partial=True))

    def _judge_remains(self, document: Document, error: Exception) -> None:
        verdict = self._judge.document(document, self._context, log=False)
        if verdict.blocks or _SOME.match(document.text):
            self._judge.record(verdict, self._context, document)
            self._settle(verdict)
        else:
            self._settle(self._judge.failed(self._context, error))

    def _judge_so_far(self, document: Document) -> None:
        self.verdict = self._judge.document(document, self._context, log=False)
        # Only a topic that is there can block so early: one that is missing may yet come.
        if self.verdict.blocks and self.verdict.matched and _SOME.match(document.text):
            self._judge.record(self.verdict, self._context, document)
            self._settle(self.verdict)
        else:
            self.open = True
            self._cleared = len(self._held)

    def _settle(self, verdict: Verdict) -> None:
        self.verdict = verdict
        self.settled = True
        self.open = not verdict.blocks
        self._windows.content.clear()
