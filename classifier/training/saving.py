"""Writing a trained model's folder: whole or not at all, and never over anything but a model."""

import ctypes
import os
import shutil
import tempfile
from pathlib import Path

from rubricator.classifier.disk import sync
from rubricator.classifier.errors import InputError, ModelError
from rubricator.classifier.model.folder import DESCRIPTION, SHIPPED, read_description
from rubricator.classifier.training.card import CARD, NOTICE, card_of, notice_of
from rubricator.classifier.training.own_topics import Trained

_AT_FDCWD, _RENAME_EXCHANGE = -100, 2


def check_output(folder: Path) -> None:
    """Raise InputError unless a model may be written there. Call it before a long training."""
    if folder.resolve() == SHIPPED.resolve():
        raise InputError(f"{folder} is the shipped model. Name another folder.")
    above = next(parent for parent in folder.resolve().parents if parent.exists())
    if not (above.is_dir() and os.access(above, os.W_OK)):
        raise InputError(f"{folder}: cannot write in {above}. Name another folder.")
    if folder.is_file():
        raise InputError(f"{folder} is a file, and a model is a folder. Give another name.")
    if folder.exists() and (foreign := _foreign_files(folder)):
        raise InputError(
            f"{folder} holds {foreign[0]}, which is no part of a model and would be lost. "
            "Name a new folder, an empty one or a model to replace."
        )


def _foreign_files(folder: Path) -> list[str]:
    try:
        groups = read_description(folder)["checksums"]
        own = {f"{group}/{name}.npy" for group in groups for name in groups[group]}
        own |= {*groups, DESCRIPTION, CARD, NOTICE}
    except (ModelError, KeyError, TypeError):
        groups, own = {}, set()
    entries = [
        *folder.iterdir(),
        *(each for group in groups for each in (folder / group).glob("*")),
    ]
    return sorted({each.relative_to(folder).as_posix() for each in entries} - own - {".DS_Store"})


def save_trained(trained: Trained, folder: Path) -> None:
    """A daemon that watches the folder sees the old model or the new one."""
    check_output(folder)
    folder = folder.resolve()
    folder.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=f".{folder.name}-", dir=folder.parent) as scratch:
        new = Path(scratch, "new")
        trained.model.save(new)
        (new / CARD).write_text(card_of(trained), "utf-8")
        (new / NOTICE).write_text(notice_of(trained), "utf-8")
        for path in (*new.rglob("*"), new):
            sync(path)
        if folder.exists():
            shutil.copymode(folder, new)
            _exchange(new, folder)
        else:
            new.rename(folder)
        sync(folder.parent)


def _exchange(new: Path, folder: Path) -> None:
    """In one step where the system can (renameat2 of Linux), and otherwise in two."""
    swap = getattr(ctypes.CDLL(None), "renameat2", None)
    if swap and swap(_AT_FDCWD, bytes(new), _AT_FDCWD, bytes(folder), _RENAME_EXCHANGE) == 0:
        return
    old = folder.rename(new.with_name("old"))
    try:
        new.rename(folder)
    except BaseException:
        old.rename(folder)
        raise
