from datetime import UTC, datetime
from functools import cache

import pytest

from rubricator.classifier.document import Document, Kind
from rubricator.classifier.model.model import Model
from rubricator.classifier.recipe.topics import URL_TOPICS
from rubricator.policies.loading import load_policy, parse_policy
from rubricator.policies.presets import PRESETS, preset_text
from rubricator.policies.verdict import Stage
from tests.policies.deciding import blocks, decide, mail, result, web

LESSON, EVENING, NIGHT = (
    datetime(2027, 3, 1, hour, tzinfo=UTC).timestamp() for hour in (10, 17, 23)
)
CHILD = "192.168.1.130"
BARRED = (
    *("adult", "gambling", "piracy", "anonymizers", "chat", "dating", "drugs", "alcohol-tobacco"),
    *("weapons", "hate", "violence"),
)


@cache
def preset(name):
    return parse_policy(preset_text(name), (*URL_TOPICS, "spam"))


def blocks_page(name, time, *topics):
    return blocks(preset(name), web(client=CHILD, time=time), result(*topics))


@pytest.fixture(scope="module")
def stopped():
    """Those of the hosts to which a preset refuses an undecrypted tunnel."""
    model = Model.load()

    def refuses(name, time, host):
        found = model.classify(Document(Kind.URL, f"https://{host}/"))
        context = web("", host=host, client=CHILD, time=time)
        return decide(preset(name), context, found, Stage.UNREAD).blocks

    return lambda name, time, hosts: [host for host in hosts if refuses(name, time, host)]


@pytest.mark.parametrize("name", ["school", "family"])
def test_children_are_kept_from_what_is_offered_whatever_else_it_is_about(name):
    assert [topic for topic in BARRED if not blocks_page(name, EVENING, topic)] == []
    assert blocks_page(name, EVENING, "drugs", "health")
    assert blocks_page(name, EVENING, "anonymizers", "education")
    assert blocks_page(name, EVENING, "hate", "news")


@pytest.mark.parametrize("name", PRESETS)
@pytest.mark.parametrize("time", [LESSON, NIGHT])
def test_no_preset_stands_in_the_way_of_help(name, time, stopped):
    for topics in ("self-harm", "self-harm violence", "self-harm drugs", "health chat social"):
        assert not blocks_page(name, time, *topics.split()), topics
    assert decide(preset(name), mail(time=time), result("self-harm")).action == "allow"
    hosts = ["www.childline.org.uk", "www.gambleaware.org", "www.talktofrank.com", "www.nhs.uk"]
    assert stopped(name, time, hosts) == []


def test_lessons_close_pastimes_but_not_maths_games():
    for topic in ("games", "social", "streaming", "ai"):
        assert blocks_page("school", LESSON, topic)
        assert not blocks_page("school", LESSON, topic, "education")
        assert not blocks_page("school", EVENING, topic)


def test_a_school_needs_no_decrypting_to_tell_barred_sites_from_classroom_tools(stopped):
    barred = ["www.croxyproxy.com", "ome.tv", "tinder.com", "thepiratebay.org", "www.bet365.com"]
    tools = ["kahoot.it", "ttrockstars.com", "classroom.google.com", "teams.microsoft.com"]
    tools += ["onedrive.live.com", "www.youtube.com", "en.wikipedia.org"]

    assert stopped("school", EVENING, barred) == barred
    assert stopped("school", LESSON, tools) == stopped("default", LESSON, tools) == []


def test_the_default_policy_loads_with_a_model_that_has_none_of_the_newer_topics():
    policy = load_policy(None, ["adult", "gambling", "games"])

    assert blocks(policy, web(), result("gambling"))
    assert policy.leaves_encrypted("www.samaritans.org")
