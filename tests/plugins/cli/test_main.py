import re
import subprocess
import sys

import pytest

from harness.command import run
from rubricator.plugins.cli import main


def call(monkeypatch, *arguments):
    monkeypatch.setattr(sys, "argv", ["rubricator", *arguments])
    with pytest.raises(SystemExit) as end:
        main.main()
    return end.value.code


def test_version():
    assert re.fullmatch(r"rubricator \d+\.\d+\S*\n", run("--version").stdout)


def test_help_imports_nothing_heavy():
    done = run("--help", env={"PYTHONPROFILEIMPORTTIME": 1})
    assert "quarantine" in done.stdout
    assert "typer" in done.stderr
    assert not re.search("numpy|mitmproxy|sqlalchemy|pydantic", done.stderr)


@pytest.mark.parametrize("command", [*main._DAEMONS, *main._TOOLS])
def test_every_listed_command_has_help(command, monkeypatch, capsys):
    assert call(monkeypatch, command, "--help") == 0
    assert f"rubricator {command}" in capsys.readouterr().out


def test_misspelt_command_gets_a_suggestion(monkeypatch, capsys):
    assert call(monkeypatch, "clasify") == 2
    assert "'classify'" in capsys.readouterr().err


def test_missing_file_is_one_line_that_a_terminal_will_not_obey(monkeypatch):
    message = call(monkeypatch, "smtp", "--config", "gone\x1b[2J")
    assert message == r"gone\x1b[2J: No such file or directory"


def test_missing_extra_is_named(tmp_path):
    data = tmp_path / "data.svm"
    data.write_text("0 1:1\n1 2:1\n")
    without = "import sys; sys.modules.update(scipy=None, sklearn=None)"
    program = f"{without}; import {main.__name__} as m; m.main()"
    command = [sys.executable, "-c", program, "evaluate", "--train", data, "--test", data]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 1
    assert done.stderr.endswith("pip install '.[train]'\n")
