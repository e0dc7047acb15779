from concurrent.futures import ThreadPoolExecutor
from threading import Event

from harness.web.traffic import BLOCKED, Client, Mix


def test_under_mixed_traffic_every_body_is_intact_and_no_verdict_leaks(
    embedded, origin, http2_base
):
    mix, stop = Mix(embedded, origin, http2_base), Event()

    with ThreadPoolExecutor(9) as threads:
        lasting = [threads.submit(job, stop) for job in (mix.event_stream, mix.websocket)]
        lasting.append(threads.submit(mix.download, 8, http2=True))
        try:
            runs = list(threads.map(lambda seed: Client(mix, seed).run(80), range(6)))
        finally:
            stop.set()
    ledger = [row for run in runs for row in run] + [each.result() for each in lasting]

    assert [row for row in ledger if row.expected != row.received] == []
    assert 10 < sum(row.received == BLOCKED for row in ledger) < len(ledger) / 2
