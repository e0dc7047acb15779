import json
import resource
import shutil
from pathlib import Path

import numpy as np
import psutil
import pytest

from harness.command import run
from rubricator.classifier.errors import ModelError
from rubricator.classifier.model.folder import read_topics
from rubricator.classifier.model.model import Model
from tests.classifier.model.test_model import DOCUMENTS

CELLS = "rubric-0/cells.npy"


@pytest.fixture
def folder(tmp_path):
    shutil.unpack_archive(Path(__file__).with_name("format-1.tar.xz"), tmp_path)
    return tmp_path / "model"


def test_saved_model_gives_equal_results(model, tmp_path):
    model.save(tmp_path)
    loaded, urls = Model.load(tmp_path), ["https://online-casino.example/"]

    assert read_topics(tmp_path) == loaded.topics == model.topics
    assert list(map(loaded.classify, DOCUMENTS)) == list(map(model.classify, DOCUMENTS))
    assert loaded.classify_urls(urls) == model.classify_urls(urls)


def test_saving_over_a_model_in_use_does_not_disturb_it(model, folder):
    in_use = Model.load(folder)
    before = list(map(in_use.classify, DOCUMENTS))

    model.save(folder)

    assert list(map(in_use.classify, DOCUMENTS)) == before
    assert Model.load(folder).topics == model.topics


def test_a_loaded_model_holds_no_file_open(folder):
    before = psutil.Process().num_fds()
    loaded = Model.load(folder)

    assert psutil.Process().num_fds() <= before
    shutil.rmtree(folder)
    assert loaded.classify(DOCUMENTS[0]).scores


def test_running_out_of_files_is_not_called_damage(folder):
    limits = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (0, limits[1]))
    try:
        with pytest.raises(ModelError) as caught:
            Model.load(folder)
    finally:
        resource.setrlimit(resource.RLIMIT_NOFILE, limits)

    assert str(caught.value).endswith("model.json: Too many open files.")


def rewritten(name, change):
    return lambda folder: (folder / name).write_bytes(change((folder / name).read_bytes()))


def described(change):
    def edit(text):
        description = json.loads(text)
        change(description)
        return json.dumps(description).encode()

    return rewritten("model.json", edit)


def first_rubric(**fields):
    return described(lambda description: description["rubrics"][0].update(fields))


DAMAGE = {
    "no folder": (shutil.rmtree, "not a model folder"),
    "no description": (lambda folder: (folder / "model.json").unlink(), "not a model folder"),
    "newer format": (described(lambda d: d.update(format=2)), "format 2 .* Upgrade"),
    "description cut short": (rewritten("model.json", lambda text: text[:99]), "cannot be read"),
    "description of noise": (rewritten("model.json", lambda _: b"\xff\x00\xfe"), "cannot be read"),
    "description a list": (rewritten("model.json", lambda _: b"[]"), "cannot be read"),
    "description nested": (rewritten("model.json", lambda _: b"[" * 10**6), "cannot be read"),
    "no checksums": (described(lambda d: d.pop("checksums")), "incomplete"),
    "unlisted array": (described(lambda d: d["checksums"]["urls-0"].pop("cuts")), "incomplete"),
    "rubrics of another type": (described(lambda d: d.update(rubrics=7)), "incomplete"),
    "a rubric lost": (described(lambda d: d["rubrics"].pop()), "damaged"),
    "a topic renamed": (described(lambda d: d["topics"].insert(0, "other")), "topics"),
    "a topic too few": (first_rubric(topics=["chess"]), "do not fit"),
    "unknown kind": (first_rubric(kinds=["video"]), "video"),
    "other inputs": (first_rubric(extra="signs"), "do not fit"),
    "missing array": (lambda folder: (folder / CELLS).unlink(), "cells.npy"),
    "empty array": (rewritten(CELLS, lambda _: b""), "cells.npy is cut short"),
    "array cut short": (rewritten(CELLS, lambda data: data[:-9]), "cells.npy is cut short"),
    "broken header": (rewritten(CELLS, lambda data: data.replace(b"}", b"(", 1)), "cells.npy"),
    "flipped bit": (rewritten(CELLS, lambda d: d[:-1] + bytes([d[-1] ^ 1])), "checksum"),
    "another type": (rewritten(CELLS, lambda data: data.replace(b"|i1", b"|u1", 1)), "checksum"),
    "another array": (lambda f: shutil.copy(f / "rubric-1/cells.npy", f / CELLS), "checksum"),
    "pickle": (lambda folder: np.save(folder / CELLS, np.array([{}])), "cells.npy"),
}


@pytest.mark.parametrize("name", DAMAGE)
def test_damage_is_refused_in_one_clear_line(folder, name):
    damage, cause = DAMAGE[name]
    damage(folder)

    with pytest.raises(ModelError, match=cause) as caught:
        Model.load(folder)

    assert str(caught.value).startswith(f"{folder}: ")
    assert "\n" not in str(caught.value)


@pytest.mark.parametrize("name", ["no folder", "newer format", "flipped bit"])
def test_command_prints_that_line_and_no_traceback(folder, name):
    DAMAGE[name][0](folder)

    done = run("classify", "--model", folder, "https://example.org/")

    assert (done.returncode, done.stdout) == (1, "")
    (line,) = done.stderr.splitlines()
    assert str(folder) in line
