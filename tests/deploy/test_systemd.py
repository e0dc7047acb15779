import subprocess
from pathlib import Path

import pytest

from harness.command import COMMAND
from harness.programs import require
from rubricator.plugins.daemon.plan import SERVED, make_plan
from rubricator.plugins.settings.loading import gather

FOLDER = Path(__file__).parents[2] / "deploy/systemd"


@pytest.fixture
def unit(tmp_path):
    """The shipped unit, pointed at this installation."""
    text = (FOLDER / "rubricator@.service").read_text()
    path = tmp_path / "rubricator@serve.service"
    path.write_text(text.replace("/opt/rubricator/bin/rubricator", COMMAND))
    return path


def analyze(*arguments):
    return subprocess.run([require("systemd-analyze"), *arguments], capture_output=True, text=True)


def test_systemd_has_no_complaint(unit):
    done = analyze("verify", unit)
    assert done.returncode == 0, done.stderr
    assert unit.name not in done.stderr


def test_systemd_rates_the_exposure_at_most_2_of_10(unit):
    done = analyze("security", "--offline=true", "--threshold=20", unit)
    assert done.returncode == 0, done.stdout + done.stderr


def test_example_settings_are_valid():
    assert tuple(make_plan("serve", gather(FOLDER / "settings.yaml", {})).front_ends) == SERVED
