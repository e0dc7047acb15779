"""The worst of the figures, in words."""

from rubricator.classifier.recipe.card.breakdowns import LEAST_PAGES, PARALLEL, TopicQuality
from rubricator.classifier.recipe.card.figures import Measured, mean
from rubricator.classifier.recipe.card.goals import Goal
from rubricator.classifier.recipe.card.reliability import Curve
from rubricator.classifier.recipe.topics import TOPICS

WORST = 5
#: A topic with fewer pages of real sites is called untested.
LEAST_SITES = 10
#: A stated probability this far from the observed share is worth a warning.
WIDE_GAP = 0.15


def weak_spots(
    measured: Measured, goals: list[Goal], curves: list[Curve], unseen: dict[str, dict[str, float]]
) -> str:
    missed = [f"{g.task} `{g.figure}` ({g.shown}, not {g.target})" for g in goals if g.missed]
    spots = {
        "Targets missed": missed,
        **_of_the_web(measured),
        **_of_mail(measured, unseen),
        "Scores furthest from what they state": _gaps(curves),
    }
    return "\n".join(f"- **{name}:** {'; '.join(found)}." for name, found in spots.items() if found)


def _of_the_web(measured: Measured) -> dict[str, list[str]]:
    pages, urls, _ = measured
    sites, top1 = measured.sites, urls.top1
    topics = {topic: TopicQuality.of(sites, topic) for topic in TOPICS}
    tested = {topic: each for topic, each in topics.items() if each.records >= LEAST_SITES}
    languages = pages[pages.is_from([PARALLEL])].labelled.by_language(LEAST_PAGES)
    return {
        "Topics most often missed on real sites, by recall": _lowest(
            {topic: each.recall for topic, each in tested.items()}
        ),
        "Topics most often wrong on real sites, by precision": _lowest(
            {topic: each.precision for topic, each in tested.items()}
        ),
        "Topics with too few test pages of real sites to judge": [
            f"{topic} ({each.records})" for topic, each in topics.items() if topic not in tested
        ],
        f"Weakest languages, by top-1 on `{PARALLEL}`": _lowest(
            {language: mean(group.top1) for language, group in languages.items()}
        ),
        "Topics that a URL shows least, by top-1": _lowest(
            {topic: mean(top1[urls.has(topic)]) for topic in TOPICS}
        ),
        "Sources whose harmless URLs are blocked most": _highest(
            {name: mean(own.blocked[own.harmless]) for name, own in urls.by_source().items()}
        ),
    }


def _of_mail(measured: Measured, unseen: dict[str, dict[str, float]]) -> dict[str, list[str]]:
    sources = measured.mail.by_source().items()
    return {
        "Sources whose ham is flagged most": _highest(
            {name: mean(own.flagged[own.harmless]) for name, own in sources}
        ),
        "Sources whose spam is missed most": _highest(
            {name: 1 - mean(own.flagged[~own.harmless]) for name, own in sources}
        ),
        "Ham flagged most once its source is left out of training": _highest(
            {name: row.get("Ham flagged, left out", 0) for name, row in unseen.items()}
        ),
        "Spam missed most once its source is left out of training": _highest(
            {name: 1 - row.get("Spam caught, left out", 1) for name, row in unseen.items()}
        ),
    }


def _gaps(curves: list[Curve]) -> list[str]:
    gaps = []
    for curve in curves:
        band = max(curve.solid, key=lambda each: abs(each.stated - each.observed), default=None)
        if band and abs(band.stated - band.observed) >= WIDE_GAP:
            figures = f"{band.stated:.2f} stated, {band.observed:.2f} observed"
            gaps.append(f"{curve.panel}: {curve.topics} ({figures})")
    return gaps


def _lowest(shares: dict[str, float]) -> list[str]:
    """The comparison also drops what could not be measured."""
    worst = sorted((share, name) for name, share in shares.items() if share < 1)
    return [f"{name} ({share:.2f})" for share, name in worst[:WORST]]


def _highest(errors: dict[str, float]) -> list[str]:
    worst = sorted((-share, name) for name, share in errors.items() if share > 0)
    return [f"{name} ({-share:.1%})" for share, name in worst[:WORST]]
