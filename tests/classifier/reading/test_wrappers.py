from base64 import urlsafe_b64encode
from urllib.parse import quote

import pytest

from rubricator.classifier.features.addresses import Addresses
from rubricator.classifier.reading.wrappers import inner_url

BARE = "my-site.example/page"
INNER = f"https://{BARE}"
QUOTED = quote(INNER, safe="")
WRAPPED = [
    "https://my--site-example.translate.goog/page",
    f"https://translate.google.co.uk/translate?sl=auto&u={BARE}",
    f"https://translate.yandex.com/translate?lang=en&url={QUOTED}",
    f"https://translated.turbopages.org/proxy_u/en-ru.ru.1/https/{BARE}",
    f"https://www.translatetheweb.com/?from=&a={QUOTED}",
    f"https://web.archive.org/web/20240101000000id_/{INNER}",
    f"HTTP://WEB.ARCHIVE.ORG./web/2024/{BARE}",
    f"https://archive.ph/newest/{INNER}",
    f"https://webcache.googleusercontent.com/search?q=cache:{BARE}+words&hl=en",
    f"https://my--site-example.cdn.ampproject.org/c/s/{BARE}",
    f"https://www.google.com/amp/s/{BARE}",
    f"https://www.google.de/url?q={INNER}&sa=D",
    f"https://www.google.com/url?sa=t&q=words&url={QUOTED}",
    f"https://www.bing.com/ck/a?!&&p=1&u=a1{urlsafe_b64encode(INNER.encode()).decode().strip('=')}",
    f"https://duckduckgo.com/l/?uddg={QUOTED}",
    f"https://eur01.safelinks.protection.outlook.com/?url={QUOTED}&data=05",
    f"https://urldefense.com/v3/__{INNER}__;!!abc$",
    "https://urldefense.proofpoint.com/v2/url?u=https-3A__my-2Dsite.example_page&d=1",
    f"https://linkprotect.cudasvc.com/url?a={QUOTED}&c=E",
    f"https://l.facebook.com/l.php?u={INNER}",
    f"https://l.instagram.com/?u={INNER}",
    f"https://www.youtube.com/redirect?event=video&q={INNER}",
    f"https://vk.com/away.php?to={INNER}",
    f"https://out.reddit.com/t3_a?url={INNER}",
    f"https://href.li/?{INNER}",
    f"https://www.google.com/url?q={quote(f'https://web.archive.org/web/2024/{INNER}')}",
]


@pytest.mark.parametrize("url", WRAPPED)
def test_the_address_inside_is_found_and_is_what_the_model_reads(url):
    assert inner_url(url) == INNER
    assert bytes(Addresses.of([url]).text).decode() == f"http://{BARE}"


@pytest.mark.parametrize(
    "url",
    [
        "",
        f"https://casino.example/url?q={INNER}",
        f"https://google.com.casino.example/url?q={INNER}",
        f"https://www.google.com@casino.example/url?q={INNER}",
        f"https://web.archive.org.casino.example/web/2024/{INNER}",
        f"https://www.google.com/search?q={INNER}",
        "https://www.google.com/url?q=words",
        "https://web.archive.org/web/",
        "https://www.bing.com/ck/a?u=a1x",
    ],
)
def test_other_urls_wrap_nothing(url):
    assert inner_url(url) == ""
