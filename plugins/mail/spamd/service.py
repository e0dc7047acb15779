"""Running the spamd server: one request and one response on each connection."""

import asyncio
import logging
import socket
from contextlib import AbstractAsyncContextManager
from pathlib import Path

from rubricator.plugins.judge.judge import Judge
from rubricator.plugins.mail.spamd.request import Request, RequestError, Status, read_request
from rubricator.plugins.mail.spamd.response import response
from rubricator.plugins.mail.spamd.tell import tell
from rubricator.plugins.mail.stamping import Stamp
from rubricator.plugins.net.clients import PIECE_BYTES, ClientSlot, serve_streams
from rubricator.plugins.runtime import Runtime
from rubricator.plugins.settings.mail import SpamdOptions
from rubricator.plugins.store.errors import StoreError

log = logging.getLogger(__name__)

#: As spamd's --timeout-tcp.
IDLE_SECONDS = 30.0


def describe(options: SpamdOptions, state: Path) -> list[str]:
    listen = options.listen
    where = f"-U {listen.path}" if listen.path else f"-d {listen.host} -p {listen.port}"
    return [f"Try it: spamc {where} -R < message.eml"]


def serving(
    options: SpamdOptions, runtime: Runtime, sockets: list[socket.socket]
) -> AbstractAsyncContextManager[None]:
    async def attend(
        reader: asyncio.StreamReader, writer: asyncio.StreamWriter, slot: ClientSlot
    ) -> None:
        try:
            request = await read_request(reader, slot)
            slot.waiting = True
            answer = await _answer(request, options, runtime)
        except RequestError as error:
            slot.waiting = False
            slot.release()
            writer.write(f"SPAMD/1.0 {error.status.value} {error}\r\n".encode())
            writer.write_eof()
            # Closing with some of the request unread would reset the connection, and lose this.
            while await reader.read(PIECE_BYTES):
                pass
        else:
            slot.waiting = False
            slot.hear()
            writer.write(answer)

    return serve_streams(attend, sockets, options.allow, IDLE_SECONDS)


async def _answer(request: Request, options: SpamdOptions, runtime: Runtime) -> bytes:
    try:
        match request.command:
            case "SKIP":
                return b""
            case "PING":
                return b"SPAMD/1.5 0 PONG\r\n"
            case "TELL" if options.allow_tell:
                return await runtime.store.run(tell, request, runtime)
            case "TELL":
                raise RequestError(Status.EX_NOPERM, "TELL is off; start with --allow-tell")
        return await runtime.judge.run(len(request.message), _check, request, runtime.judge)
    except RequestError:
        raise
    except Exception as error:
        log.error("A spamd request failed: %s", error, exc_info=not isinstance(error, StoreError))
        raise RequestError(Status.EX_TEMPFAIL, "Try again later") from error


def _check(request: Request, judge: Judge) -> bytes:
    verdict = judge.mail(request.message, request.context())
    return response(request, Stamp(verdict, judge.policy.settings.shadow))
