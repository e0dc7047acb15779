"""The installed `rubricator` command, run as a user runs it."""

import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path

import psutil

from harness.programs import PATIENCE, wait_until

COMMAND = str(Path(sys.executable).with_name("rubricator"))


def _environment(env):
    return os.environ | {name: str(value) for name, value in (env or {}).items()}


def run(*arguments, input=b"", env=None, cwd=None):
    """Run to the end. `input` is text or bytes; the output is text."""
    done = subprocess.run(
        [COMMAND, *map(str, arguments)],
        input=input.encode() if isinstance(input, str) else input,
        env=_environment(env),
        cwd=cwd,
        capture_output=True,
        timeout=2 * PATIENCE,
    )
    done.stdout, done.stderr = done.stdout.decode(), done.stderr.decode()
    return done


class Daemon:
    """A serving command: ready on entering the context, and stopped on leaving it."""

    def __init__(self, *arguments, env=None, cwd=None):
        self._command = [COMMAND, *map(str, arguments)]
        self._env, self._cwd = env, cwd

    def __enter__(self):
        self._folder = tempfile.TemporaryDirectory()
        self._log = Path(self._folder.name) / "output"
        with self._log.open("ab") as log:
            self.process = subprocess.Popen(
                self._command,
                env=_environment(self._env),
                cwd=self._cwd,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
            )
        self.pid = self.process.pid
        try:
            wait_until(lambda: "\nReady." in self.output or self.process.poll() is not None)
            assert self.process.poll() is None, f"the daemon did not start:\n{self.output}"
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_):
        try:
            self.stop()
        finally:
            self.process.kill()
            self._last_output = self.output
            self._folder.cleanup()

    @property
    def output(self):
        """Standard output and error so far."""
        return self._log.read_text(errors="replace") if self._log.exists() else self._last_output

    def port(self, front_end):
        return int(re.search(rf"^{front_end} listening on \S+:(\d+)$", self.output, re.M)[1])

    def workers(self):
        return [child.pid for child in psutil.Process(self.pid).children()]

    def stop(self):
        """Send SIGTERM and return the exit status."""
        self.process.terminate()
        return self.process.wait(PATIENCE)
