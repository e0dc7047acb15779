"""The gate reads a page to its end, and lets no part out while the page so far would be blocked.

The verdict is that of the whole page, however it arrived. Time decides only when the head goes
out, and so whether a blocked page gets the block page or is cut off. The bytes let out are those
that came in. Each page is logged once. A front end drives it like this:

    after feed(), end() or tick():   await gate.work()
    if gate.blocked:                 send the block page or, once the head is out, cut off
    elif gate.open:                  send the head, stamped with gate.verdict, and gate.take()
    if a pause is next_pause():      call tick() after it
"""

import re
from dataclasses import replace

from rubricator.classifier.document import SCANT_TEXT, Document
from rubricator.classifier.model.padding import CONCEALED
from rubricator.classifier.reading.html.metadata import adult_label
from rubricator.classifier.reading.urls import host_in
from rubricator.plugins.judge.judge import INLINE_BYTES, Judge
from rubricator.plugins.judge.shells import LIFETIME_AFTER_BLOCK, MOST_ANSWERS
from rubricator.plugins.web.gate import sniffing
from rubricator.plugins.web.gate.answers import JsonAnswer, shell_behind
from rubricator.plugins.web.gate.body import Body
from rubricator.plugins.web.gate.decoding import is_compressed, readable_codings
from rubricator.plugins.web.headers import Headers
from rubricator.policies.context import Context
from rubricator.policies.verdict import Verdict

#: Bytes. Past this a page is not held for its end: it is blocked, or released and watched.
MAX_HELD = 8 << 20
#: Seconds. What has come by then is read and passed on together.
SHORTEST_PAUSE = 0.1
#: A page that would be blocked as it stands, and is silent for this many seconds, has ended.
STALL = 15.0
#: With less text, it is waited for as long as its connection lasts.
FEWEST_LETTERS = 100

#: A page that drips is read again for each drop, so the larger it is, the longer we wait.
_BYTES_PER_SECOND_OF_PAUSE = 2 << 20
_BEYOND_DOUBT = 0.99
_REDIRECTS = (301, 302, 303, 307, 308)
_SOME_TEXT = re.compile(rf"(?:\W*\w){{{FEWEST_LETTERS}}}")
_FROM_START = re.compile(r"bytes 0-(\d{1,18})/(\d{1,18})")


def request_changes(request: Headers) -> dict[str, str]:
    """The fields to set, or to drop if empty, so that the answer can be read."""
    changes = {}
    if (offered := request.get("accept-encoding", "")) and readable_codings(offered) != offered:
        changes["accept-encoding"] = readable_codings(offered)
    if request.get("range", "") and sniffing.is_opened(request):
        # The browser would join the range to a part in its cache. It takes the whole as well.
        changes |= {"range": "", "if-range": ""}
    return changes


def screen(
    judge: Judge,
    context: Context,
    method: str,
    request: Headers,
    status: int,
    response: Headers,
    hold: float,
) -> "Gate | Verdict | None":
    """A gate for a response that may be a page or a shell's data, and the verdict for any other.

    None for one that only points to a cached copy or another URL, each judged in its own right.
    """
    if status == 304 or (status in _REDIRECTS and response.get("location", "")):
        return None
    if method == "HEAD" or status in (101, 204):
        return judge.unread(context)
    opened = sniffing.is_opened(request)
    kind = sniffing.declared_kind(response.get("content-type", ""), opened)
    if status == 206 and _hides_a_page(request, response, kind, opened):
        document = Document(url=context.url, unreadable="only a part of it was sent")
        return judge.document(document, context)
    if kind:
        return Gate(judge, context, Body(response, kind, context.url, judge.model), hold)
    if (rating := response.get("rating", "")) and (label := adult_label(rating)):
        labelled = Document(url=context.url, adult_label=label)
        # Nothing was read, so the label may block but not allow.
        if judge.document(labelled, context, log=False).blocks:
            return judge.document(labelled, context)
    shell = shell_behind(judge, context, request, response) if status == 200 else ""
    if shell and not judge.unread(context, log=False).blocks:
        return AnswerGate(judge, context, JsonAnswer(response, context.url, judge), hold, shell)
    return judge.unread(context)


def _hides_a_page(request: Headers, response: Headers, kind: str | None, opened: bool) -> bool:
    """Whether a range may be part of a page, and cannot be read for what it will show."""
    found = _FROM_START.fullmatch(response.get("content-range", ""))
    if found and int(found[1]) + 1 == int(found[2]):
        return False
    if opened:
        # The part in the browser's cache says what type the whole has.
        return kind in (sniffing.HTML, sniffing.XML) or not request.get("range", "")
    is_saved = response.get("content-disposition", "").lower().startswith("attachment")
    return bool(kind) and not is_saved and is_compressed(response.get("content-encoding", ""))


class Gate:
    def __init__(self, judge: Judge, context: Context, body: Body, hold: float) -> None:
        #: Provisional until `settled`.
        self.verdict: Verdict | None = None
        self.settled = False
        #: Whether the response's head may go out.
        self.open = False

        self._judge, self._context, self._hold = judge, context, hold
        self._body = body
        #: The part that has gone out was a shell, so its site's answers are awaited.
        self._seemed_a_shell = False
        #: What the provisional verdict was made of.
        self._judged = Document()
        self._held = bytearray()
        #: How many of the held bytes may go out, and how many have been judged.
        self._cleared = self._read = 0
        self._ended = self._ticked = self._pausing = self._stuck = False
        self._pause = self._silence = 0.0

    @property
    def blocked(self) -> Verdict | None:
        """The verdict, if it is final and blocks."""
        return self.verdict if self.settled and not self.open else None

    @property
    def due(self) -> bool:
        """Whether it is time to `look`."""
        body = self._body
        return not self.settled and (
            self._ticked
            or self._ended
            or body.is_full
            or body.kind is None
            or bool(body.unreadable)
            or len(self._held) - self._read > (MAX_HELD // 8 if self.open else MAX_HELD)
        )

    def feed(self, data: bytes) -> None:
        self._held += data
        if data and not self.settled:
            self._silence = 0.0
            self._body.add(data)

    def end(self) -> None:
        """No more will come, whether or not the body is whole."""
        self._ended = True

    def next_pause(self) -> float | None:
        """Seconds after which to call `tick`; None if no further call is needed for now."""
        if self.settled or self._pausing:
            return None
        if self.verdict is None:
            self._pause = self._hold
        elif len(self._held) > self._read:
            self._pause = SHORTEST_PAUSE + self._size / _BYTES_PER_SECOND_OF_PAUSE
        elif self.verdict.blocks and _SOME_TEXT.match(self._judged.text + self._judged.margins):
            self._pause = 5 * SHORTEST_PAUSE
        else:
            return None
        self._pausing = True
        return self._pause

    def tick(self, *, late: bool = False) -> None:
        """With `late`, nothing more may come until the head has gone out."""
        self._pausing, self._stuck = False, late and not self.open
        if self.verdict is None or self._stuck or len(self._held) > self._read:
            self._ticked = True
        elif self.verdict.blocks and not late:
            self._silence += self._pause
            self._ended |= self._silence >= STALL

    def take(self) -> bytes:
        """The bytes that may now go out."""
        count = len(self._held) if self.settled and not self.blocked else self._cleared
        taken = bytes(memoryview(self._held)[:count])
        del self._held[:count]
        self._cleared, self._read = 0, max(self._read - count, 0)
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
        """Read at most one window. It never raises, and may run in a thread."""
        body = self._body
        try:
            if body.kind is None:
                self._settle(self._judge.unread(self._context))
            elif body.is_full and not body.unreadable:
                self._slide()
            elif self._ended or body.unreadable:
                self._settle(self._verdict_on(body.document(), log=True))
            else:
                self._judge_so_far()
        except Exception as error:
            self._settle(self._judge.failed(self._context, error))

    @property
    def _size(self) -> int:
        """About how many bytes the next look will work through."""
        return len(self._body.window) + min(self._body.passed, MAX_HELD // 8)

    def _slide(self) -> None:
        self._body.slide()
        # A page may never end. The windows' edges do not depend on how it arrives.
        if self._body.passed >= MAX_HELD:
            document = self._body.document(with_window=False)
            verdict = self._provisional(document)
            if verdict.blocks and _SOME_TEXT.match(document.text + document.margins):
                self._block(verdict)

    def _judge_so_far(self) -> None:
        verdict = self._provisional(self._body.document())
        self._ticked, self._read = False, len(self._held)
        if not verdict.blocks:
            self.open, self._cleared = True, len(self._held)
        elif len(self._held) > 2 * MAX_HELD or (self._stuck and _is_beyond_doubt(verdict)):
            self._block(verdict)
        else:
            # What follows may yet make the page harmless.
            self.open |= self._stuck

    def _provisional(self, document: Document) -> Verdict:
        document = replace(document, partial=True)
        if self.verdict is None or document != self._judged:
            self.verdict = self._verdict_on(document, log=False)
            self._judged = document
        return self.verdict

    def _verdict_on(self, document: Document, *, log: bool) -> Verdict:
        """Only the final verdict is logged."""
        verdict = self._judge.document(document, self._context, log=log)
        if (document.is_shell and not verdict.blocks) or self._seemed_a_shell:
            self._note_shell(document.is_shell, is_final=log)
        return verdict

    def _note_shell(self, is_shell: bool, *, is_final: bool) -> None:
        """Scripts may ask for data before their page has ended, so a part counts for a while."""
        shells, context, host = self._judge.shells, self._context, host_in(self._context.url)
        if not is_shell:
            shells.use(context, host, MOST_ANSWERS)
            self._seemed_a_shell = False
        elif (is_final or not shells.left(context, host)) and not self._judge.model.lists(host):
            shells.expect(context, host)
            self._seemed_a_shell = True

    def _block(self, verdict: Verdict) -> None:
        self._judge.record(verdict, self._context, self._judged)
        self._settle(verdict)

    def _settle(self, verdict: Verdict) -> None:
        self.verdict = verdict
        self.settled = True
        self.open = not verdict.blocks
        self._body.window.clear()


class AnswerGate(Gate):
    """Judges the start of a JSON answer as a page. With next to no text, it counts as unread."""

    def __init__(
        self, judge: Judge, context: Context, answer: JsonAnswer, hold: float, shell: str
    ) -> None:
        super().__init__(judge, context, answer, hold)
        self._answer, self._shell = answer, shell
        judge.shells.use(context, shell)

    def feed(self, data: bytes) -> None:
        super().feed(data)
        if self._answer.is_complete:
            self.end()

    def _verdict_on(self, document: Document, *, log: bool) -> Verdict:
        if len(document.text) < SCANT_TEXT:
            return self._judge.unread(self._context, log=log)
        verdict = self._judge.document(document, self._context, log=log)
        if log and verdict.blocks:
            self._judge.shells.expect(self._context, self._shell, LIFETIME_AFTER_BLOCK)
        return verdict


def _is_beyond_doubt(verdict: Verdict) -> bool:
    """Such text would block as a passage, whatever followed it."""
    scores = verdict.scores
    return any(scores.get(t, 0) >= _BEYOND_DOUBT for t in verdict.matched if t in CONCEALED)
