"""Delivery to one Maildir. A message counts as delivered once it and its name are on disk."""

import asyncio
import logging
import os
import secrets
import time
from collections.abc import Mapping
from pathlib import Path

from rubricator.classifier.disk import sync
from rubricator.plugins.mail.delivery.base import Delivery, EnvelopeAddress, NextHop
from rubricator.plugins.mail.replies import CANNOT_STORE, OK, RECIPIENT_OK, Reply

log = logging.getLogger(__name__)

_NEW_FILE = os.O_WRONLY | os.O_CREAT | os.O_EXCL


class Maildir(NextHop):
    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def begin(self, sender: EnvelopeAddress, origin: Mapping[str, str]) -> Delivery:
        return _MaildirDelivery(self, sender)

    async def problem(self) -> str | None:
        # Folders that are missing will be made.
        nearest = next(path for path in (self.folder / "new").absolute().parents if path.exists())
        if nearest.is_dir() and os.access(nearest, os.W_OK | os.X_OK):
            return None
        return f"{nearest} is not a folder that this user can write to"

    def create(self) -> None:
        self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        for name in ("tmp", "new", "cur"):
            (self.folder / name).mkdir(mode=0o700, exist_ok=True)
        sync(self.folder)
        sync(self.folder.parent)

    def write(self, head: bytes, raw: bytes) -> None:
        try:
            self._write(head, raw)
        except FileNotFoundError:
            self.create()
            self._write(head, raw)

    def _write(self, head: bytes, raw: bytes) -> None:
        seconds, micros = divmod(time.time_ns() // 1000, 1_000_000)
        name = f"{seconds}.M{micros:06}P{os.getpid()}R{secrets.token_hex(8)}.rubricator"
        draft = self.folder / "tmp" / name
        try:
            with os.fdopen(os.open(draft, _NEW_FILE, 0o600), "wb") as file:
                file.writelines((head, raw))
                file.flush()
                os.fsync(file.fileno())
            draft.rename(self.folder / "new" / name)
        except OSError:
            draft.unlink(missing_ok=True)
            raise
        sync(self.folder / "new")


class _MaildirDelivery(Delivery):
    def __init__(self, maildir: Maildir, sender: EnvelopeAddress) -> None:
        self._maildir = maildir
        self._sender = sender
        self._recipients: list[str] = []

    async def add(self, recipient: EnvelopeAddress) -> Reply:
        self._recipients.append(recipient.address)
        return RECIPIENT_OK

    async def send(self, raw: bytes) -> list[Reply]:
        head = f"Return-Path: <{self._sender.address}>\r\n" + "".join(
            f"Delivered-To: {address}\r\n" for address in self._recipients
        )
        reply = OK
        try:
            await asyncio.to_thread(self._maildir.write, head.encode(), raw)
        except OSError as error:
            log.error("Cannot write to the Maildir %s: %s", self._maildir.folder, error)
            reply = CANNOT_STORE
        return [reply] * len(self._recipients)

    def close(self) -> None:
        """Nothing is open between calls."""
