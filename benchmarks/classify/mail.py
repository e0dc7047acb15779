"""Classifying messages, beside rspamd and bogofilter. Run it as root."""

import resource
import subprocess
import tempfile
import time
from pathlib import Path

from benchmarks.classify.timing import COLUMNS, compare, data_folder, time_each
from benchmarks.support.data import Mail, load_mail
from benchmarks.support.rspamd import running_rspamd
from benchmarks.support.table import print_table
from harness.isolation import isolate
from rubricator.classifier.reading.mail.message import read_mail
from rubricator.plugins.judge.judge import Judge
from rubricator.policies.context import Channel, Context

CORPORA = {
    "Mail of 2002": ["spamassassin"],
    "Modern list mail": ["linux-lists"],
    "Modern mail, much of it HTML": ["linux-lists", "usrp-users", "phishing-pot"],
}
#: Every so-manieth message of a training split teaches the peers.
TRAINING_STEP = 4


def bogofilter(folder: Path, mode: str, mail: list[Mail]) -> list[object]:
    """One process for all messages, which is its cheapest use."""
    with tempfile.TemporaryDirectory() as files:
        paths = [Path(files, str(number)) for number in range(len(mail))]
        for path, message in zip(paths, mail, strict=True):
            path.write_bytes(message.raw)
        before, start = resource.getrusage(resource.RUSAGE_CHILDREN), time.perf_counter()
        command = ["bogofilter", "-C", "-e", "-d", str(folder), mode, "-b"]
        names = "".join(f"{path}\n" for path in paths)
        subprocess.run(command, input=names.encode(), stdout=subprocess.DEVNULL, check=True)
        after, seconds = resource.getrusage(resource.RUSAGE_CHILDREN), time.perf_counter() - start
    cpu = after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime
    return [cpu * 1000 / len(mail), len(mail) / seconds, "", ""]


def main() -> None:
    isolate()
    data = data_folder(__doc__)
    judge = Judge.load()
    ours = {
        "Rubricator: reading, model and policy": lambda raw: judge.mail(raw, Context(Channel.MAIL)),
        "Rubricator: reading alone": read_mail,
    }
    sources = dict.fromkeys(name for names in CORPORA.values() for name in names)
    training = [
        mail for name in sources for mail in load_mail(data, name, "train")[::TRAINING_STEP]
    ]
    with tempfile.TemporaryDirectory() as words, running_rspamd(training) as rspamd:
        bogofilter(Path(words), "-n", [mail for mail in training if mail.label == "ham"])
        bogofilter(Path(words), "-s", [mail for mail in training if mail.label != "ham"])
        for title, names in CORPORA.items():
            mail = [message for name in names for message in load_mail(data, name)]
            raws = [message.raw for message in mail]
            rows = [[name, *row] for name, row in compare(ours, raws, rounds=3).items()]
            before = rspamd.cpu_seconds()
            _, *wall = time_each(rspamd.scan, raws)
            rows.append(["rspamd", (rspamd.cpu_seconds() - before) * 1000 / len(raws), *wall])
            rows.append(["bogofilter", *bogofilter(Path(words), "-TT", mail)])
            size = sum(map(len, raws)) // len(raws) // 1000
            print_table([f"{title} ({len(raws):,} of mean {size} kB)", *COLUMNS], rows)


if __name__ == "__main__":
    main()
