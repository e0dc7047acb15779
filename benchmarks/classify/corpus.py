"""Check that every message of the data folder is read, with the expected text where it is given."""

import json
import re
import sys
from pathlib import Path

from selectolax.lexbor import LexborHTMLParser

from benchmarks.classify.timing import data_folder
from benchmarks.support.data import load_mail
from benchmarks.support.table import print_table
from fuzz.properties import check_document
from rubricator.classifier.document import Document
from rubricator.classifier.reading.mail.message import read_mail


def read(raw: bytes) -> Document:
    document = read_mail(raw)
    check_document(document)
    return document


def words(text: str) -> set[str]:
    return set(re.findall(r"\w+", text))


def differences(document: Document, expected: Path) -> list[str]:
    """The other parser gives each body as text and as HTML. We must have all of one of the two."""
    wanted = json.loads(expected.read_text())
    found = []
    # It leaves a replacement character where we guess the charset.
    subject = re.escape(" ".join((wanted.get("subject") or "").split())).replace("\ufffd", ".")
    if not re.fullmatch(subject, document.title):
        found.append(f"{expected.stem}: the subject is {document.title!r}")
    ours = words(" ".join([document.text, document.margins, document.hidden, *document.links]))
    pages = [LexborHTMLParser(html).text(separator=" ") for html in wanted["html"] if html]
    forms = (" ".join(filter(None, wanted["text"])), " ".join(pages))
    if missing := min((words(form) - ours for form in forms), key=len):
        found.append(f"{expected.stem}: {sorted(missing)} not read")
    return found


def main() -> None:
    data = data_folder(__doc__)
    groups, problems, compared = {}, [], 0
    for folder in sorted(path for path in (data / "mime").iterdir() if path.is_dir()):
        documents = {path: read(path.read_bytes()) for path in sorted(folder.glob("*.eml"))}
        groups[f"mime/{folder.name}"] = list(documents.values())
        for expected in sorted(folder.glob("*.json")):
            problems += differences(documents[expected.with_suffix(".eml")], expected)
            compared += 1
    for archive in sorted((data / "mail").glob("*.tar.xz")):
        name = archive.name.removesuffix(".tar.xz")
        mail = load_mail(data, name, "train") + load_mail(data, name, "test")
        groups[f"mail/{name}"] = [read(message.raw) for message in mail]
    rows = (
        [
            name,
            len(group),
            sum(not each.text for each in group),
            sum(each.partial for each in group),
        ]
        for name, group in groups.items()
    )
    print_table(["Source", "Read", "Without text", "Partial"], rows)
    print(f"{sum(map(len, groups.values())):,} read; {compared} compared with their expected text.")
    sys.exit("\n".join(problems) or None)


if __name__ == "__main__":
    main()
