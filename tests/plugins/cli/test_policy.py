import json
import subprocess
import sys

import pytest

from harness.command import run
from harness.samples import CASINO_PAGE, HAM, RECIPE_PAGE, RECIPE_TEXT, SPAM
from rubricator.classifier.reading.html.page import read_page
from rubricator.plugins.judge.judge import Judge
from rubricator.plugins.store import Store
from rubricator.policies.presets import PRESETS
from tests.policies.deciding import mail, web


@pytest.fixture
def check(tmp_path):
    def checking(text, *flags):
        (tmp_path / "p.yaml").write_text(text)
        return run("policy", "check", "p.yaml", *flags, cwd=tmp_path)

    return checking


@pytest.mark.parametrize("preset", PRESETS)
def test_a_preset_is_written_with_comments_and_passes_its_own_tests(tmp_path, preset):
    assert run("policy", "init", "--preset", preset, cwd=tmp_path).returncode == 0

    done = run("policy", "check", "--strict", tmp_path / "policy.yaml")

    assert done.returncode == 0
    assert "tests passed" in done.stdout
    assert (tmp_path / "policy.yaml").read_text().startswith("# ")


def test_init_overwrites_nothing(tmp_path):
    (tmp_path / "policy.yaml").write_text("mine")

    done = run("policy", "init", "school", cwd=tmp_path)

    assert done.returncode == 1
    assert "--force" in done.stderr
    assert (tmp_path / "policy.yaml").read_text() == "mine"


def test_check_names_file_line_and_cure(check):
    done = check("rules:\n  - action: block\n    when: {topics: [gamblng]}\n")

    assert done.returncode == 1
    assert done.stderr == "p.yaml:3: unknown topic 'gamblng'. Did you mean 'gambling'?\n"


def test_a_rule_that_never_matches_is_a_warning_unless_strict(check):
    text = "rules:\n- action: allow\n- action: block\n"

    lenient, strict = check(text), check(text, "--strict")

    assert (lenient.returncode, strict.returncode) == (0, 1)
    assert lenient.stderr.startswith('p.yaml:3: warning: the rule "rule 2" can never match')


def test_check_runs_the_files_own_tests(check, tmp_path):
    (tmp_path / "casino.html").write_bytes(CASINO_PAGE)
    (tmp_path / "spam.eml").write_bytes(SPAM)

    done = check(f"""\
tests:
  - {{file: casino.html, expect: block, rule: Bad}}
  - {{file: spam.eml, expect: block}}
  - {{file: spam.eml, sender: a@example.com, authenticated: yes, expect: allow, rule: signed}}
  - {{url: "https://example.org/", expect: tag}}
  - {{topics: [], links: [adult], expect: block}}
  - {{url: "https://example.net/a.png", unread: yes, expect: allow, rule: default}}
  - {{name: cake, text: {json.dumps(RECIPE_TEXT)}, expect: block}}
  - {{file: gone.html, expect: block}}
shadow: yes
trusted_servers: mx
rules:
  - {{name: signed, when: {{authenticated: yes}}, action: allow}}
  - {{when: {{host: example.org}}, action: tag}}
  - {{name: bad, when: {{topics: [gambling, spam]}}, action: block}}
  - {{when: {{links: adult}}, action: block}}
""")

    wrong, missing = done.stderr.splitlines()
    assert done.returncode == 1
    assert wrong.startswith(
        'p.yaml:8: the test "cake" expects block, but gets allow from "default"'
    )
    assert missing.startswith("p.yaml:9: test 8 cannot run: there is no file")


def test_check_loads_nothing_heavy_unless_a_test_needs_the_model(tmp_path):
    run("policy", "init", "school", cwd=tmp_path)
    script = (
        "import atexit, sys; atexit.register(lambda: print(*sys.modules))\n"
        "from rubricator.plugins.cli.main import main; main()"
    )

    command = [sys.executable, "-c", script, "policy", "check", "policy.yaml"]
    words = subprocess.check_output(command, cwd=tmp_path, text=True).split()

    assert "valid:" in words
    assert not {"numba", "numpy", "sqlalchemy", "mitmproxy"} & set(words)


def test_schema_prints_json():
    assert "rules" in json.loads(run("policy", "schema").stdout)["properties"]


def test_diff_shows_which_logged_verdicts_would_change(tmp_path):
    (tmp_path / "old.yaml").write_text("""
        rules:
          - {when: {host: own.example}, action: allow}
          - {when: {host: shut.example}, action: block}
          - {when: {topics: [gambling, spam]}, action: block}
    """)
    (tmp_path / "new.yaml").write_text("""
        rules:
          - {when: {sender: claims@example.com}, action: tag}
          - {when: {host: shut.example}, action: allow}
          - {name: diet, when: {topics: [gambling, food], client: 10.0.0.0/8}, action: block}
    """)
    judge = Judge.load(tmp_path / "old.yaml")
    with Store.open(tmp_path / "state") as judge.store:
        for page in (CASINO_PAGE, RECIPE_PAGE):
            judge.document(read_page(page), web("https://example.net/\x1b[2J", client="10.0.0.1"))
        for host in ("own.example", "shut.example"):
            judge.url(web(f"https://{host}/", client="10.0.0.1"))
        for raw in (SPAM, HAM):
            judge.mail(raw, mail())

    done = run("policy", "diff", "old.yaml", "new.yaml", "--state", "state", cwd=tmp_path)

    assert done.stdout.startswith("3 of 6 verdicts would change.")
    assert "1  unknown" in done.stdout
    assert "allow -> block (diet)  https://example.net/" in done.stdout
    assert "block -> allow (rule 2)  https://shut.example/" in done.stdout
    assert "block -> tag (rule 1)  ann@example.net: CONGRATULATIONS" in done.stdout
    assert "\x1b" not in done.stdout
