from pathlib import Path

import pytest

from rubricator.plugins.cli.mail_folders import MailFolders

FOLDERS = ("", ".Archive", ".Sent", ".Trash", ".Junk", ".INBOX.Spam", ".Ind&AOk-sirables")


def learnt(root, folders, named, *, as_spam):
    for folder in folders:
        for name in ("cur", "new"):
            Path(root, folder, name).mkdir(parents=True)
    chooser = MailFolders(str(root / named), as_spam=as_spam)
    below = [folder for folder in folders if folder == named or not named]
    return [each for each in below if not chooser.leaves_out(str(root / each / "cur/1.spam"))]


@pytest.mark.parametrize(
    ("folders", "named", "as_spam", "expected"),
    [
        (FOLDERS, "", False, FOLDERS[:3]),
        (FOLDERS, "", True, FOLDERS[4:]),
        (FOLDERS[:4], "", True, [""]),
        (FOLDERS, ".Junk", False, [".Junk"]),
        (FOLDERS, ".Trash", True, [".Trash"]),
    ],
)
def test_folders_that_say_the_opposite_are_left_out(tmp_path, folders, named, as_spam, expected):
    assert learnt(tmp_path, folders, named, as_spam=as_spam) == list(expected)


def test_an_mbox_counts_as_a_folder_but_a_message_does_not(tmp_path):
    chooser = MailFolders(str(tmp_path), as_spam=False)

    assert chooser.leaves_out(f"{tmp_path}/Junk E-mail#3")
    assert not chooser.leaves_out(f"{tmp_path}/spam-or-not.eml")
