"""TELL: a client's correction of a message, or its undoing."""

from rubricator.classifier.corrections.sketch import sketch_of
from rubricator.classifier.errors import InputError
from rubricator.classifier.reading.mail.message import read_mail
from rubricator.plugins.judge.learning import HAM, SPAM, correct_document, save
from rubricator.plugins.mail.spamd.request import Request, RequestError, Status
from rubricator.plugins.mail.spamd.response import success
from rubricator.plugins.runtime import Runtime

_LABELS = {"spam": SPAM, "ham": HAM}


def tell(request: Request, runtime: Runtime) -> bytes:
    """It blocks. Only the `local` database exists: nothing is reported to anyone."""
    learn, forget = ("local" in request.headers.get(name, "") for name in ("set", "remove"))
    labels = _LABELS.get(request.headers.get("message-class", "").lower(), {})
    if learn and (forget or not labels):
        raise RequestError(Status.EX_PROTOCOL, "Set needs a Message-class, and no Remove")
    document = read_mail(request.message)
    sketch = sketch_of(document)
    corrections = runtime.store.corrections
    earlier = [
        row
        for row in corrections.all()
        if row.sketch == sketch and row.kind == document.kind and row.topic in HAM
    ]
    if forget and earlier:
        corrections.remove([row.id for row in earlier])
        return success(["DidRemove: local"])
    if learn and {row.topic: row.present for row in earlier} != labels:
        try:
            save(runtime.store, correct_document(document, labels, "a message from spamc"))
        except InputError as error:
            raise RequestError(Status.EX_DATAERR, str(error)) from error
        if earlier:
            corrections.remove([row.id for row in earlier])
        return success(["DidSet: local"])
    return success([])
