"""What the pages seen on a site do for its thin pages and pictures."""

import random
import time

import pytest
from sqlalchemy import select

from harness.samples import CASINO_TEXT, RECIPE_TEXT, page
from rubricator.classifier.corrections.correction import CorrectionScope
from rubricator.classifier.document import Document
from rubricator.classifier.reading.html.page import read_page
from rubricator.classifier.result import Result
from rubricator.plugins.judge.judge import Judge
from rubricator.plugins.judge.learning import Statement, correct_document, load_corrections, save
from rubricator.plugins.judge.memory import memory
from rubricator.plugins.judge.memory.memory import SiteMemory
from rubricator.plugins.judge.memory.samples import MOST_PAGES
from rubricator.plugins.store import Store, neighbours, tables
from rubricator.plugins.store.errors import StoreError
from rubricator.plugins.store.rows import SAMPLE_SECONDS
from rubricator.policies.context import Channel, Context
from rubricator.policies.loading import parse_policy

POLICY = "rules: [{name: no betting, when: {topics: [gambling]}, action: block}]"
SITE = "https://tq.example"


@pytest.fixture
def judge(model, store):
    return Judge(parse_policy(POLICY, model.topics), model, store)


def visit(judge, url, text=CASINO_TEXT, title="Tonight", **context):
    document = read_page(page(title, text), "text/html", url)
    return judge.document(document, Context(Channel.WEB, url, **context))


def browse(judge, folder, text=CASINO_TEXT, count=4):
    for number in range(count):
        visit(judge, f"{folder}/p{number}", text, f"Part {number} in {len(folder)}")


def thin(judge, url):
    return visit(judge, url, "Loading", "Page")


def picture(judge, url):
    return judge.unread(Context(Channel.WEB, url))


def test_a_thin_page_a_picture_and_a_video_get_the_topic_of_their_site(judge):
    assert not thin(judge, f"{SITE}/go").blocks
    browse(judge, SITE)

    verdicts = [thin(judge, f"{SITE}/go"), picture(judge, "http://www.tq.example/a/b/1.jpg?s=2")]
    for verdict in (*verdicts, picture(judge, f"{SITE}/1.mp4")):
        assert verdict.blocks
        assert ("gambling", "site", 4, 4) in [(t, *rest) for t, _, *rest in verdict.neighbours]
    for elsewhere in ("https://tr.example", "https://a.tq.example", f"{SITE}:8443"):
        assert not picture(judge, f"{elsewhere}/1.jpg").blocks


def test_a_page_with_text_of_its_own_is_not_overruled_nor_is_its_way_there(judge):
    browse(judge, SITE, count=12)

    assert not judge.unread(Context(Channel.WEB, host="tq.example")).blocks
    assert judge.url(Context(Channel.WEB, f"{SITE}/cake")) is None
    assert not visit(judge, f"{SITE}/cake", RECIPE_TEXT).blocks
    assert not picture(judge, f"{SITE}/style.css?v=2").blocks
    assert picture(judge, f"{SITE}/1.jpg?as=.css").blocks


def test_a_directory_differs_from_its_site(judge):
    browse(judge, f"{SITE}/kitchen", RECIPE_TEXT, 8)
    browse(judge, f"{SITE}/night")

    assert picture(judge, f"{SITE}/night/img/1.jpg").neighbours[0].place == "directory"
    assert thin(judge, f"{SITE}/night/").blocks
    assert not picture(judge, f"{SITE}/kitchen/1.jpg").blocks
    assert not picture(judge, f"{SITE}/img/1.jpg").blocks


@pytest.mark.parametrize(
    "paths",
    [
        ["/p"] * 6,
        [f"/p?n={n}" for n in range(6)],
        [f"/p;s={n}" for n in range(6)],
        ["/p", "/P", "/p/", "//p", "/%70", "/p/index.html", "/p/amp", "/p/print", "/p/page/2"],
    ],
)
def test_one_page_cannot_condemn_a_site(judge, paths):
    for number, path in enumerate(paths):
        assert visit(judge, SITE + path, title=f"Visitor {number}").blocks

    assert not picture(judge, f"{SITE}/p/1.jpg").blocks


def test_one_text_under_many_paths_is_one_page(judge):
    for number in range(8):
        assert visit(judge, f"{SITE}/{number}").blocks

    assert not picture(judge, f"{SITE}/1.jpg").blocks


def test_a_run_of_gambling_stories_leaves_an_ordinary_site_its_pictures(judge):
    browse(judge, f"{SITE}/a", RECIPE_TEXT, 60)
    for number in range(MOST_PAGES):
        assert visit(judge, f"{SITE}/a/story{number}", title=f"Story {number}").blocks

    assert not picture(judge, f"{SITE}/a/1.jpg").blocks


@pytest.mark.parametrize(
    "home",
    [
        "https://{}.github.io",
        f"{SITE}/~{{}}",
        f"{SITE}/%7E{{}}",
        f"{SITE}/@{{}}",
        f"{SITE}/users/{{}}",
        "https://www.tumblr.com/{}",
        "https://s3.eu-west-1.amazonaws.com/{}",
        "https://sites.google.com/view/{}",
        "https://archive.ph/newest/https://{}.example",
    ],
)
def test_tenants_lend_each_other_nothing(judge, home):
    browse(judge, home.format("tq"))

    assert judge.memory.recall(home.format("tq") + "/img/1.jpg")
    assert judge.memory.recall(home.format("tq"))
    for other in (home.format("tr"), home.format("tr") + "/1.jpg", f"{SITE}/1.jpg"):
        assert not judge.memory.recall(other)


def test_a_known_host_is_lent_nothing(judge):
    url = "https://en.wikipedia.org/wiki/1.jpg"
    for number in range(4):
        note(judge.memory, f"https://en.wikipedia.org/wiki/{number}")

    assert judge.memory.recall(url)
    assert not picture(judge, url).blocks


def test_a_correction_prevails(judge, store):
    browse(judge, SITE)
    assert picture(judge, f"{SITE}/1.jpg").blocks
    said = Statement({"gambling": False}, scope=CorrectionScope.SITE)
    save(store, correct_document(Document(url=f"{SITE}/"), said, ""))
    judge.adopt(corrections=load_corrections(store))

    verdict = picture(judge, f"{SITE}/1.jpg")
    assert not verdict.blocks
    assert "gambling" not in [loan.topic for loan in verdict.neighbours]


def test_only_live_pages_with_text_and_one_name_are_remembered(judge):
    browse(judge, SITE)
    before = judge.memory.samples()
    for number in range(4):
        url = f"{SITE}/q{number}"
        assert thin(judge, url).blocks
        assert picture(judge, f"{url}.jpg").blocks
        visit(judge, url, other_urls=(f"https://tr.example/q{number}",))
        judge.examine(Document(url=url, text=CASINO_TEXT), Context(Channel.WEB, url))

    assert judge.memory.samples() == before


def test_good_company_does_not_excuse_a_thin_page(judge):
    browse(judge, SITE, RECIPE_TEXT, 8)

    assert "food" in thin(judge, f"{SITE}/go").topics
    verdict = visit(judge, f"{SITE}/go", CASINO_TEXT[:200], "Online casino")
    assert verdict.blocks
    assert not verdict.neighbours


def note(remembering, url, topic="gambling"):
    document = Document(url=url, title=url, text=CASINO_TEXT)
    remembering.remember(document, Result({topic: 0.99, "phishing": 1.0}, ("phishing", topic)))


@pytest.fixture
def shared(tmp_path, database):
    with Store.open(tmp_path / "shared", database) as opened:
        yield opened


def test_workers_agree_whoever_saw_what(shared):
    chance, workers, alone = random.Random(0), [SiteMemory() for _ in range(3)], SiteMemory()
    for number in range(150):
        url = f"https://s{number % 3}.example/d{number % 4}/{number}"
        for each in (chance.choice(workers), alone):
            note(each, url, "games" if number % 5 else "pets")
        if chance.random() < 0.1:
            chance.choice(workers).exchange(shared.neighbours)
    for worker in workers * 2:
        worker.exchange(shared.neighbours)

    for worker in (*workers, SiteMemory(shared.neighbours.changes()[1])):
        assert {s.place: s.pages for s in worker.samples()} == {
            s.place: s.pages for s in alone.samples()
        }
    assert max(len(each.pages.splitlines()) for each in alone.samples()) == MOST_PAGES


def test_the_table_holds_no_address_title_or_threat(shared):
    note(worker := SiteMemory(), "https://clinic.example/results/ann?token=secret")
    worker.exchange(shared.neighbours)

    with shared.database.reading() as connection:
        rows = connection.execute(select(tables.neighbours)).all()
    assert [row.pages[9:] for row in rows] == [" gambling 99"] * 2
    assert [type(value) for value in rows[0]] == [int, int, float, str]


def test_pages_wait_while_the_database_is_away(tmp_path, store):
    worker = SiteMemory()
    for number in range(4):
        note(worker, f"{SITE}/{number}")
    away = Store.open(tmp_path, f"sqlite:///{tmp_path}/no/such.db")
    with away, pytest.raises(StoreError):
        worker.exchange(away.neighbours)
    assert worker.recall(f"{SITE}/1.jpg")

    worker.exchange(store.neighbours)
    assert SiteMemory(store.neighbours.changes()[1]).recall(f"{SITE}/1.jpg")


def test_memory_is_bounded_and_expires(shared, monkeypatch):
    for module in (memory, neighbours):
        monkeypatch.setattr(module, "MOST_PLACES", 5)
    worker = SiteMemory()
    for number in range(48):
        note(worker, f"https://s{number // 4}.example/{number}")
        if number % 4 == 3:
            worker.exchange(shared.neighbours)

    def rows():
        shared.expire()
        with shared.database.reading() as connection:
            return len(connection.execute(select(tables.neighbours)).all())

    assert (len(worker.samples()), rows()) == (5, 5)
    assert worker.recall("https://s11.example/1.jpg")
    assert not worker.recall("https://s0.example/1.jpg")
    tomorrow = time.time() + SAMPLE_SECONDS
    monkeypatch.setattr(time, "time", lambda: tomorrow)
    assert rows() == 0
    assert not worker.recall("https://s11.example/1.jpg")
    note(worker, "https://s11.example/new")
    assert not worker.recall("https://s11.example/1.jpg")
