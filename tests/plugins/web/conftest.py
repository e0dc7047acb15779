import pytest

from harness.web import filters
from harness.web.origin import Origin, http2_in_front, make_identity

POLICY = """\
version: 1
contact: the IT desk, it@example.org
never_decrypt: {hosts: [localhost]}
groups:
  pupils: {clients: [127.0.0.7], users: [pupil]}
  watched: {clients: [127.0.0.8]}
  guests: {clients: [127.0.0.10]}
  listed only: {clients: [127.0.0.9]}
rules:
  - name: open day
    when: {group: guests, url: ["site.test/*/open"]}
    action: allow
  - name: guests stay in
    when: {group: guests}
    action: block
  - name: no cooking there
    when: {host: [strict.test], topics: [food]}
    action: block
  - name: blocked site
    when: {host: [blocked.test, bücher.test, 127.0.0.3, "::1"]}
    action: block
    message: Not <b>here</b>.
  - name: blocked path
    when: {url: ["127.0.0.1/*/forbidden"]}
    action: block
  - name: trusted path
    when: {url: ["127.0.0.1/*/trusted"]}
    action: allow
  - name: no gambling
    when: {topics: [gambling]}
    action: block
  - name: no cooking in class
    when: {group: pupils, topics: [food]}
    action: block
  - name: watched
    when: {group: watched}
    action: tag
  - name: nothing but food
    when: {group: listed only, topics: {none: [food]}}
    action: block
default: allow
"""


def assert_no_crash(found):
    if "Traceback" in found.output():
        pytest.fail(found.output()[found.output().index("Traceback") - 200 :][:4000])


@pytest.fixture(scope="session")
def web_policy(tmp_path_factory):
    path = tmp_path_factory.mktemp("policy") / "policy.yaml"
    path.write_text(POLICY, "utf-8")
    return path


@pytest.fixture(scope="session")
def identity(tmp_path_factory):
    return make_identity(tmp_path_factory.mktemp("identity"))


@pytest.fixture(scope="session")
def origin():
    with Origin() as server:
        yield server


@pytest.fixture(scope="session")
def tls_origin(identity):
    with Origin(identity / "site.pem") as server:
        yield server


@pytest.fixture(scope="session")
def http2_base(origin, identity, tmp_path_factory):
    with http2_in_front(origin, identity / "site.pem", tmp_path_factory.mktemp("nginx")) as base:
        yield base


@pytest.fixture(scope="session")
def embedded(web_policy, identity, tmp_path_factory):
    flags = ("--policy", web_policy, "--origin-ca", identity / "ca.pem")
    with filters.proxy(tmp_path_factory.mktemp("proxy"), *flags) as found:
        yield found
    assert_no_crash(found)


@pytest.fixture(scope="session")
def hosted(web_policy, identity, tmp_path_factory):
    trust = f"ssl_verify_upstream_trusted_ca={identity / 'ca.pem'}"
    folder = tmp_path_factory.mktemp("mitmdump")
    with filters.hosted(folder, f"rubricator_policy={web_policy}", trust) as found:
        yield found
    assert_no_crash(found)


@pytest.fixture(scope="session")
def squid(web_policy, tmp_path_factory):
    with filters.icap_and_squid(tmp_path_factory.mktemp("icap"), "--policy", web_policy) as found:
        yield found
    assert_no_crash(found)


@pytest.fixture(scope="session")
def bumping(web_policy, identity, tmp_path_factory):
    options = {"trust": identity / "ca.pem", "never_decrypt": ["localhost", "bank.blocked.test"]}
    folder = tmp_path_factory.mktemp("bump")
    with filters.bumping_squid(folder, "--policy", web_policy, **options) as found:
        yield found
    assert_no_crash(found)


@pytest.fixture(params=["embedded", "hosted", "squid"])
def front(request):
    return request.getfixturevalue(request.param)


@pytest.fixture(params=["embedded", "hosted"])
def proxy(request):
    return request.getfixturevalue(request.param)
