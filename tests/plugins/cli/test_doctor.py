import re
import socket

from harness.command import run

ANY_PORTS = [f"--{name}=127.0.0.1:0" for name in ("proxy", "smtp", "console")]


def failures(done):
    assert done.returncode == 1, done.stdout + done.stderr
    return dict(re.findall(r"^FAIL  (.+?)  +(.*)$", done.stdout, re.M))


def test_fresh_install_is_healthy_and_nothing_is_created(tmp_path):
    done = run("doctor", "--state", tmp_path / "new", *ANY_PORTS)
    assert done.returncode == 0, done.stdout + done.stderr
    for subject in ("model", "policy", "state", "proxy port", "database", "relay", "CA"):
        assert f"ok    {subject} " in done.stdout
    assert not (tmp_path / "new").exists()


def test_every_fault_is_reported_with_its_cure_in_one_run(tmp_path):
    policy = tmp_path / "policy.yaml"
    policy.write_text("version: 1\nrules:\n- {name: a, when: {topics: [gamblng]}, action: block}")
    state = tmp_path / "state"
    run("ca", "--state", state)
    for certificate in state.rglob("*.pem"):
        certificate.write_text("damaged")
    with socket.create_server(("127.0.0.1", 0)) as taken, socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        flags = [
            f"--console=127.0.0.1:{taken.getsockname()[1]}",
            f"--relay=127.0.0.1:{deaf.getsockname()[1]}",
        ]
        found = failures(run("doctor", "--state", state, "--policy", policy, *ANY_PORTS, *flags))

    assert set(found) == {"policy", "console port", "relay", "CA"}
    assert "policy.yaml:3" in found["policy"]
    assert "choose another address" in found["console port"]
    assert "--relay" in found["relay"]


def test_damaged_model_and_open_state_are_reported(tmp_path):
    tmp_path.chmod(0o755)
    found = failures(run("doctor", "--state", tmp_path, "--model", tmp_path, *ANY_PORTS))
    assert set(found) == {"model", "state"}
    assert "chmod 700" in found["state"]


def test_files_that_would_stop_a_start_are_reported(tmp_path):
    (tmp_path / "passwords").write_text("ann:secret\n")
    (tmp_path / "token").write_text("too short")
    flags = [
        "--state=state",
        "--passwords=passwords",
        "--console-token-file=token",
        "--smtp-tls-cert=absent.pem",
    ]

    done = run("doctor", *ANY_PORTS, *flags, cwd=tmp_path)

    found = failures(done)
    assert set(found) == {"smtp files", "console files"}
    assert "absent.pem" in found["smtp files"]
    assert "openssl rand" in found["console files"]
    assert "ok    proxy files " in done.stdout
    assert not (tmp_path / "state").exists()
