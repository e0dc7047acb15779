"""Mail sent through the daemon while one thing after another goes wrong, and a ledger of it all.

The senders act as mail servers do: they try again after a 4xx or a lost connection.
"""

import hashlib
import itertools
import os
import random
import shutil
import signal
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from functools import partial

import psutil

from harness.command import Daemon
from harness.mail.client import READER, SENDER, Client
from harness.mail.next_hop import NextHop
from harness.mail.serving import BLOCK, KEEP, POLICY
from harness.programs import PATIENCE, wait_until
from rubricator.classifier.model.folder import SHIPPED
from rubricator.plugins.store import Store

CLIENTS = 8
_MARK = b"X-Ledger: "
_THEIRS = "says the next hop"


def _entries(raw, recipients):
    """What the ledger knows a copy by: its recipient and the hash of all that its sender sent."""
    digest = hashlib.sha256(raw[raw.find(_MARK) :]).digest()
    return [(digest, recipient) for recipient in recipients]


class _MoodyHop(NextHop):
    def __init__(self):
        super().__init__()
        self.copies = Counter()
        self.mood = ""
        self._lock = threading.Lock()
        self._turn = itertools.count()

    def reply_at_rcpt(self, address):
        wait_until(lambda: self.mood != "stalls at RCPT")
        if self.mood == "refuses some recipients" and address != READER:
            return f"{('550 5.1.1', '450 4.2.0')[next(self._turn) % 2]} No, {_THEIRS}"
        return "250 Ok"

    def reply_at_end(self, address):
        wait_until(lambda: self.mood != "stalls after DATA")
        replies = {
            "answers 4xx": "451 Later",
            "answers 5xx": f"554 No, {_THEIRS}",
            "hangs up": None,
        }
        return replies.get(self.mood, "250 Ok")

    def keep(self, message):
        with self._lock:
            self.copies.update(_entries(message.raw, message.recipients))


class Soak:
    def __init__(self, corpus, count, folder, state, seed=0):
        """If `state` is a file system of its own, it is really filled."""
        self.corpus, self.count, self.state, self.seed = corpus, count, state, seed
        self.policy, self.model = folder / "policy.yaml", folder / "model"
        self.random = random.Random(seed)
        self.hop = _MoodyHop()
        self.promised, self.wrongly_refused = [], []
        self.replies, self.faults = Counter(), Counter()
        self._begun = 0
        self._pressing = False
        self._lock = threading.Lock()

    def run(self, rounds, seconds, first_stall=0):
        """Each fault comes `rounds` times, spread over the messages, and lasts `seconds`.

        The first stall at RCPT lasts `first_stall` seconds more.
        """
        self.policy.write_text(POLICY)
        shutil.copytree(SHIPPED, self.model)
        files = ("--policy", self.policy, "--model", self.model, "--state", self.state)
        with self.hop:
            flags = ("--listen", "127.0.0.1:0", "--relay", self.hop.address, "--workers", 2)
            with Daemon("smtp", *flags, *files) as self.daemon, ThreadPoolExecutor(CLIENTS) as pool:
                self.port = self.daemon.port("smtp")
                plan = [each for _ in range(rounds) for each in self._shuffled_faults()]
                for number, (name, fault) in enumerate(plan, 1):
                    self._goal = round(self.count * number / len(plan))
                    is_first_stall = name.endswith("at RCPT") and not self.faults[name]
                    self._suffer(pool, fault, seconds + first_stall * is_first_stall)
                    self.faults[name] += 1
                wait_until(lambda: "Reloaded" in self.daemon.output)
        return self._audit()

    def _suffer(self, pool, fault, seconds):
        """Send messages up to the goal, and let the fault strike early among them."""
        due = self._begun + (self._goal - self._begun) * self.random.uniform(0.1, 0.4)
        self._settled = False
        senders = [pool.submit(self._send) for _ in range(CLIENTS)]
        try:
            wait_until(lambda: self._begun >= due)
            with fault():
                time.sleep(seconds)
        finally:
            self._settled, self._pressing = True, False
        for sender in senders:
            sender.result()

    def _audit(self):
        kept = Counter()
        with Store.open(self.state) as store:
            for held in store.quarantine.newest(10 * self.count):
                kept.update(_entries(store.quarantine.message(held.reference), held.recipients))
        found = self.hop.copies + kept
        return {
            "messages": self._begun,
            "copies promised with a 250": len(self.promised),
            "delivered": len(self.hop.copies),
            "quarantined": len(kept),
            "lost or altered": sum(entry not in found for entry in self.promised),
            "5xx for a fault of ours": len(self.wrongly_refused),
            "duplicates": found.total() - len(found),
            "tracebacks": self.daemon.output.count("Traceback"),
        }

    def _send(self):
        client = None
        while (number := self._next_number()) is not None:
            choice = random.Random(f"{self.seed} {number}")
            raw = b"%b%d\r\n%b" % (_MARK, number, self.corpus[number % len(self.corpus)])
            sender = choice.choices([SENDER, "", KEEP, BLOCK], [80, 5, 12, 3])[0]
            sender = KEEP if self._pressing else sender
            left = [READER, "second@example.org", "third@example.org"][: choice.randint(1, 3)]
            deadline = time.monotonic() + 2 * PATIENCE
            while left:
                try:
                    client = client or Client(self.port)
                    left = self._attempt(client, raw, sender, left)
                except OSError:
                    self._count("connection lost")
                    client = client and client.__exit__()
                if left:
                    assert time.monotonic() < deadline, f"message {number} is never taken"
                    time.sleep(0.05)
        if client:
            client.__exit__()

    def _next_number(self):
        """None once this fault is over and has had its share of the messages."""
        while True:
            with self._lock:
                if self._begun < self._goal or self._pressing:
                    self._begun += 1
                    return self._begun
            if self._settled:
                return None
            time.sleep(0.05)

    def _attempt(self, client, raw, sender, recipients):
        """Returns the recipients to try again."""
        replies = dict(zip(recipients, client.envelope(sender, recipients), strict=True))
        accepted = [to for to, reply in replies.items() if reply.code == 250]
        last = client.data(raw) if accepted else client.command("RSET")
        if not last.code:
            raise ConnectionError
        replies.update(dict.fromkeys(accepted, last))
        self.promised += _entries(raw, accepted if last.code == 250 else [])
        for reply in set(replies.values()):
            self._count(f"{reply.code} {reply.text[:5]}")
            by_policy = sender == BLOCK and "unwanted" in reply.text
            if reply.code >= 500 and not (by_policy or _THEIRS in reply.text):
                self.wrongly_refused.append(reply)
        return [to for to, reply in replies.items() if reply.code // 100 == 4]

    def _count(self, outcome):
        with self._lock:
            self.replies[outcome] += 1

    def _shuffled_faults(self):
        moods = ("stalls at RCPT", "stalls after DATA", "answers 4xx", "answers 5xx", "hangs up")
        faults = [
            (f"the next hop {mood}", partial(self._mood, mood))
            for mood in (*moods, "refuses some recipients")
        ]
        faults += [
            ("the next hop is down", self._hop_down),
            ("a worker is killed", self._kill),
            ("the disk is full", self._fill_disk if self.state.is_mount() else self._forbid_writes),
            ("the policy is broken, then replaced", self._replace_policy),
            ("the model is removed, then replaced", self._replace_model),
        ]
        return self.random.sample(faults, len(faults))

    @contextmanager
    def _mood(self, mood):
        self.hop.mood = mood
        yield
        self.hop.mood = ""

    @contextmanager
    def _hop_down(self):
        self.hop.__exit__()
        yield
        self.hop.__enter__()

    @contextmanager
    def _kill(self):
        os.kill(self.random.choice(wait_until(self.daemon.workers)), signal.SIGKILL)
        yield

    @contextmanager
    def _fill_disk(self):
        filler = self.state / "filler"
        with self._lock, filler.open("wb", buffering=0) as file, suppress(OSError):
            while True:
                file.write(bytes(1 << 20))
        self._quarantine_until_refused()
        yield
        filler.unlink()

    def _quarantine_until_refused(self):
        """A database has room in its files for a while after the disk has none."""
        refused = self.replies["451 4.3.1"]
        self._pressing = True
        wait_until(lambda: self.replies["451 4.3.1"] > refused)
        self._pressing = False

    @contextmanager
    def _forbid_writes(self):
        """Without root, the nearest thing to a full disk."""
        workers = [psutil.Process(pid) for pid in self.daemon.workers()]
        limits = psutil.Process().rlimit(psutil.RLIMIT_FSIZE)
        for worker in workers:
            worker.rlimit(psutil.RLIMIT_FSIZE, (0, limits[1]))
        self._quarantine_until_refused()
        yield
        for worker in workers:
            worker.rlimit(psutil.RLIMIT_FSIZE, limits)

    @contextmanager
    def _replace_policy(self):
        self.policy.write_text("rules: [")
        yield
        spam = self.random.choice(["tag", "quarantine", "allow"])
        self.policy.write_text(
            POLICY.replace("phishing]}, action: tag", f"phishing]}}, action: {spam}")
        )

    @contextmanager
    def _replace_model(self):
        shutil.rmtree(self.model)
        yield
        shutil.copytree(SHIPPED, self.model, copy_function=shutil.copy)
