import pytest

from rubricator.classifier.document import BLOCK, LIST_ITEM
from rubricator.classifier.reading.text import read_text

WRAPPED = "The committee met on Tuesday and, after a long debate, agreed that the"


@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
def test_wrapped_lines_are_joined_but_paragraphs_and_short_lines_are_not(newline):
    text = f"Hello,\n> {WRAPPED}\n> plan was good.\n{WRAPPED}\n\n- one\n2) two\nBye"

    assert read_text(text.replace("\n", newline)).text == (
        f"Hello,{BLOCK}{WRAPPED} plan was good.{BLOCK}{WRAPPED}"
        f"{LIST_ITEM}- one{LIST_ITEM}2) two{BLOCK}Bye"
    )


def test_width_is_counted_in_characters():
    line = "Комиссия собралась во вторник и после долгих споров решила, что этот"

    assert read_text(f"{line}\nплан хорош").text == f"{line} план хорош"


def test_written_urls_become_links_and_leave_their_host():
    document = read_text("See <https://example.org/a?b=1>, www.example.com/x. 看http://a.cn/b。好")

    assert document.links == (
        "https://example.org/a?b=1",
        "http://www.example.com/x",
        "http://a.cn/b",
    )
    assert document.text == "See <example.org>, example.com. 看a.cn。好"


def test_text_cannot_forge_marks_or_break_encoding():
    document = read_text("a\x1cb\ud800 &amp;", title=" A\x1d\x1b\n title\udc00")

    assert (document.title, document.text) == ("A title?", "a b? &amp;")
