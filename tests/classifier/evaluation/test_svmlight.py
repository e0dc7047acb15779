import gzip

import pytest

from rubricator.classifier.errors import InputError
from rubricator.classifier.evaluation.loading import load_vectors
from rubricator.classifier.evaluation.svmlight import is_svmlight, read_svmlight

CLEAN = "3,17 0:0.5 4:1\n 2:1\n3 1:2\n"


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        "# made by a script\n\n" + CLEAN + "\n\n",
        "3 5 18\n" + CLEAN,
        CLEAN.replace(" ", "\t").rstrip(),
    ],
)
def test_file_is_read_however_it_was_saved(tmp_path, text):
    path = tmp_path / "data.txt"
    path.write_bytes(text.encode())

    rows, topics = read_svmlight(path)

    assert is_svmlight(path)
    assert topics == [("3", "17"), (), ("3",)]
    assert rows.toarray().tolist() == [[0.5, 0, 0, 0, 1], [0, 0, 1, 0, 0], [0, 2, 0, 0, 0]]


@pytest.mark.parametrize("line", ["1 5:1 2:1", "1 2:x", "1 2:nan", "sport 2:1", "1 99999999999:1"])
def test_bad_line_is_named(tmp_path, line):
    path = tmp_path / "data.svm"
    path.write_text(CLEAN + line + "\n" + CLEAN)

    with pytest.raises(InputError, match=r"data\.svm:4: "):
        read_svmlight(path)


def test_cut_off_archive_is_refused(tmp_path):
    path = tmp_path / "data.svm.gz"
    path.write_bytes(gzip.compress(CLEAN.encode())[:-10])

    with pytest.raises(InputError, match="cannot be read"):
        read_svmlight(path)


def test_two_files_share_their_columns_however_large_the_numbers(tmp_path):
    (tmp_path / "train").write_text("1 0:1 2000000000:2\n")
    (tmp_path / "test").write_text("10,2 7:3 2000000000:4\n")

    data = load_vectors(tmp_path / "train", tmp_path / "test")

    assert data.content.toarray().tolist() == [[1, 0, 2], [0, 3, 4]]
    assert data.topics == ["1", "2", "10"]
