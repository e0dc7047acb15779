import random
from dataclasses import replace

import pytest

from harness.samples import CASINO_PAGE, HAM, PHISHING, RECIPE_PAGE, SPAM
from rubricator.classifier.corrections.corrections import Corrections
from rubricator.classifier.document import Document, Kind
from rubricator.classifier.reading.html.page import read_page
from rubricator.classifier.reading.mail.message import read_mail
from rubricator.classifier.result import Result
from rubricator.plugins.judge.learning import Statement, correct_document, corrected_topic

CUTS = dict.fromkeys(("spam", "phishing", "gambling"), 0.5)
CLEAN = Result(dict.fromkeys(CUTS, 0.0))
DOUBTFUL = Result(dict.fromkeys(CUTS, 0.1))
GUILTY = Result(dict.fromkeys(CUTS, 1.0), tuple(CUTS))


def taught(*corrected):
    return Corrections(
        corrected_topic(row)
        for document, topic, present in corrected
        for row in correct_document(document, Statement({topic: present}), "")
    )


def topics(corrections, document, result):
    return set(corrections.apply(document, result, CUTS)[0].topics)


def url(address):
    return Document(Kind.URL, address)


def test_one_correction_overrules_a_sure_model_on_near_copies_only():
    corrections = taught((read_mail(HAM), "spam", True))
    copy = HAM.replace(b"Thursday", b"Monday 17").replace(b"Hi all", b"DEAR KIM").upper()

    assert topics(corrections, read_mail(HAM), CLEAN) == {"spam"}
    assert topics(corrections, read_mail(copy), CLEAN) == {"spam"}
    assert topics(corrections, read_mail(PHISHING), DOUBTFUL) == set()
    assert topics(corrections, read_page(RECIPE_PAGE), DOUBTFUL) == set()


@pytest.mark.parametrize(
    "text",
    [
        "Напоминаем, что собрание жильцов дома состоится в четверг вечером у первого подъезда, "
        "просим всех взять с собой документы на квартиру",
        "本周四下午在三楼会议室召开部门例会请各位同事提前准备好工作总结并准时参加如有特殊情况需向主管请假",
    ],
)
def test_near_copies_are_found_in_any_script(text):
    corrections = taught((Document(text=text), "gambling", True))

    assert topics(corrections, Document(text=f"«{text[:-3]}» 2027"), CLEAN) == {"gambling"}
    assert topics(corrections, Document(text=text[: len(text) // 4]), CLEAN) == set()


def test_the_later_of_two_corrections_holds():
    page = read_page(CASINO_PAGE)
    corrections = taught((page, "gambling", True), (page, "spam", False), (page, "gambling", False))

    assert topics(corrections, page, GUILTY) == {"phishing"}


def test_clearing_a_message_does_not_clear_its_imitation():
    corrections = taught((read_mail(PHISHING), "phishing", False))
    imitation = PHISHING.replace(b"@account-verify.example.com", b"@elsewhere.example")

    assert "phishing" not in topics(corrections, read_mail(PHISHING), GUILTY)
    assert "phishing" in topics(corrections, read_mail(imitation), GUILTY)


@pytest.mark.parametrize(
    ("address", "covered"),
    [
        ("http://WWW.example.org/club", True),
        ("https://example.org:8443/club/rules?page=2", True),
        ("https://example.org/clubs", False),
        ("https://example.org/", False),
        ("https://example.org/club/chess/1", False),
        ("https://other.example/club", False),
        ("https://video.example/watch?v=a", True),
        ("https://video.example/watch?v=b", False),
    ],
)
def test_a_url_settles_what_lies_below_it_unless_a_deeper_one_differs(address, covered):
    corrections = taught(
        (url("https://example.org/club/chess"), "gambling", False),
        (url("https://example.org/club/"), "gambling", True),
        (url("https://video.example/watch?v=a"), "gambling", True),
    )

    for document in (url(address), replace(read_page(RECIPE_PAGE), url=address)):
        assert ("gambling" in topics(corrections, document, CLEAN)) == covered


def test_a_topic_that_a_new_model_lacks_is_passed_over():
    corrections = taught((read_mail(SPAM), "lotteries", True))

    assert corrections.apply(read_mail(SPAM), CLEAN, CUTS)[0] == CLEAN


def test_many_corrections_carry_over_to_like_documents_and_leave_the_rest():
    chance = random.Random(0)
    words = SPAM.decode().partition("\r\n\r\n")[2].split()
    campaign = [
        read_mail(f"From: a@shop{n}.example\n\n{' '.join(chance.sample(words, 25))}".encode())
        for n in range(40)
    ]

    def caught(count):
        corrections = taught(*((each, "spam", True) for each in campaign[:count]))
        assert topics(corrections, read_mail(HAM), DOUBTFUL) == set()
        return sum("spam" in topics(corrections, each, DOUBTFUL) for each in campaign[20:])

    assert caught(1) <= 2
    assert caught(20) >= 18
