"""Slow, idle and greedy clients keep nobody else out."""

from harness.mail.client import Client, send, stuffed
from harness.programs import wait_until
from harness.samples import HAM
from rubricator.plugins.mail.limits import MEGABYTE
from rubricator.plugins.mail.smtp import service
from rubricator.plugins.net import clients


def test_hundreds_of_idle_clients_make_way_for_one_with_mail(start_smtp, hop, stack, monkeypatch):
    monkeypatch.setattr(clients, "MAX_CONNECTIONS", 80)
    smtp = start_smtp(hop)
    waiting = stack.enter_context(Client(smtp.port))
    waiting.envelope(to=["stall@example.org"])
    waiting.write(b"DATA\r\n" + stuffed(HAM))
    wait_until(hop.stalled.is_set)

    idle = [stack.enter_context(Client(smtp.port, hello=None)) for _ in range(400)]

    assert send(smtp.port, HAM).code == 250
    assert [idle[0].reply().code, idle[-1].command("NOOP").code] == [421, 250]
    hop.go_on.set()
    assert [waiting.reply().code, waiting.reply().code] == [354, 250]


def test_a_client_that_only_trickles_is_sent_away(start_smtp, hop, monkeypatch):
    monkeypatch.setattr(service, "IDLE_SECONDS", 1)
    with Client(start_smtp(hop).port) as client:
        client.write(b"MAIL FROM:<>\r\nRCPT TO:<a@example.org>\r\nDATA\r\n")
        assert [client.reply().code for _ in range(3)] == [250, 250, 354]

        def cut_off():
            try:
                client.write(b"x")
            except OSError:
                return True

        wait_until(cut_off)
    assert hop.take() == []


def test_large_messages_wait_their_turn_for_memory_and_small_ones_do_not(smtp, hop, monkeypatch):
    monkeypatch.setattr(clients, "MAX_HELD_BYTES", 3 * MEGABYTE)
    large = HAM + b"filler\r\n" * (MEGABYTE // 4)
    with Client(smtp.port) as first, Client(smtp.port) as second:
        first.envelope(to=["stall@example.org"])
        first.write(b"DATA\r\n" + stuffed(large))
        wait_until(hop.stalled.is_set)
        assert [second.send(large).code, second.send(HAM).code] == [452, 250]

        hop.go_on.set()
        assert [first.reply().code, first.reply().code, second.send(large).code] == [354, 250, 250]
