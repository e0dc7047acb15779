"""Keeps worker processes running. The parent handles no traffic, so little can bring it down.

A worker that fails at the first start fails the daemon. One that dies later is replaced, more
slowly each time that it dies early. Workers end when their parent does, however that happens.
"""

import logging
import multiprocessing
import os
import signal
import sys
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass
from multiprocessing.connection import Connection, wait
from multiprocessing.process import BaseProcess

from rubricator.classifier.errors import RubricatorError

log = logging.getLogger(__name__)

STOP_SIGNALS = (signal.SIGTERM, signal.SIGINT)
#: Seconds to finish the work in hand. Mail that has had no 250 by then is sent again.
GRACE = 30
#: Seconds before a restart: none after a steady run, then doubling from the first to the longest.
FIRST_PAUSE = 0.1
LONGEST_PAUSE = 10.0
STEADY_RUN = 10.0

#: Takes the worker's number and a function to call once it serves. It starts with the stop
#: signals blocked, so that none is lost before it has set its handlers.
Work = Callable[[int, Callable[[], None]], None]


@dataclass
class _Slot:
    number: int
    process: BaseProcess | None = None
    #: When the process started or, without one, when the next is due.
    start: float = 0.0
    pause: float = 0.0


class Supervisor:
    def __init__(self, count: int, work: Work) -> None:
        self._work = work
        self._slots = [_Slot(number) for number in range(count)]
        self._stop_asked, self._ask_stop = os.pipe()
        # Only the parent keeps the writing end, so reading returns when the parent is gone.
        self._parent_alive, self._parent_end = os.pipe()

    def start(self) -> None:
        """Return once every worker serves."""
        for number in STOP_SIGNALS:
            signal.signal(number, lambda *_: os.write(self._ask_stop, b"."))
        for report in [self._fork(slot) for slot in self._slots]:
            if problem := _read_report(report):
                raise RubricatorError(problem)

    def watch(self) -> None:
        """Replace workers that die, until a stop signal comes."""
        reports: list[Connection] = []
        while True:
            running = [slot.process.sentinel for slot in self._slots if slot.process]
            due = [slot.start - time.monotonic() for slot in self._slots if not slot.process]
            events = wait([self._stop_asked, *running, *reports], min(due, default=None))
            if self._stop_asked in events:
                return
            for report in [each for each in reports if each in events]:
                reports.remove(report)
                if problem := _read_report(report):
                    log.error("%s", problem)
            for slot in self._slots:
                if slot.process and slot.process.sentinel in events:
                    _schedule_restart(slot, slot.process)
                elif not slot.process and slot.start <= time.monotonic():
                    reports += self._restart(slot)

    def stop(self) -> None:
        processes = [slot.process for slot in self._slots if slot.process]
        for process in processes:
            process.terminate()
        deadline = time.monotonic() + GRACE
        for process in processes:
            process.join(max(deadline - time.monotonic(), 0))
            if process.is_alive():
                log.warning("%s was still busy after %d s, and is killed", process.name, GRACE)
                process.kill()
                process.join()

    def _restart(self, slot: _Slot) -> list[Connection]:
        try:
            return [self._fork(slot)]
        except OSError as error:
            log.error("cannot start worker %d: %s", slot.number, error)
            slot.start = time.monotonic() + LONGEST_PAUSE
            return []

    def _fork(self, slot: _Slot) -> Connection:
        context = multiprocessing.get_context("fork")
        receiver, sender = context.Pipe(duplex=False)
        name = f"worker {slot.number}"
        process = context.Process(target=self._run, args=(slot.number, sender), name=name)
        signal.pthread_sigmask(signal.SIG_BLOCK, STOP_SIGNALS)
        try:
            process.start()
        finally:
            signal.pthread_sigmask(signal.SIG_UNBLOCK, STOP_SIGNALS)
            sender.close()
        slot.process, slot.start = process, time.monotonic()
        return receiver

    def _run(self, number: int, report: Connection) -> None:
        os.close(self._parent_end)
        threading.Thread(target=self._end_with_parent, daemon=True).start()

        def ready() -> None:
            with report:
                report.send("")

        try:
            self._work(number, ready)
        except (RubricatorError, OSError) as error:
            if report.closed:
                raise
            report.send(str(error))
            sys.exit(1)

    def _end_with_parent(self) -> None:
        os.read(self._parent_alive, 1)
        os.kill(os.getpid(), signal.SIGTERM)
        time.sleep(GRACE)
        os._exit(1)


def _read_report(report: Connection) -> str:
    """Why the worker could not start, or nothing."""
    with report:
        try:
            return str(report.recv())
        except EOFError:
            return "a worker ended before it was ready."


def _schedule_restart(slot: _Slot, process: BaseProcess) -> None:
    process.join()
    now, status = time.monotonic(), process.exitcode or 0
    short_lived = now - slot.start < STEADY_RUN
    slot.pause = min(max(2 * slot.pause, FIRST_PAUSE), LONGEST_PAUSE) if short_lived else 0.0
    cause = f"signal {-status}" if status < 0 else f"status {status}"
    log.error("%s ended with %s; restarting it in %.1f s", process.name, cause, slot.pause)
    process.close()
    slot.process, slot.start = None, now + slot.pause
