"""Real pages and mail from the data folder."""

import json
import lzma
import tarfile
from pathlib import Path
from typing import NamedTuple


class Page(NamedTuple):
    url: str
    html: bytes


class Mail(NamedTuple):
    raw: bytes
    #: ham, spam or phishing.
    label: str


def load_pages(data: Path, name: str = "fundus") -> list[Page]:
    with lzma.open(data / "pages" / f"{name}.jsonl.xz") as lines:
        records = map(json.loads, lines)
        return [Page(r.get("url") or "", r["html"].encode()) for r in records if r.get("html")]


def load_mail(data: Path, name: str, split: str = "test") -> list[Mail]:
    mail = []
    with tarfile.open(data / "mail" / f"{name}.tar.xz") as archive:
        for member in archive:
            if member.name.startswith(f"{split}/") and (file := archive.extractfile(member)):
                mail.append(Mail(file.read(), label=member.name.split("/")[1]))
    return mail
