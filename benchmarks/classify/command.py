"""The command itself: start-up, also from a read-only install, and large folders and mboxes."""

import compileall
import json
import lzma
import os
import re
import shutil
import subprocess
import tempfile
import time
from collections.abc import Sequence
from itertools import cycle, islice
from pathlib import Path
from typing import Any

import psutil

from benchmarks.classify.timing import data_folder
from benchmarks.support.data import load_mail, load_pages
from benchmarks.support.table import print_table
from harness.command import COMMAND

SOURCE = Path(__file__).parents[2]
SIZES = (10_000, 100_000)
POLICY = "version: 1\nrules:\n  - {name: bets, when: {topics: [gambling]}, action: block}\n"


def run(
    *arguments: object, prefix: Sequence[str] = (), **options: Any
) -> tuple[float, float, float]:
    """Wall and CPU seconds, and the most megabytes that the main process held."""
    start, resident = time.perf_counter(), 0
    command = [*prefix, COMMAND, *map(str, arguments)]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, **options) as process:
        # The peak that wait4 reports would include this process's own, from before the exec.
        watched = psutil.Process(process.pid)
        while not (ended := os.wait4(process.pid, os.WNOHANG))[0]:
            resident = max(resident, watched.memory_info().rss)
            time.sleep(0.01)
    _, status, usage = ended
    if status:
        raise subprocess.CalledProcessError(os.waitstatus_to_exitcode(status), command)
    return time.perf_counter() - start, usage.ru_utime + usage.ru_stime, resident / 1e6


def read_only_install(folder: Path) -> dict[str, Any]:
    """Options for running a copy that its user cannot write to, with an empty home folder."""
    package, home = folder / "site" / "rubricator", folder / "home"
    for name in ("classifier", "policies", "plugins"):
        shutil.copytree(SOURCE / name, package / name, ignore=shutil.ignore_patterns("__pycache__"))
    compileall.compile_dir(package, quiet=1)
    home.mkdir()
    # Permissions would not stop root, so the copy is mounted read-only, for this command alone.
    script = 'mount --bind -o ro "$0" "$0" && exec "$@"'
    return {
        "prefix": ["unshare", "--map-root-user", "--mount", "sh", "-c", script, str(package)],
        "env": {"PYTHONPATH": str(package.parent), "HOME": str(home), "PATH": os.environ["PATH"]},
        "cwd": folder,
    }


def time_start_up(data: Path, folder: Path) -> None:
    (folder / "page.html").write_bytes(load_pages(data)[0].html)
    (folder / "mail.eml").write_bytes(load_mail(data, "foff-inbox")[0].raw)
    (folder / "policy.yaml").write_text(POLICY)
    commands = ("classify page.html", "classify mail.eml", "policy check policy.yaml")
    installs = {"": {"cwd": folder}, ", read-only install": read_only_install(folder)}
    first = run(*commands[0].split(), **installs[", read-only install"])
    rows = [[f"`{commands[0]}`, first use ever", *first]]
    for install, options in installs.items():
        for command in commands:
            best = min(run(*command.split(), **options) for _ in range(4))
            rows.append([f"`{command}`{install}", *best])
    print_table(["Start-up", "Seconds", "CPU seconds", "MB resident"], rows)


def time_archives(data: Path, folder: Path) -> None:
    messages = [mail.raw for mail in load_mail(data, "spamassassin")]
    separator = b"From sender@example.org Tue Mar  3 09:15:00 2026\n"
    quoted = [separator + re.sub(rb"(?m)^From ", b">From ", raw) + b"\n\n" for raw in messages]
    rows = []
    for size in SIZES:
        files, mbox = folder / f"folder-{size}", folder / f"mbox-{size}"
        files.mkdir()
        for number, raw in enumerate(islice(cycle(messages), size)):
            (files / f"{number}.eml").write_bytes(raw)
        with mbox.open("wb") as file:
            file.writelines(islice(cycle(quoted), size))
        for name, path, workers in (("folder", files, 1), ("mbox", mbox, 1), ("mbox", mbox, 2)):
            seconds, cpu, megabytes = run("classify", "--json", "--workers", workers, path)
            rows.append([f"{name} of {size:,}", workers, seconds, cpu * 1000 / size, megabytes])
    print_table(["Messages", "Workers", "Seconds", "CPU ms each", "MB resident"], rows)


def time_urls(data: Path, folder: Path) -> None:
    with lzma.open(data / "urls" / "dmoz.jsonl.xz") as lines:
        urls = [json.loads(line)["url"] for line in islice(lines, SIZES[-1])]
    rows = []
    for size in SIZES:
        records = ({"id": n, "url": url} for n, url in enumerate(islice(cycle(urls), size)))
        (folder / "urls.jsonl").write_text("".join(json.dumps(each) + "\n" for each in records))
        seconds, cpu, megabytes = run("classify", "--json", folder / "urls.jsonl")
        rows.append([f"{size:,}", seconds, cpu * 1e6 / size, megabytes])
    print_table(["URLs in a .jsonl file", "Seconds", "CPU µs each", "MB resident"], rows)


def main() -> None:
    data = data_folder(__doc__)
    with tempfile.TemporaryDirectory() as folder:
        time_start_up(data, Path(folder))
        time_archives(data, Path(folder))
        time_urls(data, Path(folder))


if __name__ == "__main__":
    main()
