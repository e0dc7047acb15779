"""Which folders inside a mailbox `learn` leaves out, because their names say the opposite."""

import re
from pathlib import Path

from rubricator.classifier.datasets.inputs import is_maildir

# Maildir++ names are in IMAP's form of UTF-7: the last two are "spam" in Russian and Chinese.
_JUNK = re.compile(
    r"(?i)(?:junk|spam|bulk|phishing|quarantine|ongewenst|unerw|correo no deseado|no deseado"
    r"|lixo eletr|posta indesiderata|(?:courrier )?ind(?:é|&AOk-)sirable|pourriel"
    r"|спам|垃圾|迷惑|&BCEEPwQwBDw-|&V4NXPp|&j,dg0).*"
)
_TRASH = re.compile(
    r"(?i)trash|bin|deleted.*|expunged|papierkorb|gel(?:ö|&APY-)schte.*|corbeille|papelera|cestino"
    r"|lixeira|prullenbak|корзина|&BBoEPgRABDcEOAQ9BDA-"
)
_WANTED = re.compile(r"(?i)inbox|sent.*|drafts?|archives?|ham|(?:not|non|no)[ _-]?(?:spam|junk)")


class MailFolders:
    """The folders below one that the user named. That one is taken at their word."""

    def __init__(self, argument: str, *, as_spam: bool) -> None:
        self._root, self._as_spam = Path(argument), as_spam
        self._is_maildir = is_maildir(argument)
        # Where a Maildir has a junk folder, the rest of it is somebody's wanted mail.
        self._is_sorted = self._is_maildir and any(
            _JUNK.fullmatch(name) for path in self._root.iterdir() for name in path.name.split(".")
        )
        self._is_sorted &= not any(map(_JUNK.fullmatch, self._root.absolute().name.split(".")))

    def leaves_out(self, message: str) -> str:
        """The folder for whose sake a message, given by its id, is left out; empty if it is not."""
        mbox, _, number = message.rpartition("#")
        folder = Path(mbox) if mbox and number.isdecimal() else Path(message).parent
        if not folder.is_relative_to(self._root):
            return ""
        if folder.name in ("cur", "new") and folder != self._root:
            folder = folder.parent
        parts = folder.relative_to(self._root).parts
        names = [name for part in parts for name in part.split(".")]
        is_junk = any(map(_JUNK.fullmatch, names))
        is_trash = any(map(_TRASH.fullmatch, names))
        if not self._as_spam:
            return str(folder) if is_junk or is_trash else ""
        is_wanted = self._is_sorted or (self._is_maildir and parts)
        is_wanted = is_wanted or is_trash or any(map(_WANTED.fullmatch, names))
        return str(folder) if is_wanted and not is_junk else ""
