from harness.mail.soak import Soak
from harness.samples import HAM, SPAM, message


def test_nothing_is_lost_while_workers_next_hop_disk_policy_and_model_fail(tmp_path):
    corpus = [HAM, SPAM, HAM, message("Dots", ".\n..\n" * 100), HAM + b"filler\r\n" * 12_000]
    soak = Soak(corpus, 2200, tmp_path, tmp_path / "state")

    ledger = soak.run(rounds=1, seconds=0.3)

    assert soak.wrongly_refused == []
    assert ledger["lost or altered"] == 0
    assert ledger["delivered"] > 1000
    assert ledger["quarantined"] > 100
    assert soak.replies["451 4.3.1"] and soak.replies["451 4.4.1"]
