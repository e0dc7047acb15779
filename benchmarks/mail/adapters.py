"""The milter and content filter under Postfix beside rspamd's milter, and spamd beside spamd.

Usage, as root: python -m benchmarks.mail.adapters --data DIR
"""

import re
import shutil
import socket
import subprocess
import tempfile
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, nullcontext
from functools import partial
from pathlib import Path

from benchmarks.mail import load
from benchmarks.support.data import Mail
from benchmarks.support.rspamd import MILTER_PORT, running_rspamd
from benchmarks.support.table import print_table
from harness.isolation import isolate, require_isolation
from harness.mail.servers import postfix
from harness.measure import cpu_seconds, wait_until_idle
from harness.programs import free_port, wait_for_port

_NETWORK_PLUGINS = "URIDNSBL|SPF|Pyzor|Razor2|SpamCop|DKIM|AskDNS|HashBL|DMARC"
_SPAMASSASSIN = """
dns_available no
dns_server 127.0.0.1
skip_rbl_checks 1
bayes_auto_learn 0
bayes_auto_expire 0
bayes_path {folder}/bayes
report_safe 0
"""


def under_postfix(mail: list[bytes], training: list[Mail]) -> None:
    back, rows = free_port(), []
    filtering = ("--relay", f"127.0.0.1:{back}", "--xforward-from", "127.0.0.1")
    with ExitStack() as stack:
        sink = stack.enter_context(load.sink())
        rspamd = stack.enter_context(running_rspamd(training))

        def ours(command: str, *flags: str) -> tuple[int, Callable[[], float]]:
            daemon = stack.enter_context(load.rubricator(command, *flags))
            return daemon.port(command), partial(cpu_seconds, daemon.pid)

        before = ["before-queue.master.cf", "way-back.master.cf"]
        after = ["after-queue.main.cf", "after-queue.master.cf", "way-back.master.cf"]
        contenders = {
            "rspamd's milter": (["milter.main.cf"], MILTER_PORT, rspamd.cpu_seconds),
            "Rubricator's milter": (["milter.main.cf"], *ours("milter")),
            "Rubricator before the queue": (before, *ours("smtp", *filtering)),
            "Rubricator after the queue": (
                after,
                *ours("smtp", *filtering, "--lmtp", "--after-queue"),
            ),
            "none": ([], 0, float),
        }
        for name, (snippets, port, cpu) in contenders.items():
            with postfix(snippets, {10025: port, 10026: back, 10027: port}, sink) as server:
                connect, start = load.over_smtp(server.port, reconnect=True), cpu()
                figures = load.drive(connect, mail, len(mail), cpu)
                # After the queue, the filter's work goes on once the clients have had their 250.
                wait_until_idle(server.pid)
                seconds = (cpu() - start, cpu_seconds(server.pid))
            own, postfixs = (1000 * each / len(mail) for each in seconds)
            rows.append([name, own, *figures[1:], own / (rows[0][1] if rows else own), postfixs])
    print_table(["filter under Postfix", *load.FIGURES, "CPU ratio", "Postfix's CPU ms"], rows)


@contextmanager
def spamassassin(training: list[Mail]) -> Iterator[tuple[int, int]]:
    """Its port and process: one child, trained, with every look-up off."""
    require_isolation()
    with tempfile.TemporaryDirectory() as name:
        folder, port = Path(name), free_port()
        conf = shutil.copytree("/etc/spamassassin", folder / "conf")
        for file in conf.glob("*.pre"):
            file.write_text(
                re.sub(rf"(?m)^loadplugin .*::({_NETWORK_PLUGINS})$", "", file.read_text())
            )
        with (conf / "local.cf").open("a") as settings:
            settings.write(_SPAMASSASSIN.format(folder=folder))
        for label in ("ham", "spam"):
            (folder / label).mkdir()
            alike = [mail for mail in training if (mail.label == "ham") == (label == "ham")]
            for number, mail in enumerate(alike[:250]):
                (folder / label / str(number)).write_bytes(mail.raw)
            learn = [
                "sa-learn",
                "-L",
                f"--siteconfigpath={conf}",
                f"--{label}",
                str(folder / label),
            ]
            subprocess.run(learn, check=True, capture_output=True)
        subprocess.run(["chown", "-R", "debian-spamd", name], check=True)
        flags = "-L -x -u debian-spamd -i 127.0.0.1 -m 1 --min-children=1 -s null"
        command = ["spamd", *flags.split(), "--max-conn-per-child=100000", f"--port={port}"]
        command.append(f"--siteconfigpath={conf}")
        with subprocess.Popen(command, stderr=subprocess.DEVNULL) as process:
            try:
                wait_for_port(port)
                wait_until_idle(process.pid)
                yield port, process.pid
            finally:
                process.terminate()


def _ask_spamd(port: int, raw: bytes) -> None:
    with socket.create_connection(("127.0.0.1", port), timeout=300) as client:
        client.sendall(b"PROCESS SPAMC/1.5\r\nContent-length: %d\r\n\r\n%b" % (len(raw), raw))
        client.shutdown(socket.SHUT_WR)
        with client.makefile("rb") as response:
            if not response.read().startswith(b"SPAMD/1.1 0 EX_OK"):
                raise RuntimeError("a message was not scanned")


def beside_spamd(mail: list[bytes], training: list[Mail]) -> None:
    rows = []
    with spamassassin(training) as peer, load.rubricator("spamd") as daemon:
        contenders = {
            "SpamAssassin": (*peer, len(mail)),
            "Rubricator": (daemon.port("spamd"), daemon.pid, 20 * len(mail)),
        }
        for name, (port, pid, count) in contenders.items():
            connect = partial(nullcontext, partial(_ask_spamd, port))
            figures = load.drive(connect, mail, count, partial(cpu_seconds, pid), clients=1)
            rows.append([name, *figures, figures.cpu / (rows[0][1] if rows else figures.cpu)])
    print_table(["spamd, one client", *load.FIGURES, "CPU ratio"], rows)


def main() -> None:
    data = load.arguments(__doc__).parse_args().data
    isolate()
    mail, training = load.messages(data, "modern"), load.training(data)
    under_postfix(mail, training)
    beside_spamd(mail[:100], training)


if __name__ == "__main__":
    main()
