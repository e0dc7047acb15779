import traceback
from ipaddress import ip_network
from pathlib import Path

import pytest

from rubricator.classifier.errors import RubricatorError
from rubricator.plugins.daemon.plan import make_plan
from rubricator.plugins.net.address import Address
from rubricator.plugins.settings.loading import from_flag, gather, load_settings


@pytest.fixture
def saved(tmp_path):
    def save(text, encoding="utf-8"):
        (tmp_path / "settings.yaml").write_bytes(text.encode(encoding))
        return tmp_path / "settings.yaml"

    return save


def test_flag_beats_environment_which_beats_file(saved, monkeypatch):
    file = saved("workers: 2")
    assert load_settings().workers == 1
    assert load_settings(file).workers == 2
    monkeypatch.setenv("RUBRICATOR_WORKERS", "3")
    assert load_settings(file).workers == 3
    assert load_settings(file, workers=4).workers == 4


def test_environment_names_the_file_whose_paths_start_beside_it(saved, monkeypatch, tmp_path):
    monkeypatch.setenv("RUBRICATOR_CONFIG", str(saved("policy: school.yaml\nstate: ~/kept")))
    assert load_settings().policy == tmp_path / "school.yaml"
    assert load_settings().state == Path.home() / "kept"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("domains", ["[a.example, b.example]", "a.example, b.example"])
def test_file_is_read_as_people_save_it(saved, encoding, domains):
    text = f"""version: 1\r\nmodel:\r\n\r\nSMTP:\r\n  After-Queue: Yes\r\n  relay: "[::1]:25"\r
  domains: {domains}\r\n  xforward_from: 10.1.2.3/16\r\n"""
    mail = make_plan("smtp", gather(saved(text, encoding), {})).front_ends["smtp"]
    assert (mail.after_queue, mail.relay) == (True, Address("::1", 25))
    assert mail.domains == ("a.example", "b.example")
    assert mail.xforward_from == (ip_network("10.1.0.0/16"),)


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ("workers: 2\npolcy: x", r"yaml:2: .*'polcy'.*mean 'policy'"),
        ("smtp:\n  rely: a:1", r"yaml:2: .*mean 'relay'"),
        ("relay: a:1", r"under `smtp`"),
        ("workers: 2\nworkers: 3", r"yaml:2: duplicate"),
        ("smtp:\n  max-size: 1\n  max_size: 2", r"yaml:3: .*twice"),
        ("workers: many", r"yaml:1: workers: 'many' is not a whole number"),
        ("workers: [1, 2]", "single value"),
        ("workers: 0", "from 1 to"),
        ("smtp: {lmtp: maybe}", "neither yes nor no"),
        ("smtp: {proxy_from: here}", "not an IP address or network"),
        ("smtp: 10025", "HOST:PORT"),
        ("smtp: 0.0.0.0:10025", "open relay"),
        ("smtp: off", "nothing to run"),
        ("version: 2", "version 1"),
        ("state: &a [*a]", "no anchor"),
        ("state: ~nobody-at-all/kept", "no home folder"),
        ("smtp: {domains: [[a, b], c]}", "single value"),
        ("just words", "name: value"),
        ("state: " + "[" * 5000, "nest"),
        ("#" * (2 << 20), "at most"),
    ],
    ids=lambda value: value[:20],
)
def test_mistake_is_refused_with_its_place(saved, text, complaint):
    with pytest.raises(RubricatorError, match=complaint):
        make_plan("smtp", gather(saved(text), {}))


@pytest.mark.parametrize(
    "text",
    [
        "database: postgresql://me:sesame@db: x",
        "database: [postgresql://me:sesame@db, x]",
        "{database:postgresql://me:sesame@db}",
        "proxy:\n  upstream:http://me:sesame@parent:3128",
        "proxy: {upstream: 'http://me:sesame@parent'}",
        "proxy: {allow: 'http://me:sesame,x@parent'}",
        "smtp: {relay: 'me:sesame@mx:25'}",
        "smtp: {relay_tls: 'me:Sesame@mx:25'}",
        """workers: password='a"sesame'""",
    ],
)
def test_no_error_repeats_a_password(saved, text):
    with pytest.raises(RubricatorError) as refusal:
        make_plan("serve", gather(saved(text), {}))
    assert "sesame" not in "".join(traceback.format_exception(refusal.value, limit=0))


def test_one_line_may_hold_ten_thousand_domains(saved):
    domains = tuple(f"d{number}.example" for number in range(10_000))
    file = saved(f"smtp:\n  domains: {', '.join(domains)}")
    assert make_plan("smtp", gather(file, {})).mail.domains == domains


def test_a_command_is_not_stopped_by_the_values_of_a_section_that_it_does_not_use(saved):
    assert load_settings(saved("workers: 2\nicap: {hold: long}")).workers == 2


def test_misspelt_variable_is_refused(monkeypatch):
    monkeypatch.setenv("RUBRICATOR_SMTP_RELAI", "a:1")
    with pytest.raises(RubricatorError, match="mean 'RUBRICATOR_SMTP_RELAY'"):
        load_settings()


def test_settings_choose_what_serve_runs_and_a_single_daemon_stays_single(saved):
    file = saved("proxy: off\nmilter: 127.0.0.1:1\nconsole: 127.0.0.1:2")
    assert set(make_plan("serve", gather(file, {})).front_ends) == {"smtp", "milter", "console"}
    assert set(make_plan("milter", gather(file, {})).front_ends) == {"milter"}
    flags = {("console", "listen"): from_flag("console", "127.0.0.1:3")}
    assert set(make_plan("milter", gather(file, flags)).front_ends) == {"milter", "console"}


def test_defaults_are_the_documented_loopback_ports():
    addresses = make_plan("serve", {}).addresses
    assert addresses == tuple(Address("127.0.0.1", port) for port in (8080, 10025, 8090))
