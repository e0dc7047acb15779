import json

import pytest

from harness.command import run
from harness.hobbies import NEW_TEXTS, texts, write_folders
from harness.samples import CASINO_PAGE

POLICY = """\
version: 1
rules:
  - {name: no games, when: {topics: [chess-960, gambling]}, action: block}
default: allow
"""


def test_an_added_topic_can_be_blocked_beside_the_shipped_ones(tmp_path):
    data, model = write_folders(tmp_path / "data", chess=20, beekeeping=4), tmp_path / "model"
    (data / "chess").rename(data / "Chess 960")
    (data / "beekeeping" / "photo.png").write_bytes(b"\0")
    (policy := tmp_path / "policy.yaml").write_text(POLICY)
    pages = (NEW_TEXTS["chess"], CASINO_PAGE.decode(), NEW_TEXTS["beekeeping"])

    trained = run("train", data, "--add", "--output", model)
    lines = "".join(json.dumps({"html": page}) + "\n" for page in pages)
    judged = run("classify", "--json", "--model", model, "--policy", policy, "-", input=lines)

    assert "fold 5 of 5" in trained.stderr
    assert "photo.png: not text" in trained.stderr
    assert trained.stdout.splitlines()[3].split()[:2] == ["chess-960", "20"]
    assert "Too few examples: beekeeping (4)." in trained.stdout
    actions = [json.loads(line)["action"] for line in judged.stdout.splitlines()]
    assert actions == ["block", "block", "allow"]


def test_a_spreadsheet_trains_with_every_setting_given(tmp_path):
    rows = [
        f"{topic};http://{topic}.example/{number};{text}"
        for topic in NEW_TEXTS
        for number, text in enumerate(texts(topic))
    ]
    (sheet := tmp_path / "sheet.csv").write_text("\r\n".join(["Hobby;URL;Text", *rows]), "utf-16")
    (noise := tmp_path / "noise.txt").write_text("chess.example/1\n")

    done = run(
        *("train", sheet, "-o", tmp_path / "model", "--json", "--closed", "--label-field", "hobby"),
        *("--representation", "stem-episodes+links", "--language", "english", "--units", "block"),
        *("--support", 0.1, "--episode-size", 2, "--neighbours", "modified", "--struck-out", noise),
    )

    report = json.loads(done.stdout)["topics"]
    assert [(each["topic"], each["f1"] > 0.9) for each in report] == [
        ("beekeeping", True),
        ("chess", True),
    ]
    (rubric,) = json.loads((tmp_path / "model" / "model.json").read_text())["rubrics"]
    assert rubric["representation"]["units"] == ["block"]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (("missing", "-o", "model"), "missing: no such file"),
        (("data", "-o", "data"), "would be lost"),
        (("data", "-o", "model", "--representation", "stem"), "Use one of"),
    ],
)
def test_a_mistake_gets_one_line(tmp_path, arguments, cause):
    write_folders(tmp_path / "data", chess=2)

    done = run("train", *arguments, cwd=tmp_path)

    assert done.returncode == 1
    assert cause in done.stderr.splitlines()[-1]
    assert "Traceback" not in done.stderr
    assert [each.name for each in tmp_path.iterdir()] == ["data"]
