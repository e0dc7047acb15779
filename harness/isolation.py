"""Keeps a benchmark off the network: peers look names up, and the data is full of hostile links."""

import os
import socket
import subprocess
import sys

_MARK = "BENCHMARK_IS_ISOLATED"


def isolate() -> None:
    """Start this program again in a network namespace of its own, which has only loopback."""
    if _MARK not in os.environ:
        if os.geteuid() != 0:
            sys.exit("Run this benchmark as root: it needs a network namespace of its own.")
        command = ["unshare", "--net", sys.executable, *sys.orig_argv[1:]]
        os.execvpe("unshare", command, os.environ | {_MARK: "1"})
    subprocess.run(["ip", "link", "set", "lo", "up"], check=True)


def require_isolation() -> None:
    if _MARK not in os.environ and [name for _, name in socket.if_nameindex()] != ["lo"]:
        raise RuntimeError("call isolate() before starting a peer")
