"""Content codings undone a piece at a time, so that no body can fill memory or hold the CPU.

Only a copy is decoded: the client gets the bytes that the origin sent.
"""

import re
import sys
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from itertools import chain
from typing import Any, Protocol

import brotli
from zlib_ng import zlib_ng as zlib

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

#: A body may expand to this much, and by MAX_RATIO more for each byte sent. Pages reach about 10.
MAX_DECODED = 64 << 20
MAX_RATIO = 32
MAX_CODINGS = 3

_WRONG_CHECKSUM = re.compile("incorrect (?:data|length) check")
_PIECE = 1 << 16
_SLICE = 1 << 14
_MAX_REPLAYED = 1 << 20
#: RFC 9659 limits HTTP's zstd to windows of 8 MB.
_ZSTD_WINDOW_LOG = 23
#: mitmproxy 11 pins a Brotli that cannot limit its output.
_BROTLI_IS_BOUNDED = hasattr(brotli.Decompressor, "can_accept_more_data")
# zlib-ng declares its exception class as an instance.
_CODEC_ERRORS: tuple[type[Exception], ...] = (zlib.error, brotli.error, zstd.ZstdError)  # type: ignore[assignment]


class DecodingError(Exception):
    """The rest of a body cannot be read."""


class _Codec(Protocol):
    def expand(self, data: bytes) -> Iterator[bytes]: ...


class _Gzip:
    def __init__(self) -> None:
        self._stream = zlib.decompressobj(16 + zlib.MAX_WBITS)

    def expand(self, data: bytes) -> Iterator[bytes]:
        while data:
            if self._stream.eof:
                if not data.startswith(b"\x1f"):
                    return  # Padding, not a further member.
                self._stream = zlib.decompressobj(16 + zlib.MAX_WBITS)
            yield from _inflate(self._stream, data)
            data = self._stream.unused_data


class _Deflate:
    """With zlib's wrapper, as RFC 9110 says, or without, as browsers also accept."""

    def __init__(self) -> None:
        self._stream: Any = None

    def expand(self, data: bytes) -> Iterator[bytes]:
        if self._stream is None:
            wrapped = data[0] & 0x8F == zlib.DEFLATED
            self._stream = zlib.decompressobj(zlib.MAX_WBITS if wrapped else -zlib.MAX_WBITS)
        yield from _inflate(self._stream, data)


def _inflate(stream: Any, data: bytes) -> Iterator[bytes]:
    while not stream.eof and (piece := stream.decompress(data, _PIECE)):
        yield piece
        data = stream.unconsumed_tail


class _Brotli:
    def __init__(self) -> None:
        self._stream = brotli.Decompressor()

    def expand(self, data: bytes) -> Iterator[bytes]:
        if _BROTLI_IS_BOUNDED:
            while piece := self._stream.process(data, output_buffer_limit=_PIECE):
                yield piece
                data = b""
        else:
            # Four bytes can finish only one meta-block, which holds at most 16 MB.
            yield from map(self._stream.process, _slices(data, 4))


class _Zstd:
    def __init__(self) -> None:
        self._stream: Any = None

    def expand(self, data: bytes) -> Iterator[bytes]:
        while data:
            if self._stream is None or self._stream.eof:
                limit = {int(zstd.DecompressionParameter.window_log_max): _ZSTD_WINDOW_LOG}
                self._stream = zstd.ZstdDecompressor(options=limit)
            yield self._stream.decompress(data, _PIECE)
            while not (self._stream.eof or self._stream.needs_input):
                yield self._stream.decompress(b"", _PIECE)
            data = self._stream.unused_data


_CODECS: dict[str, Callable[[], _Codec]] = {
    "gzip": _Gzip,
    "x-gzip": _Gzip,
    "deflate": _Deflate,
    "br": _Brotli,
    "zstd": _Zstd,
}
#: Registered codings that we cannot undo. Under any other label, such as "none" or "utf-8",
#: browsers show the body as it is.
_UNREAD = {"dcb", "dcz", "sdch", "compress", "x-compress", "aes128gcm", "exi", "pack200-gzip"}
_OFFERED = {*_CODECS, "identity"} - (set() if _BROTLI_IS_BOUNDED else {"br"})


def readable_codings(accept_encoding: str) -> str:
    """An Accept-Encoding header without the codings that we could not read."""
    offers = accept_encoding.split(",")
    kept = [offer for offer in offers if offer.partition(";")[0].strip().lower() in _OFFERED]
    return ",".join(kept).strip() or "identity"


def labels_of(content_encoding: str) -> list[str]:
    return content_encoding.lower().replace(",", " ").split()


def is_compressed(content_encoding: str) -> bool:
    return any(name in _CODECS for name in labels_of(content_encoding))


def _slices(data: bytes, size: int) -> Iterator[bytes]:
    return (data[start : start + size] for start in range(0, len(data), size))


class _Stage:
    """One coding. It gives all that comes before any damage, since a browser shows that too."""

    def __init__(self, make: Callable[[], _Codec]) -> None:
        self._make = make
        self._codec = make()
        self._history: list[bytes] = []
        self.taken = 0
        self.given = 0
        self._is_over = False

    def expand(self, pieces: Iterable[bytes]) -> Iterator[bytes]:
        for data in chain.from_iterable(_slices(piece, _SLICE) for piece in pieces):
            if self._is_over:
                return
            self.taken += len(data)
            try:
                for piece in self._codec.expand(data):
                    self.given += len(piece)
                    yield piece
            except _CODEC_ERRORS as error:
                if max(self.taken, self.given) > _MAX_REPLAYED:
                    raise
                with suppress(*_CODEC_ERRORS):
                    yield from self._replay(data)
                # Browsers overlook a wrong checksum, and show nothing after it.
                self._is_over = _WRONG_CHECKSUM.search(str(error)) is not None
                if not self._is_over:
                    raise
            if self.taken <= _MAX_REPLAYED:
                self._history.append(data)

    def _replay(self, damaged: bytes) -> Iterator[bytes]:
        """A call that fails drops its output, so go up to the damage again, a byte at a time."""
        codec, repeated = self._make(), self.given
        for data in chain(self._history, _slices(damaged, 1)):
            for piece in codec.expand(data):
                fresh, repeated = piece[repeated:], max(repeated - len(piece), 0)
                self.given += len(fresh)
                yield fresh


class Decoder:
    """Takes a body as it arrives, and gives its content as it is asked for."""

    def __init__(self, content_encoding: str) -> None:
        names = labels_of(content_encoding)
        codecs = [_CODECS[name] for name in reversed(names) if name in _CODECS]
        self._stages = [_Stage(codec) for codec in codecs[:MAX_CODINGS]]
        self._pending: deque[Iterator[bytes]] = deque()
        self._spare = memoryview(b"")
        #: Why nothing more will be given, as a clause for the person affected.
        self.error = ""
        if len(codecs) > MAX_CODINGS:
            self.error = f"it is compressed more than {MAX_CODINGS} times over"
        elif (codecs and len(codecs) < len(names)) or not _UNREAD.isdisjoint(names):
            # Beside a label that they do not know, some browsers undo the others and some do not.
            self.error = "it is compressed in an unknown way"

    def add(self, data: bytes) -> None:
        pieces = iter((data,))
        for stage in self._stages:
            pieces = self._within_limit(stage, stage.expand(pieces))
        self._pending.append(pieces)

    def read_into(self, content: bytearray, size: int) -> None:
        """Extend `content` to `size`, or as far as the body has arrived."""
        while (room := size - len(content)) > 0 and (piece := self._spare or self._next()):
            content += piece[:room]
            self._spare = piece[room:]

    def _next(self) -> memoryview | None:
        try:
            while self._pending and not self.error:
                if piece := next(filter(None, self._pending[0]), None):
                    return memoryview(piece)
                self._pending.popleft()
        except _CODEC_ERRORS:
            self.error = "its compressed data is damaged"
        except DecodingError as error:
            self.error = str(error)
        return None

    def _within_limit(self, stage: _Stage, pieces: Iterator[bytes]) -> Iterator[bytes]:
        # What an outer coding gives is itself compressed, so it has no cause to be large.
        allowance = MAX_DECODED if stage is self._stages[-1] else 0
        for piece in pieces:
            if stage.given > allowance + MAX_RATIO * max(self._stages[0].taken, _PIECE):
                raise DecodingError("it expands too far")
            yield piece
