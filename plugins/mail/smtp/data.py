"""Reading DATA in bulk."""

import asyncio
from io import BytesIO

from rubricator.plugins.mail.lines import split_unfinished, unstuffed
from rubricator.plugins.mail.replies import TOO_BUSY, TOO_LARGE, Reply
from rubricator.plugins.net.clients import ClientSlot

# Nothing else ends a message. With bare LF, a second one could be smuggled inside the first.
END = b"\r\n.\r\n"


async def read_message(
    reader: asyncio.StreamReader, max_bytes: int, slot: ClientSlot
) -> bytes | Reply:
    """The message with CRLF line ends, or why it was read to its end and dropped.

    The reader must stand at the CRLF that ends the DATA command, so that the message's first line
    begins like any other.
    """
    # It grows in place and is handed over without a copy.
    message = BytesIO()
    refusal: Reply | None = None
    skip, tail, ended = 2, b"", False
    while not ended:
        try:
            wire, ended = (await reader.readuntil(END))[:-3], True
        except asyncio.LimitOverrunError as overrun:
            wire = await reader.readexactly(overrun.consumed)
            slot.hear()
            await asyncio.sleep(0)
        if refusal:
            continue
        wire, tail = (tail + wire, b"") if ended else split_unfinished(tail + wire)
        message.write(unstuffed(wire)[skip:])
        size, skip = message.tell(), 0
        if size > max_bytes or not slot.reserve(size):
            refusal = TOO_LARGE if size > max_bytes else TOO_BUSY
            message.close()
            slot.release()
    return refusal or message.getvalue()
