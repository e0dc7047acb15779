"""TELL: a user's correction of a message, or its undoing.

It holds for that user alone, unless that is root or the account that we run as.
"""

from rubricator.classifier.corrections.correction import TopicLabels
from rubricator.classifier.errors import InputError
from rubricator.classifier.reading.mail.message import read_mail
from rubricator.plugins.judge.learning import (
    HAM,
    SPAM,
    Statement,
    correct_document,
    login_name,
    questions_of,
    save,
)
from rubricator.plugins.mail.spamd.request import Request, RequestError, Status
from rubricator.plugins.mail.spamd.response import success
from rubricator.plugins.runtime import Runtime
from rubricator.plugins.store.rows import Correction

_LABELS = {"spam": SPAM, "ham": HAM}


def tell(request: Request, runtime: Runtime) -> bytes:
    """It blocks. Only the `local` database exists: nothing is reported to anyone."""
    learn, forget = ("local" in request.headers.get(name, "") for name in ("set", "remove"))
    labels = _LABELS.get(request.headers.get("message-class", "").lower(), {})
    if learn and (forget or not labels):
        raise RequestError(Status.EX_PROTOCOL, "Set needs a Message-class, and no Remove")
    user = request.headers.get("user", "")
    # Without -u, spamc sends the name of whoever runs it.
    recipient = "" if user in ("root", login_name()) else user
    document, table = read_mail(request.message), runtime.store.corrections

    def corrections(said: TopicLabels) -> list[Correction]:
        statement = Statement(said, author=user or "spamc", recipient=recipient)
        return correct_document(document, statement, "a message from spamc")

    try:
        asked = {question for each in corrections(HAM) for question in questions_of(each)}
        earlier = {row.id for row in table.all() if questions_of(row)[0] in asked}
        numbers = set(save(runtime.store, corrections(labels))) if learn else set()
    except InputError as error:
        raise RequestError(Status.EX_DATAERR, str(error)) from error
    if numbers == earlier or not (learn or forget):
        return success([])
    # Saying "spam" after "ham" also takes back "not phishing".
    table.remove([row.id for row in table.all() if row.id in earlier - numbers])
    return success(["DidSet: local" if learn else "DidRemove: local"])
