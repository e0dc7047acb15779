"""Whatever Chromium shows of a casino without the proxy, it does not show through it."""

import base64
import gzip
import html

import pytest

from harness.browser import chromium, profile
from harness.samples import CASINO_PAGE, CASINO_TEXT, RECIPE_TEXT
from harness.web.origin import whole

TEXT = CASINO_TEXT.encode()
XHTML = b'<html xmlns="http://www.w3.org/1999/xhtml"><body><![CDATA[%s]]></body></html>' % TEXT
SVG = b'<!DOCTYPE svg [<!ENTITY a "%s">]><svg xmlns="http://www.w3.org/2000/svg"><text>&a;</text></svg>'
FOURFOLD = gzip.compress(gzip.compress(gzip.compress(gzip.compress(CASINO_PAGE))))
RESPONSES = {
    "unknown coding": whole(CASINO_PAGE, Content_Encoding="gzip, foo"),
    "identity": whole(CASINO_PAGE, Content_Encoding="gzip, identity"),
    "four codings": whole(FOURFOLD, Content_Encoding="gzip, gzip, gzip, gzip"),
    "srcdoc": whole(f'{RECIPE_TEXT}<iframe srcdoc="{html.escape(CASINO_TEXT)}">'.encode()),
    "data": whole(b'<iframe src="data:text/html;base64,%s">' % base64.b64encode(CASINO_PAGE)),
    "xhtml": whole(XHTML, "application/xhtml+xml"),
    "svg": whole(SVG % TEXT.replace(b"%", b""), "image/svg+xml"),
    "xml": whole(b"<a><script>%s</script></a>" % TEXT, "text/xml"),
    "sniffed": whole(b"<x><!--" + TEXT, None),
    "two types": whole(b"<!--" + TEXT, "text/html, text/plain"),
    **{name: whole(TEXT, name) for name in ("text/css", "text/x-other", "application/json")},
}


@pytest.fixture(scope="module")
def tabs(embedded):
    with (
        chromium() as browser,
        profile(browser) as direct,
        profile(browser, proxy_port=embedded.port) as filtered,
    ):
        yield direct.new_page(), filtered.new_page()


@pytest.mark.parametrize("name", RESPONSES)
def test_what_chromium_would_show_is_blocked(tabs, origin, name):
    direct, filtered = tabs
    url = origin.script(RESPONSES[name]).url

    direct.goto(url)

    shown = [frame.evaluate("document.documentElement.textContent") for frame in direct.frames]
    assert "roulette" in "".join(shown)
    assert filtered.goto(url).status == 403
