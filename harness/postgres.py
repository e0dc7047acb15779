"""A real PostgreSQL server on loopback, which a test can stop or freeze."""

import itertools
import os
import shutil
import signal
import subprocess
import tempfile
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil
import psycopg

from harness.programs import PATIENCE, free_port, require, wait_until


class Postgres:
    def __enter__(self):
        initdb = require("initdb")
        # The server refuses to run as root.
        self._user = "nobody" if os.geteuid() == 0 else None
        self._folder = Path(tempfile.mkdtemp(prefix="rubricator-postgres-"))
        if self._user:
            shutil.chown(self._folder, self._user)
        subprocess.run(
            [
                initdb,
                "-D",
                "data",
                "-U",
                "filter",
                "-A",
                "trust",
                "-E",
                "UTF8",
                "--no-locale",
                "-N",
            ],
            user=self._user,
            cwd=self._folder,
            check=True,
            capture_output=True,
        )
        self.port = free_port()
        self._numbers = itertools.count()
        self.start()
        return self

    def __exit__(self, *_):
        self.stop()
        shutil.rmtree(self._folder)

    def start(self):
        self._process = subprocess.Popen(
            [require("postgres"), "-D", "data", "-p", str(self.port), "-h", "127.0.0.1", "-k", ""],
            user=self._user,
            cwd=self._folder,
            stderr=subprocess.DEVNULL,
        )
        wait_until(self._answers, "PostgreSQL")

    def stop(self):
        self._process.send_signal(signal.SIGINT)
        self._process.wait(PATIENCE)

    def url(self, name):
        return f"postgresql://filter:s3cret@127.0.0.1:{self.port}/{name}"

    def execute(self, sql, name="postgres"):
        with psycopg.connect(self.url(name), autocommit=True) as connection:
            connection.execute(sql)

    def new_database(self):
        name = f"filter{next(self._numbers)}"
        self.execute(f"CREATE DATABASE {name}")
        return self.url(name)

    @contextmanager
    def stopped(self):
        self.stop()
        try:
            yield
        finally:
            self.start()

    @contextmanager
    def frozen(self):
        """The kernel still accepts connections and bytes, but nothing answers."""
        server = psutil.Process(self._process.pid)
        server.suspend()
        processes = [server, *server.children()]
        try:
            _signal_all(processes, signal.SIGSTOP)
            yield
        finally:
            _signal_all(processes, signal.SIGCONT)

    def _answers(self):
        assert self._process.poll() is None, "PostgreSQL did not start"
        with suppress(psycopg.OperationalError):
            self.execute("SELECT 1")
            return True
        return False


def _signal_all(processes, number):
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            process.send_signal(number)
