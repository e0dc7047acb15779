"""The shipped model on the sites that a school meets, under the presets. No host is contacted."""

from datetime import UTC, datetime

import pytest

from harness.samples import CASINO_TEXT
from rubricator.classifier.document import Document
from rubricator.plugins.judge.deciding import bare_url, decide
from rubricator.plugins.judge.snapshot import Snapshot
from rubricator.policies.context import Channel, Context
from rubricator.policies.loading import parse_policy
from rubricator.policies.presets import preset_text

IN_A_LESSON = datetime(2027, 3, 1, 10, tzinfo=UTC).timestamp()
A_PUPILS_DAY = """
www.google.com/search?q=photosynthesis accounts.google.com/v3/signin/identifier?continue=x
classroom.google.com/u/0/c/NjQ2 docs.google.com/forms/d/e/1FAIpQLS/viewform sites.google.com/view/7b
doc-0s-8c-docs.googleusercontent.com/docs/securesc/login ssl.gstatic.com/ fonts.googleapis.com/css2
login.microsoftonline.com/common/oauth2/v2.0/authorize aadcdn.msftauth.net/ teams.microsoft.com/v2/
oakfield-my.sharepoint.com/personal/ann_oakfield_org/_layouts/15/onedrive.aspx 1drv.ms/w/s!AkX9
onedrive.live.com/login/ outlook.office365.com/owa/ oakfield.zoom.us/j/8123?pwd=a www.bing.com/
oakfield.okta.com/login/login.htm oakfield.my.salesforce.com/secur/frontdoor.jsp clever.com/in/oak
oakfield.instructure.com/login/canvas oakfield.moodlecloud.com/login/index.php kahoot.it/
play.ttrockstars.com/auth/school/student www.mathplayground.com/games.html play.prodigygame.com/
www.topmarks.co.uk/maths-games/hit-the-button scratch.mit.edu/projects/1/ www.desmos.com/calculator
en.wikipedia.org/wiki/Roulette www.bbc.co.uk/bitesize/topics/zk7qxnb www.khanacademy.org/login
cdn.jsdelivr.net/ cdnjs.cloudflare.com/ cdn.cookielaw.org/ www.googletagmanager.com/gtag/js?id=G-1
www.gambleaware.org/ www.gamcare.org.uk/ www.talktofrank.com/drug/cannabis www.childline.org.uk/
www.nhs.uk/contraception/ www.samaritans.org/ www.gamblingcommission.gov.uk/ www.sexwise.org.uk/
en-m-wikipedia-org.translate.goog/wiki/Cell web.archive.org/web/2020/https://www.nasa.gov/
"""
#: Only topics that the school preset bars in every version: it may let some others through.
BARRED = """
pornhub.com xhamster.com de.xhamster.com xvideos.com onlyfans.com chaturbate.com redgifs.com
nhentai.net rule34.xxx fansly.com brazzers.com bet365.com stake.com roobet.com draftkings.com
skybet.com paddypower.com pokerstars.com csgoroll.com 1xbet.com thepiratebay.org 1337x.to yts.mx
hianime.to fitgirl-repacks.site annas-archive.org tinder.com bumble.com grindr.com badoo.com ome.tv
chatroulette.com emeraldchat.com weedmaps.com leafly.com elfbar.com gunbroker.com armslist.com
roblox.com poki.com crazygames.com krunker.io now.gg itch.io tiktok.com instagram.com snapchat.com
x.com tumblr.com www-pornhub-com.translate.goog
"""


def blocked(model, preset, contexts):
    snapshot = Snapshot(parse_policy(preset_text(preset), model.topics), lambda: model)
    return [each for each in contexts if decide(snapshot, bare_url(each), each).blocks]


def tunnel(url):
    return Context(Channel.WEB, host=url.partition("/")[0], time=IN_A_LESSON)


@pytest.mark.parametrize("preset", ["default", "school"])
def test_a_pupils_day_meets_no_block(model, preset):
    urls = A_PUPILS_DAY.split()
    requests = [Context(Channel.WEB, f"https://{url}", time=IN_A_LESSON) for url in urls]

    assert blocked(model, preset, [*requests, *map(tunnel, urls)]) == []


def test_the_school_preset_stops_well_known_sites_without_decrypting(model):
    tunnels = [tunnel(host) for host in BARRED.split()]

    assert blocked(model, "school", tunnels) == tunnels


@pytest.mark.parametrize(
    ("host", "topic"),
    [
        ("chatgpt.com", "ai"),
        ("eu3.proxysite.com", "anonymizers"),
        ("free-web-proxy-unblocker.net", "anonymizers"),
        ("discord.com", "chat"),
        ("www.netflix.com", "streaming"),
        ("mega.nz", "file-sharing"),
        ("www.gambleaware.org", "health"),
    ],
)
def test_a_host_has_its_topic(model, host, topic):
    assert topic in model.classify_urls([f"https://{host}/"])[0].topics


@pytest.mark.parametrize("host", ["www.reddit.com", "www.theguardian.com", "sites.google.com"])
def test_content_decides_on_open_platforms_and_news_sites(model, host):
    assert "gambling" in model.classify(Document(url=f"https://{host}/a", text=CASINO_TEXT)).topics
