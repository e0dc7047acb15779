"""100,000 real messages while workers, the next hop, the disk, the policy and the model fail.

Usage, as root: python -m benchmarks.mail.soak --data DIR [--messages N] [--seed N]
It ends with status 1 if a message was lost, altered or wrongly refused.
"""

import subprocess
import sys
import tempfile
import time
from pathlib import Path

from benchmarks.mail import load
from benchmarks.support.table import print_table
from harness.isolation import isolate
from harness.mail.soak import Soak
from rubricator.plugins.mail.delivery.connection import COMMAND_SECONDS


def main() -> None:
    parser = load.arguments(__doc__)
    parser.add_argument("--messages", type=int, default=100_000)
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    isolate()
    mail = [raw for name in load.CORPORA for raw in load.messages(arguments.data, name)]
    # An earlier filter's flag is taken out, so such a message would not match its hash.
    mail = [raw for raw in mail if b"x-spam-flag" not in raw.lower()]
    with tempfile.TemporaryDirectory() as name:
        state = Path(name) / "state"
        state.mkdir()
        room = f"size={100 + arguments.messages // 100}m"
        subprocess.run(
            ["mount", "-t", "tmpfs", "-o", f"{room},mode=700", "soak", state], check=True
        )
        try:
            start = time.monotonic()
            soak = Soak(mail, arguments.messages, Path(name), state, arguments.seed)
            rounds = max(arguments.messages // 20_000, 1)
            stall = COMMAND_SECONDS + 2 if rounds > 1 else 0
            ledger = soak.run(rounds, seconds=1.0, first_stall=stall)
        finally:
            subprocess.run(["umount", "--lazy", state], check=True)
    print_table(["fault", "times"], sorted(soak.faults.items()))
    print_table(["reply", "times"], sorted(soak.replies.items()))
    totals = {**ledger, "seconds": time.monotonic() - start}
    print_table(["ledger", "count"], totals.items())
    sys.exit(bool(ledger["lost or altered"] or soak.wrongly_refused))


if __name__ == "__main__":
    main()
