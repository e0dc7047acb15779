"""Debian's Chromium, driven by Playwright, and unable to reach anything but loopback."""

from contextlib import contextmanager

from playwright.sync_api import expect, sync_playwright

from harness.programs import PATIENCE, require


@contextmanager
def chromium(*flags):
    """One at a time in a thread, so a fixture that holds it must not outlast its module."""
    program = require("chromium")
    flags = ["--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1", *flags]
    expect.set_options(timeout=1000 * PATIENCE)
    with (
        sync_playwright() as playwright,
        playwright.chromium.launch(executable_path=program, args=flags) as browser,
    ):
        yield browser


@contextmanager
def profile(browser, *, proxy_port=None, **options):
    """Cookies, cache and history of its own. Behind a proxy, any certificate is accepted."""
    if proxy_port:
        proxy = {"server": f"127.0.0.1:{proxy_port}", "bypass": "<-loopback>"}
        options |= {"proxy": proxy, "ignore_https_errors": True}
    with browser.new_context(**options) as context:
        context.set_default_timeout(1000 * PATIENCE)
        yield context
