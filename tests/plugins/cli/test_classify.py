import json
import os
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

from harness.command import COMMAND, run
from harness.programs import PATIENCE, free_port, wait_for_port
from harness.samples import CASINO_PAGE, CASINO_TEXT, HAM, RECIPE_PAGE, RECIPE_TEXT, SPAM

POLICY = """\
version: 1
rules:
  - name: no cake
    when: {topics: [food]}
    action: block
  - name: listed host
    when: {host: [listed.example]}
    action: tag
default: allow
"""


def lines_of(done):
    return [json.loads(line) for line in done.stdout.splitlines()]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("inputs")
    files = {
        "casino.html": CASINO_PAGE,
        "ham.eml": HAM,
        "recipe.html": RECIPE_PAGE,
        "spam.eml": SPAM,
    }
    for name, content in files.items():
        (folder / name).write_bytes(content)
    return folder


@pytest.fixture(scope="module")
def archive(tmp_path_factory):
    """Arguments for several batches under a policy file, and their outcome in one process."""
    folder = tmp_path_factory.mktemp("archive")
    contents = [{"text": CASINO_TEXT}, {"text": RECIPE_TEXT}, {"url": "http://listed.example/"}]
    records = [json.dumps({"id": number, **contents[number % 3]}) for number in range(1500)]
    (folder / "records.jsonl").write_text("\n".join([*records[:700], "{", *records[700:]]))
    (folder / "policy.yaml").write_text(POLICY)
    arguments = ("classify", "--json", "--policy", "policy.yaml", "records.jsonl")
    return arguments, folder, run(*arguments, cwd=folder)


def test_json_has_a_line_for_each_document_in_order(folder):
    url = "https://www.example.org/"

    done = run("classify", "--json", folder, url, "-", input=SPAM)

    casino, ham, recipe, spam, bare, piped = lines = lines_of(done)
    assert (done.returncode, done.stderr) == (0, "")
    assert all(list(line) == ["id", "topics", "scores", "action", "rule"] for line in lines)
    assert [line["action"] for line in lines] == ["block", "allow", "allow", "tag", "allow", "tag"]
    assert (casino["id"], bare["id"], piped["id"]) == (str(folder / "casino.html"), url, "-")
    assert "gambling" in casino["topics"] and "food" in recipe["topics"]
    assert casino["rule"] and ham["rule"] is None
    assert piped["scores"] == spam["scores"]
    assert spam["scores"]["spam"] > 0.5 > ham["scores"]["spam"]


def test_a_person_gets_a_line_for_each_and_an_unreadable_input_stops_nothing(folder):
    done = run("classify", "casino.html", "missing.html", "recipe.html", cwd=folder)

    casino, recipe = done.stdout.splitlines()
    problem, summary = done.stderr.splitlines()
    assert casino.startswith("block  casino.html  gambling ") and "(rule: " in casino
    assert recipe.startswith("allow  recipe.html  food ")
    assert problem.startswith("missing.html: no such file")
    assert summary == "3 documents: 1 allow, 1 block, 1 unreadable"
    assert done.returncode == 1


def test_explain_shows_the_rule_and_the_evidence(folder):
    (line,) = lines_of(run("classify", "--json", "--explain", folder / "casino.html"))
    shown = run("classify", "--explain", folder / "casino.html").stdout

    evidence = line["evidence"]["gambling"]
    assert any("casino" in each["text"] and each["weight"] > 0 for each in evidence)
    assert f'Decided by the rule "{line["rule"]}".' in shown
    assert all(
        f"{each['weight']:+.2f}  {each['kind']:<7}  {each['text']}" in shown for each in evidence
    )


def test_escapes_in_names_and_ids_never_reach_the_terminal(tmp_path):
    (tmp_path / "a\x1b]0;title\x07\n.png").write_bytes(b"\0")
    (tmp_path / os.fsdecode(b"b\xff.txt")).write_text("Hello")
    (tmp_path / "c.jsonl").write_text(json.dumps({"id": "\x1b[2J\x9b\u202e\ud800", "text": "Hi"}))

    done = run("classify", "--explain", tmp_path)

    assert "\\x1b[2J\\x9b\\u202e\\ud800" in done.stdout and "b\\udcff.txt" in done.stdout
    assert "a\\x1b]0;title\\x07\\n.png: not text" in done.stderr
    assert (done.stdout + done.stderr).replace("\n", "").isprintable()


def test_a_terminal_that_lacks_a_letter_gets_its_escape():
    record = json.dumps({"id": "Да", "text": "Hi"})

    done = run("classify", "-", input=record, env={"PYTHONIOENCODING": "latin-1"})

    assert done.stdout.startswith("allow  \\u0414\\u0430  ")


def test_a_document_past_a_limit_is_judged_and_marked():
    (line,) = lines_of(run("classify", "--json", "-", input=CASINO_TEXT * 5000))

    assert (line["action"], line["partial"]) == ("block", True)


def test_a_missing_model_is_one_line(folder):
    done = run("classify", "--model", folder / "none", folder)

    assert (done.returncode, done.stdout, len(done.stderr.splitlines())) == (1, "", 1)


def test_the_policy_decides_records_and_bare_urls(archive):
    done = archive[2]

    assert [(line["id"], line["rule"]) for line in lines_of(done)] == [
        (number, [None, "no cake", "listed host"][number % 3]) for number in range(1500)
    ]
    assert done.stderr.startswith("records.jsonl:701: not JSON")


def test_a_closed_pipe_ends_it_quietly(archive):
    arguments, folder, _ = archive
    pipeline = shlex.join([COMMAND, *arguments]) + " | head -n 1"

    done = subprocess.run(pipeline, shell=True, cwd=folder, capture_output=True, text=True)

    assert (json.loads(done.stdout)["id"], done.stderr) == (0, "")


def test_corrections_apply_in_every_worker(folder, tmp_path):
    run("learn", "--state", tmp_path, "--spam", folder / "ham.eml").check_returncode()

    done = run("classify", "--json", "--state", tmp_path, "--workers", 2, folder / "ham.eml")

    assert lines_of(done)[0]["action"] == "tag"


def test_workers_give_the_same_output(archive):
    arguments, folder, alone = archive

    done = run(*arguments, "--workers", 2, cwd=folder)

    assert (done.returncode, done.stdout, done.stderr) == (1, alone.stdout, alone.stderr)


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    """A scheduler and two workers, each a process of its own."""
    from distributed import Client

    port, folder = free_port(), tmp_path_factory.mktemp("cluster")
    address = f"tcp://127.0.0.1:{port}"
    local = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
    worker = ["worker", address, "--nthreads", "1", "--no-nanny", "--local-directory", folder]
    processes = [
        subprocess.Popen([sys.executable, "-m", "dask", *role, *local], cwd=folder)
        for role in (["scheduler", "--port", str(port)], worker, worker)
    ]
    try:
        wait_for_port(port)
        with Client(address, timeout=PATIENCE, set_as_default=False) as client:
            client.wait_for_workers(2, timeout=PATIENCE)
            yield address, client
    finally:
        for process in processes:
            process.kill()
            process.wait()


def test_a_cluster_gives_the_same_output(archive, cluster):
    arguments, folder, alone = archive
    address, client = cluster

    done = run(*arguments, "--cluster", address, cwd=folder)

    assert (done.returncode, done.stdout, done.stderr) == (1, alone.stdout, alone.stderr)
    executed = client.run(lambda dask_worker: dask_worker.state.executed_count)
    assert len(executed) == 2 and all(executed.values())


def test_a_cluster_whose_workers_see_another_policy_is_refused(folder, cluster):
    # Each process finds its own working folder under this path.
    (folder / ".policy.yaml").write_text(POLICY)
    address, client = cluster
    theirs = next(iter(client.run(os.getcwd).values()))
    Path(theirs, ".policy.yaml").write_text(POLICY.replace("block", "allow"))

    policy = "/proc/self/cwd/.policy.yaml"
    done = run("classify", "--policy", policy, "--cluster", address, "ham.eml", cwd=folder)

    assert (done.returncode, done.stdout) == (1, "")
    assert done.stderr.startswith("A worker has another policy or model.")


def test_a_bad_cluster_address_is_one_line(folder):
    done = run("classify", "--cluster", "nonsense://127.0.0.1", folder)

    assert (done.returncode, len(done.stderr.splitlines())) == (1, 1)
    assert "No Dask scheduler" in done.stderr
