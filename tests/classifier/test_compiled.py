import os
import subprocess
import sys

import pytest

HEAD = "from rubricator.classifier.compiled import compiled, inner\n"
LOOP = """
import sys
from step import step

@compiled
def loop(number):
    return step(number)

print(loop(1), "cached" if loop.stats.cache_hits else "compiled", "scipy.linalg" in sys.modules)
"""


@pytest.fixture
def install(tmp_path):
    """Source that cannot have a cache beside it. A file is in the way, which stops root too."""
    (tmp_path / "__pycache__").touch()
    (tmp_path / "loop.py").write_text(HEAD + LOOP)
    (tmp_path / "step.py").write_text(HEAD + "@compiled\ndef step(number): return number + 1")
    return tmp_path


def run_loop(install, cache):
    environment = os.environ | {"XDG_CACHE_HOME": str(install / cache), "NUMBA_CACHE_DIR": ""}
    command = [sys.executable, install / "loop.py"]
    return subprocess.check_output(command, env=environment, text=True).split()


@pytest.mark.parametrize("decorator", ["@compiled", "@inner"])
def test_read_only_install_is_cached_until_code_that_it_calls_changes(install, decorator):
    (install / "step.py").write_text(f"{HEAD}{decorator}\ndef step(number): return number + 1")
    assert run_loop(install, "cache")[:2] == ["2", "compiled"]
    assert run_loop(install, "cache") == ["2", "cached", "False"]

    (install / "step.py").write_text(f"{HEAD}{decorator}\ndef step(number): return number + 2")
    assert run_loop(install, "cache")[:2] == ["3", "compiled"]


def test_code_runs_with_nowhere_to_cache_it(install):
    assert run_loop(install, "__pycache__/impossible")[:2] == ["2", "compiled"]
