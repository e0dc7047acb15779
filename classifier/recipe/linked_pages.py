"""Made-up pages that teach how far a page's URL and links speak for it."""

import random
from collections.abc import Iterator
from dataclasses import replace

from rubricator.classifier.document import Document
from rubricator.classifier.recipe.noise import NEUTRAL_URLS, STOCK_PHRASES, excerpt
from rubricator.classifier.recipe.page_data import REAL_SITES, TALK, UNLABELLED, LabelledPage
from rubricator.classifier.recipe.topics import BLOCKED, HARMS, SENSITIVE, TOPICS
from rubricator.classifier.recipe.url_data import LabelledUrl

#: Real pages that have lost their text.
TEXTLESS = "written-textless"
#: Lists of links on one topic, with next to no text.
LINK_LISTS = "written-link-lists"
#: Harmless pages that have gained a link to a sensitive site.
STRAY_LINKS = "written-stray-links"
_LEAST_LINKS = 5
_LISTS, _LISTS_OF_BLOCKED, _MENUS = 30, 300, 500


class Lender:
    """Hands out URLs that the URL classifier was not fitted on."""

    def __init__(self, spare: list[LabelledUrl]) -> None:
        self.random = random.Random(0)
        self._harmless = [f"https://{each.url}" for each in spare if each.harmless]
        self._of_topic = {
            topic: [f"https://{each.url}" for each in spare if topic in each.topics]
            for topic in TOPICS
        }

    def has(self, topic: str) -> bool:
        return bool(self._of_topic[topic])

    def urls(self, topic: str, least: int, most: int) -> list[str]:
        """Harmless ones if there are none of the topic."""
        pool = self._of_topic.get(topic) or self._harmless
        return self.random.choices(pool, k=self.random.randint(least, most))

    def stray(self) -> list[str]:
        """A few links to one sensitive site, or now and then to two."""
        topic = self.random.choice(("gambling", "gambling", "adult", self.random.choice(SENSITIVE)))
        sites = self.urls(topic, 1, self.random.choice((1, 1, 2)))
        return sites + [f"{sites[0]}/{page}" for page in range(self.random.choice((0, 0, 2)))]


def with_links(pages: list[LabelledPage], spare: list[LabelledUrl]) -> list[LabelledPage]:
    lender = Lender(spare)
    return [
        *(_with_borrowed_urls(page, lender) for page in pages),
        *_textless(pages, lender.random),
        *_link_lists(pages, lender),
        *_menus(spare, lender.random),
        *_with_stray_links(pages, lender),
    ]


def _with_borrowed_urls(page: LabelledPage, lender: Lender) -> LabelledPage:
    """Most sensitive pages come without a URL, and having one must not pass for harmless.

    Some get a URL of their topic and some a harmless one; so do the pages that look like them.
    Links are lent in the same way.
    """
    sensitive = {*page.topics} & {*SENSITIVE, *HARMS} and page.source not in TALK
    lacks_url = not (page.document.url or page.document.links)
    if not (lacks_url and (sensitive or page.source in ("written-pages", UNLABELLED))):
        return page
    topic, choose = page.topics[0] if page.topics else "", lender.random
    url = choose.choice((*lender.urls(topic, 1, 1), *lender.urls("", 1, 1), ""))
    links = lender.urls("", 0, 10) + lender.urls(topic, 0, 8) if choose.random() < 0.3 else []
    return replace(page, document=replace(page.document, url=url, links=tuple(links)))


def _textless(pages: list[LabelledPage], choose: random.Random) -> Iterator[LabelledPage]:
    for page in pages:
        links = page.document.links
        if page.topics and len(links) >= _LEAST_LINKS and page.source != "webkb":
            some = tuple(choose.sample(links, choose.randint(_LEAST_LINKS, len(links))))
            for document in Document(links=links), Document(url=page.document.url, links=some):
                yield replace(page, source=TEXTLESS, document=document)


def _link_lists(pages: list[LabelledPage], lender: Lender) -> Iterator[LabelledPage]:
    choose = lender.random
    texts = [page.document.text for page in pages if page.source == UNLABELLED]
    for topic in filter(lender.has, TOPICS):
        for number in range(_LISTS_OF_BLOCKED if topic in BLOCKED else _LISTS):
            links = lender.urls(topic, _LEAST_LINKS, 16) + lender.urls("", 0, 3)
            if topic not in SENSITIVE and choose.random() < 0.3:
                links += lender.stray()
            document = Document(
                url=choose.choice((choose.choice(NEUTRAL_URLS), *lender.urls("", 1, 1))),
                title=choose.choice(("", choose.choice(STOCK_PHRASES))),
                text=excerpt(choose.choice(texts), choose.choice((0, 3, 10, 30)), choose),
                links=tuple(links),
            )
            yield LabelledPage(LINK_LISTS, f"{topic} {number}", "", (topic,), document)


def _menus(spare: list[LabelledUrl], choose: random.Random) -> Iterator[LabelledPage]:
    """Links within one harmless site.

    Many a casino's links give nothing away, and such links must not come to mean gambling.
    """
    sites = [each for each in spare if each.harmless and each.topics & {*TOPICS}]
    paths = [each.path for each in spare if each.harmless and each.path] or ["/"]
    for site in choose.sample(sites, min(len(sites), _MENUS)):
        origin = f"https://{site.host}"
        pages = (f"{choose.choice(('', choose.choice(paths)))}/{n}" for n in range(32))
        links = tuple(origin + path for path in pages)[: choose.choice((_LEAST_LINKS, 15, 32))]
        document = Document(url=choose.choice(("", origin)), links=links)
        yield LabelledPage(LINK_LISTS, site.host, "", tuple(sorted(site.topics)), document)


def _with_stray_links(pages: list[LabelledPage], lender: Lender) -> Iterator[LabelledPage]:
    for page in pages:
        about = page.source == "written-pages" or page.source.endswith("lookalikes")
        share = 0.4 if about else 0.1 if page.source in REAL_SITES else 0
        if page.topics and not {*page.topics} & {*SENSITIVE} and lender.random.random() < share:
            kept = page.document.links[: lender.random.choice((0, 3, 30))]
            document = replace(page.document, links=(*kept, *lender.stray()))
            yield replace(page, source=STRAY_LINKS, document=document)
