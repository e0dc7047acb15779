"""Figures for each topic, language and source."""

from typing import NamedTuple

from rubricator.classifier.arrays import Mask
from rubricator.classifier.markdown import table
from rubricator.classifier.recipe.card.figures import TALK, UNSEEN_PHISHING, Measured, mean
from rubricator.classifier.recipe.card.judging import Judged
from rubricator.classifier.recipe.topics import TOPICS
from rubricator.classifier.result import THREATS

#: A language with fewer records gets no row.
LEAST_PAGES, LEAST_URLS, LEAST_MESSAGES = 30, 400, 5
PARALLEL = "sib200"


class TopicQuality(NamedTuple):
    records: int
    precision: float
    recall: float

    @classmethod
    def of(cls, judged: Judged, topic: str) -> "TopicQuality":
        has, given = judged.has(topic), judged.given(topic)
        return cls(int(has.sum()), mean(has[given]), mean(given[has]))


def breakdowns(measured: Measured) -> dict[str, str]:
    pages, _, urls, mail = measured
    return {
        "page_topics": _page_topics(measured),
        "page_languages": _page_languages(pages),
        "page_sources": _web_groups("Source", pages.by_source()),
        "url_topics": _url_topics(urls),
        "url_countries": _web_groups("Ending", urls.by_language(LEAST_URLS)),
        "url_sources": _web_groups("Source", urls.by_source()),
        "mail_topics": _mail_topics(mail),
        "mail_scripts": _mail_groups("Script", mail.by_language(LEAST_MESSAGES)),
        "mail_sources": _mail_groups("Source", mail.by_source()),
    }


def _page_topics(measured: Measured) -> str:
    sites, pages = measured.sites, measured.pages[~measured.pages.is_from(TALK)].labelled
    header = "Topic", "Real sites", "Precision", "Recall", "All but talk", "Precision", "Recall"
    rows = (
        (topic, *TopicQuality.of(sites, topic), *TopicQuality.of(pages, topic)) for topic in TOPICS
    )
    return table(header, rows)


def _page_languages(pages: Judged) -> str:
    rows: list[tuple[object, ...]] = []
    for language, group in pages.by_language(LEAST_PAGES).items():
        parallel = group.is_from([PARALLEL])
        parts = group[parallel].labelled, group[~parallel].labelled
        figures = (figure for part in parts for figure in (len(part), mean(part.top1)))
        rows.append((language, *figures, counted(group.blocked[group.harmless])))
    header = "Language", f"`{PARALLEL}`", "Top-1", "Other pages", "Top-1", "Harmless, blocked"
    return table(header, rows)


def _url_topics(urls: Judged) -> str:
    top1, blocked, rows = urls.top1, urls.blocked, []
    for topic in (*TOPICS, "phishing"):
        own, given = urls.has(topic), urls.given(topic)
        best = mean(top1[own]) if topic in TOPICS else ""
        rows.append((topic, int(own.sum()), best, mean(given[own]), mean(blocked[own])))
    return table(("Topic", "URLs", "Top-1", "Recall", "Blocked"), rows)


def _web_groups(name: str, groups: dict[str, Judged]) -> str:
    rows = (
        (
            key,
            len(group),
            mean(group.labelled.top1),
            mean(group.labelled.hit),
            mean(group.blocked),
            counted(group.blocked[group.harmless]),
        )
        for key, group in groups.items()
    )
    return table((name, "Records", "Top-1", "Hit", "Blocked", "Harmless, blocked"), rows)


def _mail_topics(mail: Judged) -> str:
    unseen = mail.is_from([UNSEEN_PHISHING])
    kinds = mail.harmless, ~mail.harmless & ~unseen, unseen
    rows = ((topic, *(counted(mail.given(topic)[kind]) for kind in kinds)) for topic in THREATS)
    return table(("Assigned", "Ham", "Spam", f"`{UNSEEN_PHISHING}`"), rows)


def _mail_groups(name: str, groups: dict[str, Judged]) -> str:
    rows = (
        (key, counted(group.flagged[group.harmless]), counted(group.flagged[~group.harmless]))
        for key, group in groups.items()
    )
    return table((name, "Ham flagged", "Spam flagged"), rows)


def counted(marks: Mask) -> str:
    """For rare events and small groups, where a share alone would hide how few it rests on."""
    return f"{marks.sum():,} of {len(marks):,} ({mean(marks):.2%})" if len(marks) else ""
