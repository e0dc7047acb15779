from datetime import datetime

import pytest

from rubricator.policies.context import Authentication
from tests.policies.deciding import blocks, mail, one_rule, web

TRUSTING = "trusted_servers: mx.example.org"


@pytest.mark.parametrize(
    ("written", "url", "matches"),
    [
        ("example.org", "https://example.org/", True),
        ("example.org", "http://a.b.EXAMPLE.org.:8080/x", True),
        ("example.org", "https://notexample.org/", False),
        ("example.org", "https://example.org.evil.example/", False),
        ("example.org", "https://example.org@evil.example/", False),
        ("example.org", "https://evil.example/@example.org", False),
        ("example.org", "https://evil.example\\@example.org", False),
        ("Example.ORG.", "https://example.org/", True),
        ("'*.example.org'", "https://www.example.org/", True),
        ("'https://example.org/'", "http://example.org/x", True),
        ("пример.рф", "https://xn--e1afmkfd.xn--p1ai/", True),
        ("xn--e1afmkfd.xn--p1ai", "https://ПРИМЕР.РФ/", True),
        ("straße.example", "https://xn--strae-oqa.example/", True),
        ("192.0.2.1", "http://192.0.2.1:81/", True),
        ("'2001:db8::1'", "http://[2001:DB8:0::1]:81/", True),
        ("no", "https://example.no/", True),
    ],
)
def test_a_host_covers_its_subdomains_in_any_spelling(written, url, matches):
    assert blocks(one_rule(f"host: [{written}]"), web(url)) == matches


def test_a_host_never_matches_mail():
    assert not blocks(one_rule("host: example.net"), mail("ann@example.net", host="example.net"))


@pytest.mark.parametrize(
    ("pattern", "url", "matches"),
    [
        ("example.org/games", "https://www.example.org/Games/chess?x=1", True),
        ("example.org/games", "https://example.org/gamesmanship", False),
        ("example.org/games/*", "https://example.org/games", True),
        ("example.org/games*", "https://example.org/gamesmanship", True),
        ("https://example.org/games/", "http://example.org//%67ames/x", True),
        ("example.org/games", "https://example.org/news/../games", True),
        ("example.org/games", "https://example.org/games/%2e%2e/news", False),
        ("*.example.org/*", "https://a.example.org/", True),
        ("*.example.org/*", "https://evil.example/a.example.org/", False),
        ("*/*.exe", "https://example.org/a/b.EXE?mirror=2", True),
        ("*/*.exe", "https://example.org/about.execution", False),
        ("*casino*/*", "https://bigcasinos.example/", True),
        ("example.org/watch?v=abc", "https://example.org/watch?v=abc&t=1", True),
        ("example.org/watch?v=abc", "https://example.org/watch?v=abcd", False),
        ("*/games/*.swf", "https://example.org/games/*.swf", True),
        ("*/*-games", "https://example.org/*-games", True),
        ("*/a*/games/*", "https://example.org/a/games/x", True),
        ("example.org/игры", "https://example.org/%D0%B8%D0%B3%D1%80%D1%8B/1", True),
    ],
)
def test_url_patterns(pattern, url, matches):
    assert blocks(one_rule(f"url: '{pattern}'"), web(url)) == matches


@pytest.mark.timeout(60)
def test_no_pattern_runs_away():
    policy = one_rule(f"url: '*/{'*a' * 500}*b*c'")

    assert not blocks(policy, web("https://example.org/" + "a" * 60_000 + "c"))
    assert not blocks(one_rule(f"sender: '{'*a' * 500}*b*c'"), mail("a" * 60_000 + "@c"))


@pytest.mark.parametrize(
    ("pattern", "address", "matches"),
    [
        ("*@example.org", "Ann@EXAMPLE.org", True),
        ("*@example.org", "ann@example.org.evil.example", False),
        ("*@example.org", "ann@sub.example.org", False),
        ("*@*.example.org", "ann@sub.example.org", True),
        ("example.org", "ann@example.org", True),
        ("@example.org", "ann@example.org", True),
        ("ann@example.org", "ann+news@example.org", True),
        ("ann@example.org", '"ann"@example.org.', True),
        ("ann@example.org", "joann@example.org", False),
        ("*@пример.рф", "иван@xn--e1afmkfd.xn--p1ai", True),
    ],
)
def test_address_patterns(pattern, address, matches):
    assert blocks(one_rule(f"sender: '{pattern}'"), mail(address)) == matches
    assert blocks(one_rule(f"recipient: '{pattern}'"), mail("x@y.z", address)) == matches


def test_the_sender_is_the_envelopes_or_the_from_address():
    policy = one_rule("sender: [ann@example.org, <>]")

    assert blocks(policy, mail("bounces@list.example", author="ann@example.org"))
    assert blocks(policy, mail("ann@example.org", author="other@example.net"))
    assert blocks(policy, mail("", author="mailer-daemon@example.net"))
    assert not blocks(policy, mail("other@example.net"))


@pytest.mark.parametrize(
    ("client", "matches"),
    [
        ("10.1.255.1", True),
        ("10.2.0.1", False),
        ("::ffff:10.1.0.1", True),
        ("2001:db8::7%eth0", True),
        ("192.0.2.9", True),
        ("", False),
    ],
)
def test_client_networks(client, matches):
    policy = one_rule("client: [10.1.2.3/16, '2001:db8::/32', 192.0.2.9]")

    assert blocks(policy, web(client=client)) == matches


def test_a_user_must_have_logged_in():
    assert blocks(one_rule("user: 'Pupil-*'"), web(user="PUPIL-7"))
    assert not blocks(one_rule("user: 'pupil-*'"), web(user="teacher"))
    assert not blocks(one_rule("user: '*'"), web())


def test_any_one_entry_of_a_group_suffices():
    groups = "groups: {Us: {clients: 10.0.0.1, users: kim, recipients: a@b.c, senders: d@e.f}}"
    policy = one_rule("group: US", groups)

    for member in web(client="10.0.0.1"), web(user="kim"), mail("x@y.z", "a@b.c"), mail("d@e.f"):
        assert blocks(policy, member)
    assert not blocks(policy, web())
    assert not blocks(policy, mail())


@pytest.mark.parametrize(
    ("period", "utc", "matches"),
    [
        ("days: mon-fri, from: 8:00, to: 15:30", "2027-01-04 07:00", True),
        ("days: mon-fri, from: 8:00, to: 15:30", "2027-01-04 06:59", False),
        ("days: mon-fri, from: 8:00, to: 15:30", "2027-01-04 14:30", False),
        ("days: mon-fri, from: 8:00, to: 15:30", "2027-07-05 06:00", True),
        ("days: weekdays, from: 8am, to: 3:30 PM", "2027-01-09 10:00", False),
        ("days: Sunday, from: 22:00, to: 06:00", "2027-01-04 04:59", True),
        ("days: Sunday, from: 22:00, to: 06:00", "2027-01-03 04:00", False),
        ("days: fri-mon", "2027-01-04 22:59", True),
        ("days: fri-mon", "2027-01-04 23:00", False),
        ("from: 23:00, to: 24:00", "2027-01-06 22:30", True),
        # The clocks go forward in the night to 28 March, and back in the night to 31 October.
        ("days: sat, from: 22:00, to: 06:00", "2027-03-28 03:59", True),
        ("days: sat, from: 22:00, to: 06:00", "2027-03-28 04:00", False),
        ("from: 02:00, to: 03:00", "2027-10-31 00:30", True),
        ("from: 02:00, to: 03:00", "2027-10-31 01:30", True),
        ("from: 02:00, to: 03:00", "2027-10-31 02:00", False),
        ("from: 09:00, to: 10:00, timezone: asia/kathmandu", "2027-01-04 03:15", True),
    ],
)
def test_schedules_follow_the_wall_clock(period, utc, matches):
    policy = one_rule(f"schedule: {{{period}}}", "timezone: Europe/Berlin")
    time = datetime.fromisoformat(f"{utc}Z").timestamp()

    assert blocks(policy, web(time=time)) == matches
    assert blocks(policy, mail(time=time)) == matches


@pytest.mark.parametrize(
    ("envelope", "author", "found", "matches"),
    [
        ("a@bank.example", "a@bank.example", ("spf", "pass", "bank.example"), True),
        ("a@mailer.example", "a@bank.example", ("dkim", "pass", "bank.example"), True),
        ("a@bank.example", "a@bank.example", ("dmarc", "fail", "bank.example"), False),
        ("a@evil.example", "a@bank.example", ("spf", "pass", "evil.example"), False),
        ("a@bank.example", "a@evil.example", ("dmarc", "pass", "evil.example"), False),
        ("a@bank.example", "a@bank.example", ("dkim", "pass", ""), False),
    ],
)
def test_it_is_the_matching_address_that_must_authenticate(envelope, author, found, matches):
    context = mail(envelope, author=author, authentication=(Authentication(*found),))

    for wanted in (True, False):
        policy = one_rule(f"sender: bank.example, authenticated: {wanted}", TRUSTING)
        assert blocks(policy, context) == (matches == wanted)


def test_results_can_be_asked_for_by_method():
    context = mail(authentication=(Authentication("dkim", "fail"), Authentication("dkim", "pass")))

    assert blocks(one_rule("dkim: pass, spf: [none, softfail]", TRUSTING), context)
    assert not blocks(one_rule("dmarc: fail", TRUSTING), context)
    assert not blocks(one_rule("spf: none", TRUSTING), web())
