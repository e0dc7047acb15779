import re
import shutil
import time

import pytest

from rubricator.classifier.errors import RubricatorError
from rubricator.plugins.console.access import SESSION_SECONDS, Access
from rubricator.plugins.console.routes import ROUTES
from rubricator.plugins.settings.web import ConsoleOptions
from tests.plugins.store.rows import held


async def test_nothing_but_health_and_the_login_form_answers_without_the_token(console):
    requests = [(r.method, p + re.sub(r"{\w+}", "1", r.path)) for r in ROUTES for p in ("", "/api")]
    for headers in {}, {"Authorization": "Bearer "}, {"Authorization": f"Bearer {console.token}x"}:
        headers = {name: value.strip() for name, value in headers.items()}
        for method, path in [*requests, ("GET", "/"), ("GET", "/metrics")]:
            response = await console.stranger.request(method, path, headers=headers)
            assert response.status_code == 401, path
            assert "default-src 'none'" in response.headers["Content-Security-Policy"]

    assert (await console.stranger.get("/healthz")).json()["status"] == "ok"
    assert (await console.stranger.get("/login?token=ü")).status_code == 401
    assert (await console.stranger.post("/login", data={"token": "x" * 9999})).status_code == 413


async def test_the_login_link_gives_a_cookie_that_is_not_the_token(console):
    response = await console.stranger.get("/login", params={"token": console.token, "back": "/log"})

    cookie = response.headers["Set-Cookie"]
    assert (response.status_code, response.headers["Location"]) == (303, "/log")
    assert "HttpOnly" in cookie and "SameSite" in cookie and console.token not in cookie
    assert (await console.stranger.get("/log")).status_code == 200


async def test_a_login_leads_to_no_other_site(console):
    for back in "//example.net", "/\\example.net", "https://example.net", "/\t/example.net":
        login = await console.stranger.get("/login", params={"token": console.token, "back": back})
        assert login.headers["Location"] == "/"


async def test_a_cookie_changes_nothing_without_its_own_form_key(console):
    console.store.quarantine.hold(held("a1"), b"text")
    browser, keys = console.stranger, []
    for _ in range(2):
        await browser.get("/login", params={"token": console.token})
        keys.append(re.search(r'name="form_key" value="(\w+)"', (await browser.get("/")).text)[1])

    async def status(path, key):
        return (await browser.post(f"{path}/a1/delete", data={"form_key": key})).status_code

    assert [await status("/quarantine", key) for key in ("", keys[0])] == [403, 403]
    assert await status("/api/quarantine", keys[1]) == 401
    assert (await browser.get("/quarantine/a1/delete")).status_code == 405
    assert console.store.quarantine.count() == 1
    assert await status("/quarantine", keys[1]) == 303
    assert console.store.quarantine.count() == 0


async def test_a_form_outlasts_a_login_only_if_it_is_our_own(console):
    console.store.quarantine.hold(held("a1"), b"text")

    async def post(token="", **headers):
        form = {"about": "Offer", "token": token}
        return await console.stranger.post("/quarantine/a1/delete", data=form, headers=headers)

    for headers in {"Origin": "http://example.net"}, {"Sec-Fetch-Site": "same-site"}:
        foreign = await post(**headers)
        assert foreign.status_code == 403 and "Offer" not in foreign.text
    wrong = await post("a guess")
    assert wrong.status_code == 401 and "Offer" in wrong.text and "a guess" not in wrong.text
    assert console.store.quarantine.count() == 1

    assert (await post(console.token)).status_code == 303
    assert console.store.quarantine.count() == 0
    assert (await console.stranger.get("/log")).status_code == 200


async def test_logging_out_ends_copies_of_the_cookie_here_and_on_other_nodes(console):
    async def log_in():
        login = await console.stranger.get("/login", params={"token": console.token})
        return {"Cookie": login.headers["Set-Cookie"].partition(";")[0]}

    async def statuses(*cookies):
        return [(await console.stranger.get("/policy", headers=c)).status_code for c in cookies]

    colleagues = await log_in()
    console.stranger.cookies.clear()
    copies = await log_in(), await log_in()
    assert await statuses(*copies) == [200, 200]

    await console.stranger.post("/logout")

    assert await statuses(*copies, colleagues) == [401, 401, 200]
    # Another node has only the database; this one, when that is down, has only its folder.
    shutil.rmtree(console.store.state / "console-logouts")
    assert await statuses(*copies) == [401, 401]
    with console.store.database.writing() as connection:
        connection.exec_driver_sql("DELETE FROM logouts")
    assert await statuses(*copies) == [401, 401]


async def test_only_addresses_and_our_own_names_pass_the_host_check(console):
    ours = "localhost:1", "[::1]:8090", "192.0.2.1", "filter.example.org.:443"
    others = "rebound.example", "127.0.0.1.example", "localhost.example:80", "[", ":80"
    for host in ours + others:
        response = await console.api.get("/api/policy", headers={"Host": host})
        assert response.is_success == (host in ours), host


def test_a_session_ends_with_time_and_with_a_new_token(tmp_path, monkeypatch):
    access = Access(ConsoleOptions(), tmp_path)
    session = access.new_session()
    assert (tmp_path / "console-token").stat().st_mode & 0o077 == 0
    assert Access(ConsoleOptions(), tmp_path).is_session(session)
    assert not access.is_session(f"9{session}")

    (tmp_path / "console-token").unlink()
    assert not Access(ConsoleOptions(), tmp_path).is_session(session)

    later = time.time() + SESSION_SECONDS + 1
    monkeypatch.setattr(time, "time", lambda: later)
    assert not access.is_session(session)


def test_a_token_file_is_read_as_editors_save_it_but_must_not_be_short(tmp_path):
    options = ConsoleOptions(token_file=tmp_path / "token")
    options.token_file.write_text("\ufeff" + "a" * 20 + "\r\n")
    assert Access(options, tmp_path).is_token("a" * 20)

    options.token_file.write_text("\n")
    with pytest.raises(RubricatorError, match="20 or more"):
        Access(options, tmp_path)
