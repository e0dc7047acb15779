"""SMTP replies, and the table of those that are ours. A fault of ours is always a 4xx."""

import re
import unicodedata
from typing import NamedTuple

from rubricator.policies.verdict import Verdict

# RFC 5321 4.5.3.1.5 allows a reply line 512 bytes; this leaves room for codes and a reference.
MAX_TEXT = 400

_ENHANCED_CODE = re.compile(r"[245]\.\d{1,3}\.\d{1,3}( |$)")
_UNPRINTABLE = re.compile(r"[^ -~]")


class Reply(NamedTuple):
    code: int
    #: Printable ASCII. Lines are parted by a bare newline.
    text: str

    @property
    def ok(self) -> bool:
        return self.code < 300

    @property
    def temporary(self) -> bool:
        return 400 <= self.code < 500

    def __str__(self) -> str:
        return f"{self.code} " + self.text.replace("\n", " ")

    def __bytes__(self) -> bytes:
        *lines, last = self.text.split("\n")
        wire = "".join([f"{self.code}-{line}\r\n" for line in lines])
        return f"{wire}{self.code} {last}\r\n".encode("ascii")


SENDER_OK = Reply(250, "2.1.0 Ok")
RECIPIENT_OK = Reply(250, "2.1.5 Ok")
OK = Reply(250, "2.0.0 Ok")
START_DATA = Reply(354, "End data with <CR><LF>.<CR><LF>")

CLOSING = Reply(421, "4.3.2 Closing the connection, try again later")
TOO_MANY_COMMANDS = Reply(421, "4.7.0 Too many commands without a message")
TRY_LATER = Reply(451, "4.3.0 The message could not be handled, try again later")
CANNOT_STORE = Reply(451, "4.3.1 The message could not be stored, try again later")
NEXT_HOP_LOST = Reply(451, "4.4.1 No answer from the next server, try again later")
NEXT_HOP_UNWILLING = Reply(451, "4.3.5 The next server takes no mail from us, try again later")
TOO_BUSY = Reply(452, "4.3.1 Too busy for a large message, try again later")
TOO_MANY_RECIPIENTS = Reply(452, "4.5.3 Too many recipients")
OTHER_POLICY = Reply(452, "4.5.3 Send to this recipient in a separate transaction")

BAD_SYNTAX = Reply(501, "5.5.4 Syntax error in the command's arguments")
BAD_ADDRESS = Reply(501, "5.1.3 Malformed address")
NEED_GREETING = Reply(503, "5.5.1 Send a greeting first")
NEED_MAIL = Reply(503, "5.5.1 Send MAIL first")
NEED_RECIPIENT = Reply(503, "5.5.1 No valid recipients")
IN_TRANSACTION = Reply(503, "5.5.1 A mail transaction is in progress")
ALREADY_SECURE = Reply(503, "5.5.1 TLS is in use already")
NOT_TRUSTED = Reply(550, "5.7.0 XFORWARD is not allowed from this address")
RELAY_DENIED = Reply(550, "5.7.1 Relaying denied")
TOO_LARGE = Reply(552, "5.3.4 The message is too large")
NO_UTF8 = Reply(553, "5.6.7 The next server takes no addresses outside ASCII")


def printable(text: str) -> str:
    return _UNPRINTABLE.sub("?", text[:MAX_TEXT])


def passed_on(reply: Reply) -> Reply:
    """Another's reply as we may give it: each line has an enhanced code (RFC 2034)."""
    # A 421 would say that we are closing the connection.
    code = 451 if reply.code == 421 else reply.code
    lines = [
        line if _ENHANCED_CODE.match(line) else f"{code // 100}.0.0 {line}"
        for line in reply.text.split("\n")
    ]
    return Reply(code, "\n".join(lines))


def with_reference(reply: Reply, verdict: Verdict) -> Reply:
    return Reply(reply.code, f"{reply.text} (reference {verdict.reference})")


def refusal(verdict: Verdict) -> Reply:
    """The sender gets the administrator's words or one plain line, never the reasons."""
    words = unicodedata.normalize("NFKD", verdict.message).encode("ascii", "ignore").decode()
    # Replies are ASCII. Words can spare their accents, but not most of their letters.
    if len(words) <= 0.8 * len(verdict.message):
        words = "The message was refused by a content filter"
    return with_reference(Reply(550, f"5.7.1 {printable(words)}"), verdict)
